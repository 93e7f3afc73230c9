import { get } from '../../shared/api.js';
import { badge } from '../../shared/controls.js';
import { ask } from '../../shared/dialog.js';
import { count } from '../../shared/format.js';
import { html } from '../../shared/html.js';
import { t } from '../../shared/language.js';
import { offer } from '../../shared/offer.js';
import { ruleList } from '../../shared/rules.js';
import { stockMeter, stockText } from '../../shared/sale.js';

/** @param {MouseEvent & {target: Element}} event */
const stayOnForm = (event) => event.target.closest('a') && event.preventDefault();

/**
 * Shows a voucher that is not saved yet on the storefront's own card.
 * @param {Api.Sale} voucher whose `shopIds` start with its own shop
 * @param {{label: string, submit: () => void}} goAhead
 */
export async function showPreview(voucher, goAhead) {
  const { shopIds = [], limitPerUser = 1 } = voucher;
  /** @type {Api.Shop[]} */
  const shops = await Promise.all(shopIds.map((id) => get(`/shop/${id}`)));
  const shown = { ...voucher, shops, shopName: shops[0]?.name, shopIds: shopIds.length > 1 ? shopIds : [] };
  ask({
    title: t('顾客看到的样子', 'As shoppers will see it'),
    fields: html`<article class="card ticket" onClick=${stayOnForm}>
      ${offer(shown, badge(t('预览', 'Preview')))}
      ${voucher.type === 1 && html`<div class="ticket-stub">
        ${ruleList(voucher.eligibility)}
        <small class="number">${stockText(voucher)}</small>
        ${stockMeter(voucher)}
        ${limitPerUser > 1 && html`<small>
          ${t(`每人限购 ${count(limitPerUser)} 份`, `Up to ${count(limitPerUser)} for each buyer`)}
        </small>`}
      </div>`}
    </article>`,
    ...goAhead,
  });
}
