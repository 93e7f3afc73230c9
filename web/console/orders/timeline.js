import { get, withQuery } from '../../shared/api.js';
import { badge, Heading } from '../../shared/controls.js';
import { Field, Form } from '../../shared/form.js';
import { dateTime } from '../../shared/format.js';
import { html } from '../../shared/html.js';
import { t } from '../../shared/language.js';
import { useLoad, whenLoaded } from '../../shared/load.js';
import { go } from '../../shared/router.js';
import { Empty } from '../../shared/states.js';
import { orderStates, reasonText } from '../../shared/words.js';
import { personName } from '../parts.js';
import { actorText } from './words.js';

/** @param {PageProps} props */
export function TimelinePage({ query }) {
  const [phone, userId] = [query.get('phone'), query.get('userId')];
  const events = useLoad(
    /** @returns {Promise<Api.OrderEvent[]>} */
    async () => (phone || userId ? get('/admin/orders/timeline', { phone, userId }) : []), [phone, userId],
  );
  /** @param {Values} values */
  const search = (values) => (values.phone === phone ? events.reload() : go(withQuery('/orders/timeline', values)));
  return html`<div class="stack sheet">
    <${Heading} title=${t('买家时间线', 'Buyer timeline')} back="/orders"
      hint=${userId
        ? personName({ userId: Number(userId) })
        : t('回答“我的订单怎么了？”', 'What happened to their orders, and why.')} />
    <${Form} key=${phone} layout="inline" tone="dark" submit=${search} label=${t('查找', 'Find')}>
      <${Field} label=${t('手机号', 'Phone number')} name="phone" type="tel" autocomplete="off" initial=${phone ?? ''}
        required />
    <//>
    ${(phone || userId) && whenLoaded(events, (all) => (all.length
      ? html`<ol class="card timeline">${all.map(entry)}</ol>`
      : html`<${Empty} icon="clock" title=${t('这位买家没有记录', 'Nothing has happened to this buyer')} />`))}
  </div>`;
}

/** @param {Api.OrderEvent} event */
function entry({ time, orderId, title, event, actor, actorName, reason }) {
  /** @type {Record<string, [string, string]>} */
  const names = {
    ...orderStates(),
    placed: [t('下单', 'Placed'), 'info'],
    expired: [t('超时取消', 'Expired'), ''],
    waiting: [t('加入候补', 'Joined the waiting list'), 'info'],
    redeem_undone: [t('撤销核销', 'Redeeming undone'), 'warn'],
    refund_started: [t('发起退款', 'Refund started'), 'warn'],
    refund_failed: [t('退款失败', 'Refund failed'), 'bad'],
    payment_unwanted: [t('订单已无法收款', 'Money came that the order could not take'), 'warn'],
    payment_disputed: [t('买家发起争议', 'The payment is disputed'), 'bad'],
    dispute_ended: [t('争议已结束', 'The dispute has ended'), ''],
    held: [t('恢复备份后待核实', 'Held after a restore'), 'warn'],
    hold_ended: [t('已解除待核实', 'No longer held'), ''],
    payment_returned: [t('款项已退回', 'Money was returned'), ''],
  };
  return html`<li>
    <div class="row">${badge(...(names[event] ?? [event, '']))}<b>${title}</b></div>
    <small class="muted">
      ${[dateTime(time, { seconds: true }), actorText(actor), actorName, reasonText(reason)].filter(Boolean).join(' · ')}
    </small>
    ${orderId && html`<a class="mono link" href="#/orders?id=${orderId}">${orderId}</a>`}
  </li>`;
}
