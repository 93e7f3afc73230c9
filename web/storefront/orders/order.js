import { get, send } from '../../shared/api.js';
import { useNow } from '../../shared/clock.js';
import { Action, facts, Heading } from '../../shared/controls.js';
import { ask } from '../../shared/dialog.js';
import { dateTime, yuan } from '../../shared/format.js';
import { html } from '../../shared/html.js';
import { t } from '../../shared/language.js';
import { useLoad, whenLoaded } from '../../shared/load.js';
import { TermsOfUse } from '../../shared/terms.js';
import { orderBadge, reasonText } from '../../shared/words.js';
import { RedeemCode } from './code.js';
import { Deadline } from './list.js';
import { chargeFacts, isMoneyMoving, moneyNotes } from './money.js';
import { methodsFor, Paying } from './paying.js';
import { orderPause } from './watch.js';

// An open order is read again this often, because a payment or the shop's scanner may change it at any time.
const counterPauseMs = 4000;

/** @param {PageProps} props */
export function OrderPage({ id }) {
  useNow();
  const order = useLoad(
    /** @returns {Promise<Api.Order>} */ () => get(`/voucher-order/${id}`), [id],
    (found) => (found
      ? orderPause(found) || (['unpaid', 'paid', 'refunding'].includes(found.state) || isMoneyMoving(found)
        ? counterPauseMs : 0)
      : 0),
  );
  return html`<div class="stack narrow">
    <${Heading} title=${t('订单详情', 'Your order')} back="/orders" />
    ${whenLoaded(order, (found) => html`
      <article class="card ticket order">
        <div class="ticket-offer">
          <div class="line"><h2 class="grow">${found.title}</h2>${orderBadge(found.state)}</div>
          <a class="ticket-shop" href="#/shops/${found.shopId}">${found.shopName}</a>
          <div class="price">
            <b>${yuan(found.payValue)}</b><span class="muted">${t('价值', 'worth')} ${yuan(found.actualValue)}</span>
          </div>
          <${TermsOfUse} terms=${found} voucherId=${found.voucherId} />
          ${found.rules && html`<small class="muted prose">${found.rules}</small>`}
        </div>
        <div class="ticket-stub">
          ${found.state === 'paid' && found.redeemCode && html`<${RedeemCode} code=${found.redeemCode} />`}
          <p class="muted" role="status">${explanation(found)}</p>
          ${moneyNotes(found)}
          <${Deadline} order=${found} />
          ${actions(found, order)}
        </div>
      </article>
      <div class="card">${facts([
        [t('订单号', 'Order number'), html`<span class="mono">${found.id}</span>`],
        [t('下单时间', 'Ordered'), dateTime(found.createTime)],
        [t('支付时间', 'Paid'), dateTime(found.payTime)],
        [t('核销时间', 'Redeemed'), dateTime(found.useTime)],
        [t('退款时间', 'Refunded'), dateTime(found.refundTime)],
        ...chargeFacts(found),
        [t('原因', 'Reason'), reasonText(found.reason)],
      ])}</div>`)}
  </div>`;
}

/** @param {Api.Order} order */
const explanation = ({ state, payValue, payments = [] }) => ({
  queued: t('这一份已经是你的，订单正在写入。', 'The unit is yours. The order is being written down.'),
  unpaid: !payValue || methodsFor(payValue).length
    ? t('这一份为你保留着，支付后即可获得券码。', 'It is kept for you. Pay to get your code.')
    : t('这一份为你保留着。请到店出示订单号付款，即可获得券码。', 'It is kept for you. Show the order number at the shop’s counter and pay there to get your code.'),
  paid: t('到店后向店员出示此码。', 'Show this code at the counter.'),
  redeemed: t('已在店内使用。', 'It has been used at the shop.'),
  cancelled: t('订单已取消。', 'The order is cancelled.'),
  refunding: payments.some(({ charge, unwanted }) => charge && !unwanted)
    ? t('券码已停用，退款正在处理。', 'The code is stopped, and the refund is being dealt with.')
    : t('券码已停用。在柜台付款的，请到店领取退款。', 'The code is stopped. If you paid at the counter, collect your refund there.'),
  refunded: t('已退款。', 'The order has been refunded.'),
  refused: t('很抱歉，这笔订单未能成交。', 'We are sorry: this order could not be honoured.'),
})[state];

/**
 * @param {Api.Order} order
 * @param {import('../../shared/load.js').Loaded<Api.Order>} loaded
 */
function actions(order, loaded) {
  const { id, state, payValue } = order;
  /** @param {'cancel' | 'refund'} action */
  async function act(action) {
    loaded.set({ payments: order.payments, ...await send(`POST /voucher-order/${id}/${action}`) });
    loaded.reload();
  }
  const claim = () => send(`POST /voucher-order/${id}/pay`).then(loaded.reload);
  const cancel = () => ask({
    title: t('取消这笔订单？', 'Cancel this order?'), label: t('取消订单', 'Cancel the order'), danger: true,
    text: t('这一份会让给别人，之后不一定还能抢到。', 'The unit goes to someone else, and there may not be another.'),
    submit: () => act('cancel'),
  });
  const refund = () => ask({
    title: t(`退款 ${yuan(payValue)}？`, `Refund ${yuan(payValue)}?`), label: t('确认退款', 'Refund it'), danger: true,
    text: t('券码将立即失效，款项原路退回。', 'The code stops working at once, and the money goes back the way it came.'),
    submit: () => act('refund'),
  });
  if (state === 'paid') {
    return html`<button class="button quiet" onClick=${refund}>${t('申请退款', 'Ask for a refund')}</button>`;
  }
  return ['queued', 'unpaid'].includes(state) && html`
    ${state === 'unpaid' && (payValue
      ? html`<${Paying} order=${order} onChange=${loaded.set} />`
      : html`<${Action} class="button primary" run=${claim}>${t('免费领取', 'Claim it')}<//>`)}
    <button class="button quiet" onClick=${cancel}>${t('取消订单', 'Cancel the order')}</button>`;
}
