import { withQuery } from '../../shared/api.js';
import { badge } from '../../shared/controls.js';
import { count, yuan } from '../../shared/format.js';
import { html } from '../../shared/html.js';
import { t } from '../../shared/language.js';
import { table } from '../../shared/table.js';
import { reasonText } from '../../shared/words.js';
import { tiles } from '../parts.js';
import { actorText, channelText, lineKinds } from './words.js';

const linesPerPage = 100;

/** @param {number} fen */
const money = (fen) => html`<span class="number">${fen < 0 ? `−${yuan(-fen)}` : yuan(fen)}</span>`;

/** @param {number} lines */
const lineCountText = (lines) => t(`${count(lines)} 笔`, lines === 1 ? '1 line' : `${count(lines)} lines`);

/**
 * A statement's totals: in all, by channel and by day.
 * @param {Api.Statement} statement
 */
export function totalTables({ shopId, totals, channels, days }) {
  const names = lineKinds();
  const kinds = /** @type {Api.LineKind[]} */ (Object.keys(names)).filter((kind) => totals[kind].count);
  /** @type {[string, (row: Api.StatementTotals) => View][]} */
  const columns = [[t('收入', 'Income'), (row) => html`<b>${money(row.income)}</b>`]];
  for (const kind of kinds) {
    columns.push([names[kind][0], (row) =>
      html`${money(row[kind].amount)} <small class="muted">${lineCountText(row[kind].count)}</small>`]);
  }
  /** @param {string} date */
  const dayLink = (date) =>
    html`<a class="link number" href="#${withQuery('/statement', { shopId, from: date, to: date })}">${date}</a>`;
  return html`
    ${tiles(columns.map(([heading, cell]) => [heading, cell(totals)]))}
    <small class="muted">${t(
      '收入 = 核销 − 撤销核销 − 核销后退款，未扣除支付平台的手续费。未使用的券从未计入收入，其退款不影响收入。',
      'Income is what was redeemed, less what was undone or taken back after use, and before the providers’ fees. '
        + 'An unused voucher was never income, so its refund takes none away.',
    )}</small>
    <h3>${t('按渠道', 'By channel')}</h3>
    ${table(channels, [[t('渠道', 'Channel'), (row) => channelText(row.channel)], ...columns])}
    <h3>${t('按日', 'By day')}</h3>
    ${table(days, [[t('日期', 'Date'), (row) => dayLink(row.date)], ...columns])}`;
}

/**
 * One page of a statement's lines, with links to its neighbours.
 * @param {Api.Statement} statement
 * @param {number} page from 1
 */
export function lineTable({ shopId, from, to, lines, lineCount }, page) {
  const pages = Math.ceil(lineCount / linesPerPage);
  /** @param {number} current @param {string} text */
  const pageLink = (current, text) =>
    html`<a class="button small" href="#${withQuery('/statement', { shopId, from, to, current })}">${text}</a>`;
  return html`
    <h3>${t(`明细（${count(lineCount)} 笔）`, `Lines (${count(lineCount)})`)}</h3>
    ${table(lines, [
      // The server writes each time in the deployment's zone, which the days go by too.
      [t('时间', 'Time'), (line) => html`<span class="number">${line.date} ${line.time.slice(11, 19)}</span>`],
      [t('类型', 'Kind'), (line) => html`${badge(...lineKinds()[line.kind])}<small class="muted">${
        [line.cashier, actorText(line.refundBy), reasonText(line.refundReason)].filter(Boolean).join(' · ')
      }</small>`],
      [t('订单', 'Order'), (line) => html`<b>${line.title}</b><small class="muted mono number">${line.orderId}</small>`],
      [t('渠道', 'Channel'), (line) => html`${channelText(line.channel)} ${line.disputed && badge(t('争议中', 'Disputed'), 'bad')}
        <small class="muted mono">${line.transactionId}</small>`],
      [t('金额', 'Amount'), (line) => money(line.amount)],
      [t('收入', 'Income'), (line) => money(line.income)],
    ])}
    ${(pages > 1 || page > 1) && html`<div class="row">
      ${page > 1 && pageLink(Math.min(page - 1, pages), t('上一页', 'Previous'))}
      <span class="muted">${t(`第 ${page} 页，共 ${pages} 页`, `Page ${page} of ${pages}`)}</span>
      ${page < pages && pageLink(page + 1, t('下一页', 'Next'))}
    </div>`}`;
}
