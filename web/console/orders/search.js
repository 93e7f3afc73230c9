import { get, withQuery } from '../../shared/api.js';
import { Heading } from '../../shared/controls.js';
import { Field, Form } from '../../shared/form.js';
import { dateTime, yuan } from '../../shared/format.js';
import { html, useState } from '../../shared/html.js';
import { t } from '../../shared/language.js';
import { endless } from '../../shared/list.js';
import { go } from '../../shared/router.js';
import { Empty } from '../../shared/states.js';
import { table } from '../../shared/table.js';
import { orderBadge, orderStates, reasonText } from '../../shared/words.js';
import { personName } from '../parts.js';
import { Phone } from '../people/phone.js';
import { orderActions } from './actions.js';
import { ExportButton } from './export.js';

/** @param {PageProps} props */
export function OrdersPage({ query }) {
  const filter = Object.fromEntries(query);
  const { voucherId, shopId } = filter;
  const [searches, setSearches] = useState(0);
  /** @param {Values} values */
  function search(values) {
    setSearches(searches + 1);
    go(withQuery('/orders', Object.fromEntries(
      Object.entries(values).map(([name, value]) => [name, value.normalize('NFKC')]),
    )));
  }
  const states = Object.entries(orderStates())
    .filter(([state]) => state !== 'queued')
    .map(([state, [text]]) => [state, text]);
  return html`<div class="stack">
    <${Heading} title=${t('订单', 'Orders')}>
      <a class="button" href="#${withQuery('/orders/timeline', { phone: filter.phone })}">
        ${t('买家时间线', 'Buyer timeline')}
      </a>
      <${ExportButton} query=${filter} />
    <//>
    <${Form} key=${String(query)} layout="inline" tone="dark" submit=${search} label=${t('查找', 'Find')}>
      <${Field} label=${t('订单号', 'Order number')} name="id" inputmode="numeric" initial=${filter.id} />
      <${Field} label=${t('手机号', 'Phone number')} name="phone" type="tel" autocomplete="off" initial=${filter.phone} />
      <${Field} label=${t('券编号', 'Voucher number')} name="voucherId" inputmode="numeric" initial=${voucherId} />
      <${Field} label=${t('店铺编号', 'Shop number')} name="shopId" inputmode="numeric" initial=${shopId} />
      <${Field} label=${t('状态', 'State')} name="state" initial=${filter.state}
        options=${[['', t('全部', 'Any')], ...states]} />
    <//>
    ${endless({
      deps: [filter, searches],
      async source(before) {
        const items = await get('/admin/orders', { ...filter, before });
        return { items, next: items.at(-1)?.id };
      },
      render: (orders) => html`<${OrderTable} orders=${orders} />`,
      empty: html`<${Empty} icon="search" title=${t('没有符合条件的订单', 'No orders match')} />`,
    })}
  </div>`;
}

/** @param {{orders: Api.StaffOrder[]}} props */
function OrderTable({ orders }) {
  const [changed, setChanged] = useState(/** @type {Record<string, Api.Order>} */ ({}));
  return table(orders.map((order) => ({ ...order, ...changed[order.id] })), [
    [t('订单', 'Order'), (order) => html`<b>${order.title}</b><small class="muted mono number">${order.id}</small>`],
    [t('买家', 'Buyer'), (order) => html`<a class="subject" href="#/orders/timeline?userId=${order.userId}">
      ${personName(order)}
    </a><${Phone} key=${order.id} userId=${order.userId} masked=${order.phone} />`],
    [t('金额', 'Amount'), (order) => yuan(order.payValue)],
    [
      t('状态', 'State'),
      (order) => html`${orderBadge(order.state)}<small class="muted">${reasonText(order.reason)}</small>`,
    ],
    [t('下单时间', 'Ordered'), (order) => html`<span class="number">${dateTime(order.createTime)}</span>`],
    ['', (order) => html`<div class="row">
      ${orderActions(order, (now) => setChanged((old) => ({ ...old, [order.id]: now })))}
    </div>`],
  ]);
}
