// The buttons and notes at the foot of a sale's card.
import { codeOf } from '../../shared/api.js';
import { whyUnsolvable } from '../../shared/challenge.js';
import { Action } from '../../shared/controls.js';
import { ask } from '../../shared/dialog.js';
import { count, countdown } from '../../shared/format.js';
import { html } from '../../shared/html.js';
import { icon } from '../../shared/icons.js';
import { t } from '../../shared/language.js';
import { Note } from '../../shared/states.js';
import { orderStates, reasonText } from '../../shared/words.js';
import { sentToLogin } from '../login.js';
import { limitOf, unitOf } from './purchase.js';
import { ReminderButton } from './reminder.js';

/** @typedef {import('./watch.js').Watch} Watch */

/** @param {string} text */
const closed = (text) => html`<button class="button" disabled>${text}</button>`;

/** @param {View} text */
const warning = (text) => text && html`<${Note} tone="warn">${text}<//>`;

/**
 * @param {Watch} watch
 * @param {string} text
 */
const buyButton = ({ purchase }, text) =>
  html`<${Action} class="button primary" run=${() => sentToLogin() || purchase.buy()}>${text}<//>`;

/**
 * The orders that the shopper holds take priority over a purchase in progress, then comes their place in the draw or in
 * line, and last what the sale has for a newcomer.
 * @param {Watch} watch
 * @param {boolean} isOnOwnPage
 * @returns {View}
 */
export function choices(watch, isOnOwnPage) {
  const { phase, waiting, now, purchase } = watch;
  if (purchase.held.length > 0) return holdersChoices(watch);
  const pending = pendingPurchase(watch);
  if (pending) return pending;
  if (phase === 'ended') return closed(t('已结束', 'Ended'));
  if (phase === 'paused') return closed(t('商家已暂停', 'Paused by the shop'));
  if (waiting.state === 'entered') return entered(watch);
  if (phase === 'drawing') return closed(t('报名已截止，正在开奖…', 'Entries have closed: being drawn…'));
  if (phase !== 'upcoming') {
    const offerLeft = waiting.state === 'offered' ? Date.parse(waiting.offerUntil ?? '') - now : 0;
    if (offerLeft > 0) return yourTurn(watch, offerLeft);
    if (phase === 'soldOut' && waiting.state === 'waiting') return inLine(watch);
  }
  return newcomersChoices(watch, isOnOwnPage);
}

/**
 * Shows a purchase that has no clear answer yet, if there is one.
 * @param {Watch} watch
 */
function pendingPurchase(watch) {
  const { step } = watch.purchase;
  if (step === 'buying') return buyButton(watch, t('抢购中…', 'Buying…'));
  if (step === 'checking') return buyButton(watch, t('正在确认结果…', 'Finding out what happened…'));
  return step === 'unknown' && [buyButton(watch, t('再查一次', 'Check again')), warning(
    t('还不知道是否抢到。再查一次不会重复下单。', 'We cannot tell yet whether you got one. Checking again never buys twice.'),
  )];
}

/** @param {Watch} watch */
function holdersChoices(watch) {
  const { held } = watch.purchase;
  const limit = limitOf(watch.sale);
  if (limit === 1) return orderLink(held[0], '');
  // A new order takes the place of the button that bought it, and the key makes the next button a new element.
  // Someone who keeps pressing, by finger or by keyboard, then does not buy again.
  return html`
    ${held.map((order) => orderLink(order, t(`第 ${unitOf(order)} 件：`, `No. ${unitOf(order)} · `)))}
    ${held.length < limit && html`<div class="stack tight" key=${held.length}>
      ${pendingPurchase(watch) || anotherUnit(watch)}
    </div>`}
    <small class="muted">${t(`已抢 ${held.length} 件，共可抢 ${limit} 件`, `You have ${held.length} of ${limit}`)}</small>`;
}

/** @param {Watch} watch */
function anotherUnit(watch) {
  const { phase, purchase } = watch;
  if (phase === 'paused') return closed(t('商家已暂停', 'Paused by the shop'));
  if (phase === 'soldOut') return closed(t('已抢光，无法再买', 'Sold out: no more to buy'));
  if (phase !== 'open') return null;
  const text = purchase.step === 'busy' ? t('人太多了，再试一次', 'Busy: try again') : t('再抢一件', 'Buy another');
  return [buyButton(watch, text), warning(purchase.refusal)];
}

/**
 * @param {Watch} watch
 * @param {boolean} isOnOwnPage
 */
