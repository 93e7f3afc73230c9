import { call } from './api.js';
import { syncClock } from './clock.js';
import { html } from './html.js';

/**
 * Fetches a sale's public status. It is cheap to poll, because the API answers it from memory.
 * @param {number | string} id
 * @returns {Promise<Api.SaleStatus>}
 */
export async function fetchStatus(id) {
  const askedAt = performance.now();
  const status = await call(`GET /voucher/seckill/${id}`, { anonymous: true });
  syncClock(status.now, askedAt);
  return status;
}

/**
 * A bar of the units left. The numbers beside it say the same in words.
 * @param {Api.SaleFacts} sale
 */
export const stockMeter = ({ stock, total }) =>
  html`<div class="meter" aria-hidden="true">
    <span style=${{ width: `${total ? (100 * stock) / total : 0}%` }}></span>
  </div>`;
