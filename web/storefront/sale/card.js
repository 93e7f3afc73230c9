import { countdown } from '../../shared/format.js';
import { html } from '../../shared/html.js';
import { t } from '../../shared/language.js';
import { offer } from '../../shared/offer.js';
import { ruleList } from '../../shared/rules.js';
import { stockMeter, stockText } from '../../shared/sale.js';
import { phaseBadge } from '../../shared/words.js';
import { choices } from './choices.js';
import { limitOf } from './purchase.js';
import { useWatch } from './watch.js';

/**
 * A sale's card in a list.
 * @param {{sale: Api.Sale}} props
 */
export const SaleCard = ({ sale }) => saleCard(useWatch(sale), false);

/**
 * @param {import('./watch.js').Watch} watch
 * @param {boolean} isOnOwnPage where the whole page is watched for being in view, and not the card
 */
export function saleCard(watch, isOnOwnPage) {
  const { sale, phase, now } = watch;
  const limit = limitOf(sale);
  const href = isOnOwnPage ? undefined : `#/sales/${sale.id}`;
  return html`<article class="card ticket sale ${phase}" ref=${isOnOwnPage ? null : watch.ref} data-voucher=${sale.id}>
    ${offer(sale, phaseBadge(sale, now), href)}
    <div class="ticket-stub">
      ${phase !== 'ended' && ruleList(sale.eligibility)}
      ${limit > 1 && html`<small>${t(`每人限购 ${limit} 件`, `Up to ${limit} for each buyer`)}</small>`}
      <small class="row apart"><span class="number">${stockText(sale)}</span>${timer(watch)}</small>
      ${stockMeter(sale)}
      <div class="stack tight" aria-live="polite">${choices(watch, isOnOwnPage)}</div>
      ${watch.isStale && html`<small class="muted">${t('库存暂时无法更新', 'The stock shown may be out of date')}</small>`}
    </div>
  </article>`;
}

/** @param {import('./watch.js').Watch} watch */
function timer({ sale, phase, now }) {
  if (phase === 'ended' || phase === 'drawing') return null;
  const untilBegin = Date.parse(sale.beginTime) - now;
  const beginning = sale.draw ? t('距报名截止', 'Entries close in') : t('距开抢', 'Starts in');
  return html`<span class="number muted" role="timer">
    ${untilBegin > 0 ? beginning : t('距结束', 'Ends in')} <b class="countdown">
      ${countdown(untilBegin > 0 ? untilBegin : Date.parse(sale.endTime) - now)}
    </b>
  </span>`;
}
