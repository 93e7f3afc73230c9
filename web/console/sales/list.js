import { withQuery } from '../../shared/api.js';
import { serverNow } from '../../shared/clock.js';
import { badge, Heading, tabLinks } from '../../shared/controls.js';
import { dateTime, yuan } from '../../shared/format.js';
import { html, useState } from '../../shared/html.js';
import { icon } from '../../shared/icons.js';
import { t } from '../../shared/language.js';
import { endless, numbered } from '../../shared/list.js';
import { stockMeter, stockText } from '../../shared/sale.js';
import { Empty } from '../../shared/states.js';
import { table } from '../../shared/table.js';
import { hasExpired } from '../../shared/terms.js';
import { phaseBadge, phaseOf } from '../../shared/words.js';
import { askToWithdraw, draftControls, formLinks } from './edits.js';

/** @param {PageProps} props */
export function VouchersPage({ query }) {
  const [type, shop] = [query.get('type') ?? '1', query.get('shop')];
  const [changes, setChanges] = useState(0);
  return html`<div class="stack">
    <${Heading} title=${t('秒杀与券', 'Sales and vouchers')} back=${shop && '/shops'}>
      <a class="button primary" href="#${withQuery('/sales/new', { type, shop })}">
        ${icon('plus')}${type === '1' ? t('新建秒杀', 'New sale') : t('新建普通券', 'New voucher')}
      </a>
    <//>
    ${tabLinks({
      label: t('类型', 'Kind'), current: type, href: (value) => withQuery('/sales', { type: value, shop }),
      tabs: [['1', t('秒杀', 'Flash sales')], ['0', t('普通券', 'Ordinary vouchers')]],
    })}
    ${endless({
      deps: [type, shop, changes],
      source: numbered('/admin/vouchers', { type, shopId: shop }),
      render: (vouchers) => (type === '1' ? voucherTable : ordinaryTable)(vouchers, () => setChanges(changes + 1)),
      empty: html`<${Empty} icon="ticket" title=${t('这里还是空的', 'Nothing here yet')} />`,
    })}
  </div>`;
}

/** @param {Api.Sale} voucher */
export function statusBadge(voucher) {
  if (voucher.draft) return voucher.status === 4 ? badge(t('草稿', 'Draft'), 'info') : badge(t('已丢弃', 'Discarded'));
  if (voucher.status !== 1 || hasExpired(voucher)) {
    return badge(voucher.status === 2 ? t('已下架', 'Withdrawn') : t('已过期', 'Expired'));
  }
  if (voucher.type !== 1) return badge(t('在售', 'On sale'), 'good');
  // A paused draw still takes entries and is drawn, so both are shown.
  const isPausedDraw = voucher.paused && ['entering', 'drawing'].includes(phaseOf(voucher, serverNow()));
  return html`${phaseBadge(voucher, serverNow())} ${isPausedDraw && badge(t('已暂停', 'Paused'), 'warn')}`;
}

/** @param {Api.Voucher} voucher */
const named = (voucher) => html`<b>${voucher.title}</b><small class="muted">${voucher.shopName}</small>`;

/** @param {Api.Voucher} voucher */
const price = (voucher) => html`<span class="number">
  ${yuan(voucher.payValue)} <s class="muted">${yuan(voucher.actualValue)}</s>
</span>`;

/**
 * @param {Api.Sale[]} sales
 * @param {() => void} [onChange] without it, a draft has no buttons that change it
 */
export const voucherTable = (sales, onChange) => table(sales, [
  [t('秒杀', 'Sale'), (sale) => html`<a class="subject" href="#/sales/${sale.id}${sale.draft ? '/edit' : ''}">
    ${named(sale)}
  </a>`],
  [t('状态', 'State'), statusBadge],
  [t('价格', 'Price'), price],
  [t('库存', 'Units'), (sale) => html`
    <span class="number">${stockText(sale)}</span>${stockMeter(sale)}
  `],
  [
    t('时间', 'When'),
    (sale) => html`<small class="number">${dateTime(sale.beginTime)} – ${dateTime(sale.endTime)}</small>`,
  ],
  ['', (sale) => html`<div class="row">
    ${sale.draft
      ? html`${formLinks(sale, 'small')}${onChange && draftControls(sale, onChange)}`
      : html`<a class="button small" href="#/sales/${sale.id}">${icon('pulse')}${t('实时', 'Watch')}</a>`}
  </div>`],
]);

/**
 * @param {Api.Sale[]} vouchers
 * @param {() => void} onChange
 */
const ordinaryTable = (vouchers, onChange) => table(vouchers, [
  [t('优惠券', 'Voucher'), named],
  [t('状态', 'State'), statusBadge],
  [t('价格', 'Price'), price],
  ['', (voucher) => html`<div class="row">
    ${!voucher.draft && html`<a class="button small" href="#/orders?voucherId=${voucher.id}">${t('订单', 'Orders')}</a>`}
    ${formLinks(voucher, 'small')}
    ${draftControls(voucher, onChange)}
    ${voucher.status === 1 && html`<button class="button small" onClick=${() => askToWithdraw(voucher, onChange)}>
      ${t('下架', 'Withdraw')}
    </button>`}
  </div>`],
]);
