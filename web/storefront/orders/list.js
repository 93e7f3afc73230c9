import { useNow } from '../../shared/clock.js';
import { Heading } from '../../shared/controls.js';
import { countdown, dateTime, yuan } from '../../shared/format.js';
import { html } from '../../shared/html.js';
import { icon } from '../../shared/icons.js';
import { t } from '../../shared/language.js';
import { endless, numbered } from '../../shared/list.js';
import { Empty } from '../../shared/states.js';
import { orderBadge } from '../../shared/words.js';
import { moneyNews } from './money.js';

export const OrdersPage = () => html`<div class="stack narrow">
  <${Heading} title=${t('我的订单', 'My orders')} />
  ${endless({
    deps: [],
    source: numbered('/voucher-order/of/me'),
    render: (orders) => orders.map(orderCard),
    empty: html`<${Empty} icon="ticket" title=${t('还没有订单', 'No orders yet')}>
      <a class="button primary" href="#/sales">${t('去看看秒杀', 'See the flash sales')}</a>
    <//>`,
  })}
</div>`;

/** @param {Api.Order} order */
const orderCard = (order) => html`<a key=${order.id} class="card line lift" href="#/orders/${order.id}">
  <div class="grow">
    <h3>${order.title}</h3>
    <p class="figures"><span>${order.shopName}</span><span class="number">${dateTime(order.createTime)}</span></p>
    <${Deadline} order=${order} />
    ${moneyNews(order).map(([text]) => html`<p class="muted">${text}</p>`)}
  </div>
  <div class="order-sum">${orderBadge(order.state)}<b class="number">${yuan(order.payValue)}</b></div>
  ${icon('next')}
</a>`;

/** @param {{order: Api.Order}} props */
export function Deadline({ order }) {
  const now = useNow();
  if (!order.payBy || !['queued', 'unpaid'].includes(order.state)) return null;
  const left = Date.parse(order.payBy) - now;
  return html`<p class="deadline" role="timer">
    ${icon('clock')} ${left > 0
      ? html`${t('支付剩余', 'Time to pay')} <b class="number">${countdown(left)}</b>`
      : t('已过支付期限', 'The time to pay is over')}
  </p>`;
}
