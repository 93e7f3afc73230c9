import { codeOf, get, messageOf, Refusal } from '../../shared/api.js';
import { callWithChallenge } from '../../shared/challenge.js';
import { sleep } from '../../shared/clock.js';
import { useState } from '../../shared/html.js';
import { useLoad } from '../../shared/load.js';
import { me } from '../../shared/session.js';
import { orderPause } from '../orders/watch.js';
import { challengeOf } from './eligibility.js';

const purchaseTimeoutMs = 5000;
const ordersPerPage = 20;
const checkPausesMs = [500, 1000, 2000, 4000];
const inDoubt = ['no_answer', 'outcome_unknown', 'internal'];
const turnedAway = ['busy', 'rate_limited'];

/** @param {Api.Order} order */
const holdsUnit = (order) => !['cancelled', 'refunded', 'refused'].includes(order.state);

/** @param {Api.Sale} sale */
export const limitOf = (sale) => sale.limitPerUser ?? 1;

/** @param {Api.Order} order */
export const unitOf = (order) => order.unit ?? 1;

/**
 * Asks for one of the buyer's units once, and resolves to the id of its order, whether that is new or not.
 * @param {Api.Sale} sale
 * @param {number} unit
 * @returns {Promise<string>}
 */
async function attempt(sale, unit) {
  const options = { timeoutMs: purchaseTimeoutMs, query: unit > 1 ? { unit } : {} };
  try {
    return await callWithChallenge(challengeOf(sale), `POST /voucher-order/seckill/${sale.id}`, options);
  } catch (error) {
    if (error instanceof Refusal && error.code === 'already_bought') return error.data;
    throw error;
  }
}

/**
 * Resolves to the shopper's orders in a sale, as far back as one of them can hold a unit.
 * @param {Api.Sale} sale
 */
async function findOrders(sale) {
  /** @type {Map<string, Api.Order>} */
  const byId = new Map();
  for (let current = 1; ; current++) {
    /** @type {Api.Order[]} */
    const page = await get('/voucher-order/of/me', { voucherId: sale.id, ...(current > 1 && { current }) });
    for (const order of page) byId.set(order.id, order);
    // Where a buyer may hold only one order, that is their newest.
    if (page.length < ordersPerPage || limitOf(sale) === 1) return [...byId.values()];
  }
}

/**
 * Finds out what became of a purchase that had no clear answer. Asking again is safe, because a buyer
 * holds one order at most for each unit. Resolves to undefined if the outcome is still unknown.
 * @param {Api.Sale} sale
 * @param {number} unit
 */
async function settle(sale, unit) {
  for (const pause of checkPausesMs) {
    await sleep(pause * (0.5 + Math.random()));
    try {
      return await attempt(sale, unit);
    } catch (error) {
      if ([...inDoubt, ...turnedAway].includes(codeOf(error))) continue;
      // The first request may have won just before the sale closed, so this refusal is checked against the orders.
      const orders = await findOrders(sale).catch(() => null);
      const order = orders?.find((found) => holdsUnit(found) && unitOf(found) === unit);
      if (order) return order.id;
      if (orders) throw error;
    }
  }
  return undefined;
}

/** @param {Api.Order[]} held */
function lowestFreeUnit(held) {
  const taken = held.map(unitOf);
  let unit = 1;
  while (taken.includes(unit)) unit++;
  return unit;
}

/**
 * Returns the milliseconds until the most urgent of these orders is read again, or 0 if none is changing.
 * @param {Api.Order[]} orders
 */
function shortestPause(orders) {
  const pauses = orders.map(orderPause).filter(Boolean);
  return pauses.length ? Math.min(...pauses) : 0;
}

/** @typedef {'idle' | 'buying' | 'checking' | 'unknown' | 'busy'} Step */

/**
 * A hook for one shopper's purchases in one sale. Their orders are fetched once, and polled only while one is changing.
 * @param {Api.Sale} sale
 * @param {boolean} untouched whether it is known that nobody holds an order
 * @param {() => void} onAnswer
 */
export function usePurchase(sale, untouched, onAnswer) {
  const [progress, setProgress] = useState({ step: /** @type {Step} */ ('idle'), refusal: '', unit: 1 });
  // The latest win is shown as a queued order at once, before the orders held then, until the real ones are fetched.
  const [atLastWin, setAtLastWin] = useState(/** @type {Api.Order[]} */ ([]));
  const wonId = atLastWin[0]?.id;
  /** @returns {Promise<Api.Order[]>} */
  async function fetchOrders() {
    if (wonId && limitOf(sale) === 1) return [await get(`/voucher-order/${wonId}`)];
    return wonId || (me.value && !untouched) ? findOrders(sale) : [];
  }
  const loaded = useLoad(fetchOrders, [sale.id, wonId], (found) => (found ? shortestPause(found) : wonId ? 1000 : 0));
  const orders = loaded.data ?? atLastWin;
  const held = orders.filter(holdsUnit).sort((a, b) => unitOf(a) - unitOf(b));

  async function buy() {
    // A purchase whose outcome is unknown is repeated for the same unit, or it could buy twice.
    const unit = progress.step === 'unknown' ? progress.unit : Math.min(lowestFreeUnit(held), limitOf(sale));
    /** @param {Step} step */
    const show = (step, refusal = '') => setProgress({ step, refusal, unit });
    function check() {
      show('checking');
      return settle(sale, unit);
    }
    show('buying');
    try {
      const id = await (progress.step === 'unknown'
        ? check()
        : attempt(sale, unit).catch((error) => (inDoubt.includes(codeOf(error)) ? check() : Promise.reject(error))));
      if (id) {
        const won = /** @type {Api.Order} */ ({ id, unit, state: 'queued' });
        setAtLastWin([won, ...held.filter((order) => unitOf(order) !== unit)]);
      }
      show(id ? 'idle' : 'unknown');
    } catch (error) {
      show(turnedAway.includes(codeOf(error)) ? 'busy' : 'idle', messageOf(error));
    }
    onAnswer();
  }

  return {
    step: progress.step, refusal: progress.refusal, held, lastWon: orders.find((order) => order.id === wonId),
    looking: !loaded.ready && !loaded.error, reload: loaded.reload, buy,
  };
}
