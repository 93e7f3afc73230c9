// What the API's states and codes are called in the storefront and the console.
import { badge } from './controls.js';
import { t } from './language.js';

/** @returns {Record<Api.OrderState, [text: string, tone: string]>} */
export const orderStates = () => ({
  queued: [t('排队中', 'Queued'), 'info'],
  unpaid: [t('待支付', 'Unpaid'), 'warn'],
  paid: [t('已支付', 'Paid'), 'good'],
  redeemed: [t('已核销', 'Redeemed'), 'info'],
  cancelled: [t('已取消', 'Cancelled'), ''],
  refunding: [t('退款中', 'Refunding'), 'warn'],
  refunded: [t('已退款', 'Refunded'), ''],
  refused: [t('未成交', 'Refused'), 'bad'],
});

/** @param {Api.OrderState} state */
export const orderBadge = (state) => badge(...orderStates()[state]);

/**
 * Why an order ended. A reason that staff typed is shown as it is.
 * @param {string} [reason]
 */
export const reasonText = (reason = '') => new Map([
  ['expired', t('超时未支付', 'Not paid in time')],
  ['lost_in_restore', t('恢复备份时丢失', 'Lost in a restore')],
  ['validity_over', t('过期未使用', 'It expired unused')],
  ['disputed', t('付款有争议', 'The payment was disputed')],
  ['at_provider', t('在支付渠道后台退款', 'Refunded in the provider’s dashboard')],
  ['buyer', t('买家取消', 'Cancelled by the buyer')],
  ['staff', t('商家取消', 'Cancelled by the shop')],
  ['sold_out', t('库存不足', 'No unit was left')],
  ['already_bought', t('重复下单', 'The buyer already had an order')],
  ['over_limit', t('超出每人限购数量', 'It was above the limit for each buyer')],
]).get(reason) ?? reason;

/** @param {Api.Role} role */
export const roleName = (role) => ({
  shopper: t('顾客', 'Shopper'), cashier: t('收银员', 'Cashier'), merchant: t('商家', 'Merchant'), admin: t('管理员', 'Admin'),
})[role];

/**
 * Marks what a member of staff wrote. No nickname can look like it.
 * @param {{authorRole?: Api.Role}} written
 */
export const staffBadge = ({ authorRole }) => authorRole && badge(roleName(authorRole), 'info');

const englishTypes = new Map([
  ['美食', 'Food'], ['KTV', 'Karaoke'], ['丽人·美发', 'Hair'], ['健身运动', 'Fitness'], ['按摩·足疗', 'Massage'],
  ['美容SPA', 'Spa'], ['亲子游乐', 'Kids'], ['酒吧', 'Bars'], ['轰趴馆', 'Parties'], ['美睫·美甲', 'Nails'],
]);

/**
 * The default categories have English names. Others are shown as stored.
 * @param {Api.ShopType} type
 */
export const typeName = ({ name }) => t(name, englishTypes.get(name) ?? name);

/**
 * A draw is `entering` and then `drawing`, paused or not. Once it is made, it goes on like any other sale.
 * @typedef {'upcoming' | 'entering' | 'drawing' | 'open' | 'paused' | 'soldOut' | 'ended'} Phase
 */

/** @param {Api.SaleFacts} sale */
export const awaitsDraw = ({ draw, drawn }) => !!draw && !drawn;

/**
 * @param {Api.SaleFacts} sale
 * @param {number} now the server's time
 * @returns {Phase}
 */
export function phaseOf(sale, now) {
  if (sale.withdrawn || now >= Date.parse(sale.endTime)) return 'ended';
  if (awaitsDraw(sale)) return now < Date.parse(sale.beginTime) ? 'entering' : 'drawing';
  if (sale.paused) return 'paused';
  if (now < Date.parse(sale.beginTime)) return 'upcoming';
  return sale.stock > 0 ? 'open' : 'soldOut';
}

/**
 * Sorts sales so that those that can be bought from or entered come first.
 * @param {Api.Sale[]} sales
 * @param {number} now the server's time
 */
export function liveliestFirst(sales, now) {
  const phases = ['open', 'entering', 'drawing', 'upcoming', 'soldOut', 'paused', 'ended'];
  /** @param {Api.Sale} sale */
  const rank = (sale) => phases.indexOf(phaseOf(sale, now));
  return sales.toSorted((a, b) => rank(a) - rank(b) || a.id - b.id);
}

/**
 * @param {Api.SaleFacts} sale
 * @param {number} now the server's time
 */
export const phaseBadge = (sale, now) => ({
  entering: badge(t('抽签报名中', 'Draw: entries open'), 'hot'),
  drawing: badge(t('开奖中', 'Being drawn'), 'info'),
  upcoming: badge(t('即将开抢', 'Upcoming'), 'info'),
  open: badge(t('抢购中', 'On now'), 'hot'),
  paused: badge(t('已暂停', 'Paused'), 'warn'),
  soldOut: badge(sale.draw ? t('已开奖', 'Drawn') : t('已抢光', 'Sold out')),
  ended: badge(t('已结束', 'Ended')),
})[phaseOf(sale, now)];
