import { call } from '../../shared/api.js';
import { Action } from '../../shared/controls.js';
import { html } from '../../shared/html.js';
import { icon } from '../../shared/icons.js';
import { t } from '../../shared/language.js';

const exportTimeoutMs = 10 * 60_000;
const downloadStartMs = 60_000;

/** @param {{query: {voucherId: string} | {shopId: string}}} props */
export function ExportButton({ query }) {
  async function download() {
    const file = await call('GET /admin/orders/export', { query, raw: true, timeoutMs: exportTimeoutMs });
    const href = URL.createObjectURL(file);
    const subject = 'voucherId' in query ? `voucher-${query.voucherId}` : `shop-${query.shopId}`;
    Object.assign(document.createElement('a'), { href, download: `orders-${subject}.csv` }).click();
    setTimeout(() => URL.revokeObjectURL(href), downloadStartMs);
  }
  return html`<${Action} run=${download}>${icon('download')}${t('导出 CSV', 'Export CSV')}<//>`;
}
