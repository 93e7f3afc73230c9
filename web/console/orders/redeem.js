import { Refusal, send } from '../../shared/api.js';
import { facts, Heading } from '../../shared/controls.js';
import { ask } from '../../shared/dialog.js';
import { Field, Form } from '../../shared/form.js';
import { dateTime, yuan } from '../../shared/format.js';
import { html, useEffect, useState } from '../../shared/html.js';
import { t } from '../../shared/language.js';
import { me } from '../../shared/session.js';
import { Note } from '../../shared/states.js';
import { orderActions } from './actions.js';

/**
 * No shop is chosen at first, so that a scanner's Enter cannot pick one.
 * @param {Api.NamedShop[]} shops
 * @param {(shop: Api.NamedShop) => Promise<void>} goOn
 */
const askWhere = (shops, goOn) => ask({
  title: t('你在哪家店？', 'Which shop are you at?'),
  text: t('该券在你的多家店铺通用，尚未核销。', 'The voucher is good at several of your shops. It is not redeemed yet.'),
  label: t('在这里核销', 'Redeem it here'),
  fields: html`<${Field} label=${t('店铺', 'Shop')} name="place" required
    options=${[['', t('请选择', 'Choose')], ...shops.map(({ name }, place) => [place, name])]} />`,
  submit: ({ place }) => goOn(shops[Number(place)]),
});

export function RedeemPage() {
  const [order, setOrder] = useState(/** @type {Api.Order | null} */ (null));
  // The shop is kept only while this page is open, so that it is never left over from another day's shift.
  const [shop, setShop] = useState(/** @type {Api.NamedShop | null} */ (null));
  useEffect(() => document.getElementById('redeem-code')?.focus(), []);
  /** @type {(form: HTMLFormElement, code: string, at: Api.NamedShop | null) => Promise<void>} */
  async function redeemAt(form, code, at) {
    setOrder(await send('POST /admin/redeem', { code, shopId: at?.id }));
    setShop(at);
    form.reset();
  }
  /** @type {(values: Values, form: HTMLFormElement) => Promise<void>} */
  async function redeem({ code }, form) {
    // The previous result is cleared, so that it cannot be taken for this customer's if the code is refused.
    setOrder(null);
    // The code is selected, so that a scanner's next code replaces it if it is refused.
    form.code.select();
    try {
      await redeemAt(form, code, shop);
    } catch (error) {
      if (!(error instanceof Refusal && error.code === 'invalid' && error.data?.shops)) throw error;
      askWhere(error.data.shops, (at) => redeemAt(form, code, at));
    }
  }
  return html`<div class="stack sheet">
    <${Heading} title=${t('核销', 'Redeem')}
      hint=${t('输入顾客的券码，或用扫码枪扫描。', 'Type the code, or scan it with a barcode reader.')} />
    ${shop && html`<p class="row">
      <b>${t(`当前店铺：${shop.name}`, `You are at ${shop.name}`)}</b>
      <button class="button small" onClick=${() => setShop(null)}>${t('换一家', 'I am elsewhere')}</button>
    </p>`}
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
        [t('店铺', 'Shop'), order.redemption?.shopName ?? order.shopName],
        [t('价值', 'Worth'), yuan(order.actualValue)],
        [t('使用规则', 'Terms'), order.rules],
        [t('订单号', 'Order number'), html`<span class="mono">${order.id}</span>`],
        [t('核销时间', 'Redeemed'), dateTime(order.useTime, { seconds: true })],
        [t('核销人', 'By'), order.redemption?.cashierName],
      ])}
      ${order.state === 'redeemed' && me.value?.role !== 'cashier' && html`<div class="row">
        ${orderActions(order, setOrder)}
      </div>`}
    </section>`}
  </div>`;
}
