import { send } from '../../shared/api.js';
import { Action } from '../../shared/controls.js';
import { ask } from '../../shared/dialog.js';
import { Field } from '../../shared/form.js';
import { html } from '../../shared/html.js';
import { icon } from '../../shared/icons.js';
import { t } from '../../shared/language.js';
import { site } from '../../shared/session.js';
import { askForCrowd } from './crowd.js';
import { instant, timeFields, wallClock } from './times.js';

/**
 * @param {Api.Voucher} voucher
 * @param {() => void} onChange
 */
export const askToWithdraw = (voucher, onChange) => ask({
  title: t(`下架“${voucher.title}”？`, `Withdraw “${voucher.title}”?`), label: t('下架', 'Withdraw it'), danger: true,
  text: t('下架后不能再上架。已有订单不受影响。', 'It cannot be put back on sale. Its orders stand.'),
  submit: () => send(`DELETE /voucher/${voucher.id}`).then(onChange),
});

/**
 * Links to the form that edits a voucher, and to the one that starts from a copy of it.
 * @param {Api.Voucher} voucher
 * @param {string} [size] of the buttons
 */
export const formLinks = ({ id, type, status }, size = '') => html`
  ${status !== 5 && html`<a class="button ${size}" href="#/sales/${id}/edit">${t('编辑', 'Edit')}</a>`}
  <a class="button ${size}" href="#/sales/new?copy=${id}">
    ${type === 1 && !size ? t('复制这场秒杀', 'Copy this sale') : t('复制', 'Copy')}
  </a>`;

/**
 * The buttons of a draft.
 * @param {Api.Voucher} draft
 * @param {() => void} onChange
 */
export function draftControls(draft, onChange) {
  const publish = () => ask({
    title: t(`发布“${draft.title}”？`, `Publish “${draft.title}”?`), label: t('发布', 'Publish it'),
    text: t('顾客将立即看到，之后不能改回草稿。', 'Shoppers see it at once, and it cannot become a draft again.'),
    submit: () => send(`PUT /voucher/${draft.id}`, { draft: false }).then(onChange),
  });
  const discard = () => ask({
    title: t(`丢弃“${draft.title}”？`, `Discard “${draft.title}”?`), label: t('丢弃', 'Discard it'), danger: true,
    submit: () => send(`DELETE /voucher/${draft.id}`).then(onChange),
  });
  return draft.status === 4 && html`
    <button class="button small" onClick=${publish}>${t('发布', 'Publish')}</button>
    <button class="button small" onClick=${discard}>${t('丢弃', 'Discard')}</button>`;
}

/**
 * The buttons that change a listed sale.
 * @param {Api.Sale} sale
 * @param {() => void} onChange
 */
export function saleControls(sale, onChange) {
  /** @param {object} change */
  const edit = (change) => send(`PUT /voucher/seckill/${sale.id}`, change).then(onChange);
  const restock = () => ask({
    title: t('调整库存', 'Change the stock'), label: t('调整', 'Change it'),
    fields: html`<${Field} label=${t('增加的份数', 'Units to add')} name="addStock" type="number" required
      hint=${t('填负数可撤回未售出的库存。', 'A negative number takes unsold units away.')} />`,
    submit: ({ addStock }) => edit({ addStock: Number(addStock) }),
  });
  const move = () => ask({
    title: t('调整时间', 'Change the times'), label: t('保存', 'Save'),
    fields: timeFields(sale.beginTime, sale.endTime, sale.draw),
    // The inputs have no seconds, so sending a time that was not edited would change it.
    submit: (values) => edit(Object.fromEntries(/** @type {const} */ (['beginTime', 'endTime'])
      .filter((name) => values[name] !== wallClock(sale[name])).map((name) => [name, instant(values[name])]))),
  });
  return html`
    ${site.value?.dev && html`<button class="button primary" onClick=${() => askForCrowd(sale)}>
      ${icon('people')}${t('模拟抢购', 'Send a crowd')}
    </button>`}
    <${Action} run=${() => edit({ paused: !sale.paused })}>${sale.paused ? t('恢复', 'Resume') : t('暂停', 'Pause')}<//>
    <button class="button" onClick=${restock}>${t('库存', 'Restock')}</button>
    <button class="button" onClick=${move}>${t('时间', 'Times')}</button>
    <button class="button" onClick=${() => askToWithdraw(sale, onChange)}>${t('下架', 'Withdraw')}</button>`;
}
