import { send } from '../../shared/api.js';
import { facts, Heading } from '../../shared/controls.js';
import { Field, Form } from '../../shared/form.js';
import { dateTime, yuan } from '../../shared/format.js';
import { html, useEffect, useState } from '../../shared/html.js';
import { t } from '../../shared/language.js';
import { Note } from '../../shared/states.js';
import { orderActions } from './actions.js';

export function RedeemPage() {
  const [order, setOrder] = useState(/** @type {Api.Order | null} */ (null));
  useEffect(() => document.getElementById('redeem-code')?.focus(), []);
  /** @type {(values: Values, form: HTMLFormElement) => Promise<void>} */
  async function redeem(values, form) {
    // The previous result is cleared, so that it cannot be taken for this customer's if the code is refused.
    setOrder(null);
    // The code is selected, so that a scanner's next code replaces it if it is refused.
    form.code.select();
    setOrder(await send('POST /admin/redeem', values));
    form.reset();
  }
  return html`<div class="stack sheet">
    <${Heading} title=${t('核销', 'Redeem')}
      hint=${t('输入顾客的券码，或用扫码枪扫描。', 'Type the code, or scan it with a barcode reader.')} />
    <div class="card"><${Form} layout="inline" submit=${redeem} label=${t('核销', 'Redeem')}>
      <${Field} label=${t('券码', 'Code')} id="redeem-code" name="code" class="mono" autocomplete="off"
        autocapitalize="characters" spellcheck=${false} required />
    <//></div>
    ${order && html`<section class="card stack tight">
      ${order.state === 'redeemed'
        ? html`<${Note} tone="good"><b>${t('核销成功', 'Redeemed: go ahead')}</b><//>`
        : html`<${Note}>${t('已撤销，券码可再次使用。', 'Undone. The code works again.')}<//>`}
      ${facts([
        [t('优惠券', 'Voucher'), html`<b>${order.title}</b>`],
        [t('店铺', 'Shop'), order.shopName],
        [t('价值', 'Worth'), yuan(order.actualValue)],
        [t('订单号', 'Order number'), html`<span class="mono">${order.id}</span>`],
        [t('核销时间', 'Redeemed'), dateTime(order.useTime, { seconds: true })],
      ])}
      ${order.state === 'redeemed' && html`<div class="row">${orderActions(order, setOrder)}</div>`}
    </section>`}
  </div>`;
}
