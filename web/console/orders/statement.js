import { call, get, withQuery } from '../../shared/api.js';
import { Heading } from '../../shared/controls.js';
import { Field, Form } from '../../shared/form.js';
import { html, useState } from '../../shared/html.js';
import { t } from '../../shared/language.js';
import { useLoad, whenLoaded } from '../../shared/load.js';
import { go } from '../../shared/router.js';
import { me } from '../../shared/session.js';
import { chosenShop, ShopField } from '../../shared/shop-field.js';
import { Empty, Note } from '../../shared/states.js';
import { DownloadButton } from './export.js';
import { lineTable, totalTables } from './statement-tables.js';

/** The server gives up on a statement after a minute. */
const statementTimeoutMs = 75_000;

/** @param {PageProps} props */
export function StatementPage({ query }) {
  const ownShops = me.use()?.shopIds ?? [];
  const { from, to, current, shopId = ownShops.length === 1 ? String(ownShops[0]) : '' } = Object.fromEntries(query);
  const [showings, setShowings] = useState(0);
  const shops = useLoad(
    /** @returns {Promise<Api.Shop[]>} */ async () => (shopId ? [await get(`/shop/${shopId}`)] : []), [shopId],
  );
  const statement = useLoad(
    /** @returns {Promise<Api.Statement | undefined>} */
    async () => (shopId
      ? call('GET /admin/statement', { query: { shopId, from, to, current }, timeoutMs: statementTimeoutMs })
      : undefined),
    [shopId, from, to, current, showings],
  );
  /** @param {Values} values */
  function show(values) {
    go(withQuery('/statement', { shopId: chosenShop(values.shopIds), from: values.from, to: values.to }));
    setShowings(showings + 1);
  }
  return html`<div class="stack">
    <${Heading} title=${t('对账单', 'Statement')}
      hint=${t('收入按核销日期计入核销的店铺。', 'Income counts on the day of redeeming, for the shop that redeemed.')} />
    ${(shops.ready || shops.error) && html`<div class="card">
      <${Form} key=${[shopId, from, to].join()} tone="dark" submit=${show} label=${t('查看', 'Show')}>
        <${ShopField} label=${t('店铺', 'Shop')} route="/admin/shops" initial=${shops.data} />
        <div class="pair">
          <${Field} label=${t('起始日期', 'First day')} name="from" type="date" initial=${from}
            hint=${t('留空为当月 1 日', 'If empty, the first of the month')} />
          <${Field} label=${t('截止日期', 'Last day')} name="to" type="date" initial=${to}
            hint=${t('留空为今天', 'If empty, today')} />
        </div>
      <//>
    </div>`}
    ${shopId && whenLoaded(statement, (shown) => shown && statementView(shown, Number(current) || 1))}
  </div>`;
}

/**
 * @param {Api.Statement} statement
 * @param {number} page of its lines
 */
function statementView(statement, page) {
  const { shopId, from, to, timeZone } = statement;
  return html`
    <div class="row apart">
      <h2>${statement.shopName} · <span class="number">${from} – ${to}</span></h2>
      <${DownloadButton} path="/admin/statement/export" query=${{ shopId, from, to }}
        fileName=${`statement-shop-${shopId}-${from}-to-${to}.csv`} />
    </div>
    ${!statement.isOver && html`<${Note}>${t('这段时间尚未结束，之后可能还有新的明细。', 'This period is not over, so more lines may follow.')}<//>`}
    ${statement.lineCount
      ? html`${totalTables(statement)}${lineTable(statement, page)}`
      : html`<${Empty} icon="book" title=${t('这段时间没有核销或退款', 'Nothing was redeemed or refunded in this period')} />`}
    <small class="muted">${t(`日期和时间按 ${timeZone} 时区。`, `Days and times are those of ${timeZone}.`)}</small>`;
}
