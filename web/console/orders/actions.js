import { send } from '../../shared/api.js';
import { ask } from '../../shared/dialog.js';
import { Field } from '../../shared/form.js';
import { yuan } from '../../shared/format.js';
import { html } from '../../shared/html.js';
import { t } from '../../shared/language.js';

/**
 * The buttons for what staff may do to an order in its present state. Each asks for confirmation first.
 * @param {Api.Order} order
 * @param {(changed: Api.Order) => void} onChange
 */
export function orderActions(order, onChange) {
  const amount = yuan(order.payValue);
  const actions = [
    {
      verb: 'mark-paid',
      from: ['unpaid'],
      label: t('标记已付', 'Mark paid'),
      text: t(`确认已在柜台收到 ${amount}。`, `You have taken ${amount} at the counter.`),
    },
    {
      verb: 'cancel',
      from: ['queued', 'unpaid'],
      danger: true,
      label: t('取消订单', 'Cancel'),
      text: t('这一份会退回库存，无法恢复。', 'The unit goes back on sale. This cannot be undone.'),
    },
    {
      verb: 'refund',
      from: ['paid', 'refunding'],
      danger: true,
      label: t('退款', 'Refund'),
      text: t(
        `退还 ${amount}，券码失效，无法恢复。柜台收的款请在柜台退还。`,
        `${amount} goes back and the code stops working, for good. Money taken at the counter is yours to hand back.`,
      ),
    },
    {
      verb: 'undo-redeem',
      from: ['redeemed'],
      label: t('撤销核销', 'Undo redeeming'),
      text: t('券码将重新可用。', 'The code will work again.'),
    },
  ];
  const allowed = actions.filter(({ from }) => from.includes(order.state));
  return allowed.map(({ verb, label, text, danger }) => html`<button class="button small" onClick=${() => ask({
    title: `${label} · ${order.title}`, label, text, danger,
    fields: html`<${Field} label=${t('原因（可选）', 'Reason (optional)')} name="reason" autocomplete="off" />`,
    submit: (values) => send(`POST /admin/orders/${order.id}/${verb}`, values).then(onChange),
  })}>${label}</button>`);
}
