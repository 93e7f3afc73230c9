import { checkBox, Field } from '../../shared/form.js';
import { html } from '../../shared/html.js';
import { t } from '../../shared/language.js';
import { site } from '../../shared/session.js';
import { dayName } from '../../shared/terms.js';
import { dateOf, paysAtCounter, weekdays } from './form-values.js';

// The parts of a voucher's form. Each takes the values to start with.

/** @param {number} [fen] */
const inYuan = (fen) => (fen === undefined ? '' : fen / 100);

/** @param {Partial<Api.Sale>} start */
export const offerFields = (start) => html`
  <div class="pair">
    <${Field} label=${t('名称', 'Title')} name="title" initial=${start.title} required />
    <${Field} label=${t('副标题', 'Subtitle')} name="subTitle" initial=${start.subTitle} />
  </div>
  <div class="pair">
    <${Field} label=${t('售价（元）', 'Price (yuan)')} name="price" type="number" min="0" step="0.01" required
      initial=${inYuan(start.payValue)} readOnly=${start.hasOrders}
      hint=${paysAtCounter() ? t('未接入在线支付，顾客到店付款。', 'No payment provider is set up, so buyers pay at the counter.') : ''} />
    <${Field} label=${t('价值（元）', 'Worth (yuan)')} name="worth" type="number" min="0" step="0.01" required
      initial=${inYuan(start.actualValue)} readOnly=${start.hasOrders} />
  </div>`;

/**
 * @param {Partial<Api.Sale>} start
 * @param {{isDraw: boolean, isPublished: boolean}} state
 */
export const sellingFields = (start, { isDraw, isPublished }) => html`<div class="pair">
  ${!isPublished && html`<${Field} label=${t('库存', 'Units')} name="stock" type="number" min="1" required
    initial=${start.total} />`}
  ${!isDraw && html`<${Field} label=${t('每人限购', 'Limit for each buyer')} name="limitPerUser" type="number" min="1"
    max="10" required initial=${start.limitPerUser} readOnly=${start.hasOrders} />`}
  <${Field} label=${t('支付时限（分钟）', 'Minutes to pay')} name="payMinutes" type="number" min="0" step="any"
    initial=${(start.payWithinSeconds ?? 0) / 60 || ''} readOnly=${start.hasOrders}
    hint=${paysAtCounter()
      ? t('顾客到店付款，建议留空（不限时）。', 'Buyers pay at the counter, so leave this empty for no limit.')
      : t('超时自动取消。留空则不限时。', 'Then the order is cancelled. Empty for no limit.')} />
  <${Field} label=${t('候补保留（分钟）', 'Minutes to take up an offer')} name="offerMinutes" type="number" min="0"
    step="any" initial=${(start.offerSeconds ?? 0) / 60} readOnly=${isPublished}
    hint=${t('为中签者或下一位候补者保留多久。', 'How long a unit waits for a winner, or the next in line.')} />
</div>`;

/** @param {Partial<Api.Sale>} start */
export const termFields = (start) => html`
  <h3 class="form-section">${t('使用条件（可选）', 'When it can be used (optional)')}</h3>
  <div class="pair">
    <${Field} label=${t('生效日期', 'First day of use')} name="validFrom" type="date" initial=${dateOf(start.validFrom)}
      hint=${t(`按 ${site.value?.timeZone} 时区。留空则立即可用。`, `In ${site.value?.timeZone} time. Empty for at once.`)} />
    <${Field} label=${t('有效期至', 'Last day of use')} name="validUntil" type="date" initial=${dateOf(start.validUntil)}
      hint=${t('含当天。留空则长期有效。', 'That whole day counts. Empty for no end.')} />
  </div>
  <fieldset class="field">
    <legend>${t('可用日', 'Days of the week')}</legend>
    <div class="row">
      ${weekdays.map((day) => checkBox(`day${day}`, dayName(day), start.validDays?.includes(day) ?? true))}
    </div>
  </fieldset>
  ${checkBox('refundExpired', t('过期未用自动退款（过期退）', 'Refund orders that expire unused'), start.refundExpired)}
  <${Field} label=${t('使用规则', 'Terms')} name="rules" rows="2" initial=${start.rules} />`;
