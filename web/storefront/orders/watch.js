import { serverNow } from '../../shared/clock.js';

/**
 * Returns the milliseconds to wait before reading an order again, or 0 for not reading it again.
 * Only an order that the server is about to store or cancel is read again.
 * @param {Api.Order} order
 */
export function orderPause({ state, payBy }) {
  if (state === 'queued') return 700;
  return state === 'unpaid' && payBy && Date.parse(payBy) <= serverNow() ? 2000 : 0;
}
