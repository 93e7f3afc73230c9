import { serverNow } from '../../shared/clock.js';

/**
 * How long to wait before reading an order again: 0 unless the server is about to change it by itself.
 * @param {Api.Order} order
 */
export function orderPause({ state, payBy }) {
  if (state === 'queued') return 700;
  return state === 'unpaid' && payBy && Date.parse(payBy) <= serverNow() ? 2000 : 0;
}
