import { call } from '../../shared/api.js';
import { Action } from '../../shared/controls.js';
import { saveFile } from '../../shared/download.js';
import { html } from '../../shared/html.js';
import { icon } from '../../shared/icons.js';
import { t } from '../../shared/language.js';

const downloadTimeoutMs = 10 * 60_000;

/** @param {{path: string, query: import('../../shared/api.js').Query, fileName: string}} props */
export function DownloadButton({ path, query, fileName }) {
  const download = async () =>
    saveFile(await call(`GET ${path}`, { query, raw: true, timeoutMs: downloadTimeoutMs }), fileName);
  return html`<${Action} run=${download}>${icon('download')}${t('导出 CSV', 'Export CSV')}<//>`;
}

/**
 * Downloads the orders that a search finds.
 * @param {{query: Record<string, string>}} props
 */
export function ExportButton({ query }) {
  const { shopId, voucherId, state, id } = query;
  const name = ['orders', shopId && `shop-${shopId}`, voucherId && `voucher-${voucherId}`, state, id].filter(Boolean);
  return html`<${DownloadButton} path="/admin/orders/export" query=${query} fileName="${name.join('-')}.csv" />`;
}
