import { html } from './html.js';

/**
 * @template T
 * @param {T[]} rows
 * @param {[heading: string, cell: (row: T) => View][]} columns
 */
export const table = (rows, columns) => html`<div class="card table"><table>
  <thead><tr>${columns.map(([heading]) => html`<th scope="col">${heading}</th>`)}</tr></thead>
  <tbody>
    ${rows.map((row) => html`<tr>
      ${columns.map(([heading, cell]) => html`<td data-label=${heading}><div>${cell(row)}</div></td>`)}
    </tr>`)}
  </tbody>
</table></div>`;