function newcomersChoices(watch, isOnOwnPage) {
  const { sale, phase, waiting, purchase } = watch;
  const obstacle = watch.obstacle || (sale.eligibility?.challenge && whyUnsolvable());
  if (obstacle) return [closed(t('你不能参加本场活动', 'You cannot take part')), warning(obstacle)];
  if (phase === 'upcoming') {
    return html`<div class="button-pair">
      ${closed(t('尚未开始', 'Not started'))}<${ReminderButton} saleId=${sale.id} looksUp=${isOnOwnPage} />
    </div>`;
  }
  if (phase === 'entering') {
    return html`<${Action} class="button primary" run=${() => sentToLogin() || waiting.join()}>
      ${t('报名抽签', 'Enter the draw')}
    <//>`;
  }
  if (phase === 'open') {
    const text = purchase.step === 'busy' ? t('人太多了，再试一次', 'Busy: try again') : t('立即抢购', 'Snap it up');
    return [buyButton(watch, text), warning(purchase.refusal || pastOf(watch))];
  }
  // "Sold out" is not shown until the shopper's own order and ticket have been looked for, because they may have one.
  if (purchase.looking || (sale.draw && waiting.looking)) return closed(t('查询中…', 'Looking…'));
  // For someone who turns out to hold an order, buying only finds it.
  const joinUnlessHolder = () =>
    waiting.join().catch((error) => (codeOf(error) === 'already_bought' ? purchase.buy() : Promise.reject(error)));
  return [html`<${Action} run=${() => sentToLogin() || joinUnlessHolder()}>
    ${sale.draw ? t('已开奖，加入候补', 'Drawn: join the waiting list') : t('已抢光，加入候补', 'Sold out: join the waiting list')}
  <//>`, warning(pastOf(watch))];
}

/**
 * Says what became of an order or a ticket that no longer counts.
 * @param {Watch} watch
 */
function pastOf({ purchase: { lastWon: order }, waiting: { drawnPlace } }) {
  if (order) return `${t('上一单', 'Your last order')}: ${reasonText(order.reason) || orderStates()[order.state][0]}`;
  return drawnPlace ? t(
    `你抽中第 ${count(drawnPlace)} 位，现已不在队列中：你已退出，或已过了你的轮次。`,
    `You were drawn number ${count(drawnPlace)} and are no longer in line: you left, or your turn has passed.`,
  ) : '';
}

/**
 * @param {Api.Order} order
 * @param {string} label that goes before its state
 */
function orderLink({ id, state }, label) {
  const text = {
    queued: t('抢到了，订单排队中…', 'Yours: the order is queued…'),
    unpaid: t('抢到了，去支付', 'Yours: pay now'),
    paid: t('已购买，出示券码', 'Yours: show the code'),
  }[/** @type {string} */ (state)] ?? `${t('你的订单', 'Your order')}: ${orderStates()[state][0]}`;
  return html`<a class="button good" href="#/orders/${id}">${icon('check')}${label}${text}</a>`;
}

/** @param {Watch} watch */
function entered({ phase, waiting }) {
  const withdraw = () => ask({
    title: t('退出抽签？', 'Withdraw your entry?'), label: t('退出抽签', 'Withdraw it'), submit: waiting.leave,
    text: t('截止前可以重新报名，会得到新的号码。', 'Until entries close you can enter again, with a new ticket.'),
  });
  return html`
    <${Note} tone="good">
      <b>${t('已报名，你的号码', 'You are entered, with ticket')}</b>
      <p class="mono">${waiting.ticket}</p>
    <//>
    ${phase === 'entering'
      ? html`<button class="button quiet" onClick=${withdraw}>${t('退出抽签', 'Withdraw my entry')}</button>`
      : closed(t('正在开奖…', 'Being drawn…'))}`;
}

/**
 * @param {Watch} watch
 * @param {number} leftMs
 */
function yourTurn(watch, leftMs) {
  const decline = () => ask({
    title: t('放弃这一份？', 'Decline your unit?'), label: t('放弃', 'Decline it'), danger: true, submit: watch.waiting.leave,
    text: t('它会立即让给下一位，你也将退出候补。', 'It goes to the next in line at once, and you lose your place.'),
  });
  return html`
    <div class="button-pair">
      ${buyButton(watch, t('轮到你了，立即购买', 'Your turn: buy it'))}
      <button class="button" onClick=${decline}>${t('放弃', 'Decline')}</button>
    </div>
    ${warning(watch.purchase.refusal)}
    <small class="muted" aria-live="off">
      ${t('为你保留', 'Held for you for')} <b class="number">${countdown(leftMs)}</b>
    </small>`;
}

/** @param {Watch} watch */
function inLine({ waiting: { place = 0, drawnPlace, leave } }) {
  const confirmLeaving = () => ask({
    title: t('退出候补？', 'Leave the line?'), label: t('退出候补', 'Leave it'), danger: true, submit: leave,
    text: t('抽签得到的位置无法找回。', 'You cannot get back the place that you were drawn.'),
  });
  return html`<div class="line">
    <div class="grow"><${Note}>${t(`候补第 ${count(place)} 位`, `You are number ${count(place)} in line`)}<//></div>
    <${Action} run=${drawnPlace ? confirmLeaving : leave}>${t('退出', 'Leave')}<//>
  </div>`;
}
