import { get } from './api.js';
import { html, useEffect, useState } from './html.js';
import { t } from './language.js';
import { useInView, useLoad } from './load.js';
import { Failure, Loading } from './states.js';

/**
 * Fetches one page of a list. The cursor is undefined for the first page, and then the `next` of the page before.
 * @template T
 * @typedef {(cursor: any) => Promise<{items: T[], next: unknown}>} Source
 */

/**
 * Makes a Source of a route that takes a page number in `current`.
 * @param {string} path
 * @param {import('./api.js').Query} [query]
 * @returns {Source<any>}
 */
export const numbered = (path, query) =>
  async (current = 1) => ({ items: (await get(path, { ...query, current })) ?? [], next: current + 1 });

/**
 * Renders a list that grows as the reader nears its end, until a page brings nothing new.
 * @template T
 * @param {object} list
 * @param {unknown[]} list.deps start the list afresh when they change
 * @param {Source<T>} list.source
 * @param {(items: T[]) => View} list.render
 * @param {View} list.empty
 */
export const endless = (list) => html`<${Endless} key=${JSON.stringify(list.deps)} ...${list} />`;

/** @param {{source: Source<{id?: unknown}>, render: (items: object[]) => View, empty: View}} props */
function Endless({ source, render, empty }) {
  const [earlier, setEarlier] = useState({
    items: /** @type {{id?: unknown}[]} */ ([]), next: /** @type {unknown} */ (undefined),
  });
  const page = useLoad(() => source(earlier.next), [earlier.next]);
  // A row can move to the next page while someone reads, so rows that are already shown are left out.
  const seen = new Set(earlier.items.map((item) => item.id));
  const items = [
    ...earlier.items, ...(page.data?.items ?? []).filter((item) => item.id === undefined || !seen.has(item.id)),
  ];
  const ended = page.ready && items.length === earlier.items.length;
  return html`
    ${items.length ? render(items) : ended && empty}
    ${page.error
      ? html`<${Failure} error=${page.error} retry=${page.reload} />`
      : !page.ready && html`<${Loading} small=${items.length > 0} />`}
    ${page.ready && !ended && html`<${More} load=${() => setEarlier({ items, next: page.data?.next })} />`}`;
}

/** @param {{load: () => void}} props */
function More({ load }) {
  const [ref, inView] = useInView();
  useEffect(() => void (inView && load()), [inView]);
  return html`<div class="more" ref=${ref}>
    <button class="button quiet" onClick=${load}>${t('加载更多', 'Show more')}</button>
  </div>`;
}
