import { duration, yuan } from './format.js';
import { html } from './html.js';
import { icon } from './icons.js';
import { t } from './language.js';
import { TermsOfUse } from './terms.js';

/**
 * The upper half of a voucher's card, which describes what is on offer.
 * @param {Api.Voucher} voucher
 * @param {View} label
 * @param {string} [href] of its own page
 */
export function offer(voucher, label, href) {
  const { payValue, actualValue, payWithinSeconds } = voucher;
  const deadline = payWithinSeconds && duration(payWithinSeconds * 1000);
  const share = payValue / actualValue;
  return html`<div class="ticket-offer">
    <div class="line">
      <h3 class="grow">
        ${href ? html`<a class="ticket-title" href=${href}>${voucher.title} ${icon('next')}</a>` : voucher.title}
      </h3>
      ${label}
    </div>
    ${voucher.subTitle && html`<small class="muted">${voucher.subTitle}</small>`}
    ${voucher.shopName && html`<a class="ticket-shop clip" href="#/shops/${voucher.shopId}">
      ${icon('shop')} ${voucher.shopName}
    </a>`}
    <div class="price">
      <b>${payValue ? yuan(payValue) : t('免费', 'Free')}</b>
      ${share < 1 && html`<s><span class="unseen">${t('价值', 'Worth')} </span>${yuan(actualValue)}</s>`}
      ${share > 0 && share <= 0.99 && html`<span class="saving">
        ${t(`${Math.ceil(share * 100 - 1e-9) / 10} 折`, `${Math.floor(100 - share * 100 + 1e-9)}% off`)}
      </span>`}
    </div>
    <${TermsOfUse} terms=${voucher} voucherId=${voucher.id} />
    ${!!(voucher.rules || deadline) && html`<details>
      <summary>${t('使用规则', 'Terms')}</summary>
      <p class="prose">${voucher.rules}</p>
      ${!!deadline && html`<p>
        ${t(`下单后 ${deadline}内未支付将自动取消。`, `An order not paid within ${deadline} is cancelled.`)}
      </p>`}
    </details>`}
  </div>`;
}
