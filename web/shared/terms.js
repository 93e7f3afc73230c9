import { get } from './api.js';
import { serverNow } from './clock.js';
import { html } from './html.js';
import { icon } from './icons.js';
import { language, t } from './language.js';
import { useLoad } from './load.js';
import { site } from './session.js';

const shopsNamed = 3;

/** @param {number} day from 1 for Monday to 7 for Sunday */
export const dayName = (day) =>
  new Date(Date.UTC(2024, 0, day)).toLocaleDateString(language.value, { weekday: 'short', timeZone: 'UTC' });

/** @param {Api.Terms} terms */
export const hasExpired = ({ validUntil }) => !!validUntil && Date.parse(validUntil) < serverNow();

/**
 * Shows a bound of the validity on the shop's clock, which is how the API writes it and how the counter judges it.
 * @param {string} time or a date alone
 * @param {string} wholeDay the time of day that the date alone stands for
 */
function onShopClock(time, wholeDay) {
  const [date, clock = wholeDay] = time.split('T');
  return clock.startsWith(wholeDay) ? date : `${date} ${clock.slice(0, 5)}`;
}

/** @param {Api.Terms} terms */
function validity({ validFrom, validUntil }) {
  const from = validFrom && onShopClock(validFrom, '00:00');
  const until = validUntil && onShopClock(validUntil, '23:59:59');
  if (from && until) return t(`有效期 ${from} 至 ${until}`, `Valid from ${from} through ${until}`);
  if (until) return t(`有效期至 ${until}`, `Valid through ${until}`);
  return from ? t(`${from} 起可用`, `Valid from ${from}`) : '';
}

/** Names the shop's zone for a reader whose device is in another. */
function zoneNote() {
  const zone = site.value?.timeZone;
  return zone && zone !== Intl.DateTimeFormat().resolvedOptions().timeZone ? t(`（${zone} 时区）`, ` (${zone} time)`) : '';
}

/**
 * @param {number[]} ids
 * @param {Api.NamedShop[]} [shops] left out until the names are known
 */
function shopList(ids, shops) {
  const summary = t(`${ids.length} 家店铺通用`, `Good at ${ids.length} shops`);
  const names = shops?.map(({ name }) => name).join(t('、', ', '));
  if (!names) return summary;
  return ids.length > shopsNamed
    ? html`<details><summary>${summary}</summary>${names}</details>`
    : `${summary}${t('：', ': ')}${names}`;
}

/**
 * Says when and where a voucher can be used, or nothing if it has no such terms.
 * @param {object} props
 * @param {Api.Terms & {shops?: Api.NamedShop[]}} props.terms a voucher or an order
 * @param {number} [props.voucherId] to look up the names of its shops, if `terms` lacks them
 */
export function TermsOfUse({ terms, voucherId }) {
  const { validUntil, validDays = [], shopIds = [] } = terms;
  const lacksNames = shopIds.length > 0 && !terms.shops && !!voucherId;
  const looked = useLoad(
    async () => (lacksNames ? (await get(`/voucher/${voucherId}`)).shops : undefined), [lacksNames && voucherId, shopIds],
  );
  const [period, days] = [validity(terms), validDays.map(dayName).join(t('、', ', '))];
  /** @type {[import('./icons.js').IconName, View][]} */
  const lines = [
    ['clock', period && period + zoneNote()],
    ['clock', days && t(`仅限${days}使用`, `Only on ${days}`) + (period ? '' : zoneNote())],
    ['shop', shopIds.length > 0 && shopList(shopIds, terms.shops ?? looked.data)],
    ['shield', validUntil && (terms.refundExpired
      ? t('过期未用自动退款', 'Refunded if it expires unused')
      : t('过期未用不自动退款', 'No automatic refund if it expires unused'))],
  ];
  const shown = lines.filter(([, text]) => text);
  return shown.length > 0 && html`<ul class="rules terms" aria-label=${t('使用条件', 'When and where')}>
    ${shown.map(([name, text]) => html`<li>${icon(name)}<div>${text}</div></li>`)}
  </ul>`;
}
