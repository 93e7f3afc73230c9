import { get } from '../../shared/api.js';
import { serverNow } from '../../shared/clock.js';
import { Heading } from '../../shared/controls.js';
import { count, dateTime, duration, yuan } from '../../shared/format.js';
import { html, useState } from '../../shared/html.js';
import { t } from '../../shared/language.js';
import { useLoad, whenLoaded } from '../../shared/load.js';
import { site } from '../../shared/session.js';
import { ShareSale } from '../../shared/share.js';
import { awaitsDraw, phaseOf } from '../../shared/words.js';
import { Chart, colours } from '../chart.js';
import { DrawPanel } from '../fairness/draw.js';
import { GroupsPanel } from '../fairness/groups.js';
import { RulesPanel } from '../fairness/rules.js';
import { ExportButton } from '../orders/export.js';
import { staleWarning } from '../parts.js';
import { Audit } from './audit.js';
import { breakdown } from './breakdown.js';
import { CrowdOutcome } from './crowd.js';
import { formLinks, saleControls } from './edits.js';
import { statusBadge } from './list.js';

/** @param {PageProps} props */
export function SalePage({ id }) {
  const sale = useLoad(/** @returns {Promise<Api.Sale>} */ () => get(`/voucher/${id}`), [id], () => 2000);
  const stock = useLoad(
    /** @returns {Promise<Api.Stock>} */ () => get(`/voucher/seckill/${id}/stock`), [id], () => 2000,
  );
  const live = useLoad(
    /** @returns {Promise<{points: Api.LivePoint[]}>} */ () => get(`/admin/sales/${id}/live`), [id], () => 1000,
  );
  const [seconds, setSeconds] = useState(30);
  function changed() {
    sale.reload();
    stock.reload();
  }
  return whenLoaded(sale, (found) => html`<div class="stack">
    <${Heading} title=${found.title} back="/sales" hint=${html`${statusBadge(found)}
      ${` ${found.shopName} · ${yuan(found.payValue)} · ${dateTime(found.beginTime)} – ${dateTime(found.endTime)}`}`} />
    <div class="row">
      ${found.status === 1 && saleControls(found, changed)}
      ${formLinks(found)}
      <a class="button" href="#/orders?voucherId=${id}">${t('订单', 'Orders')}</a>
      <${ExportButton} query=${{ voucherId: id }} />
    </div>
    ${staleWarning(sale, stock, live)}
    ${site.value?.dev && html`<${CrowdOutcome} saleId=${found.id} />`}
    ${found.draw && html`<${DrawPanel} sale=${found} />`}
    <section class="card stack">${whenLoaded(stock, (units) => breakdown(units, awaitsDraw(found)))}</section>
    <div class="tabs" role="group" aria-label=${t('图表的时间范围', 'Span of the charts')}>
      ${[30, 120].map((span) => html`<button aria-pressed=${span === seconds} onClick=${() => setSeconds(span)}>
        ${duration(span * 1000)}
      </button>`)}
    </div>
    ${whenLoaded(live, ({ points }) => charts(points.slice(-seconds)))}
    <div class="panels top">
      <${RulesPanel} sale=${found} onChange=${changed} />
      <${ShareSale} saleId=${found.id} />
    </div>
    <${GroupsPanel} saleId=${found.id} />
    <${Audit} key=${phaseOf(found, serverNow())} id=${id} />
  </div>`);
}

/** @param {Api.LivePoint[]} points */
function charts(points) {
  const times = points.map(({ time }) => time);
  /** @type {[Api.Outcome, string, string][]} */
  const outcomes = [
    ['won', t('抢到', 'Won'), colours.good],
    ['sold_out', t('售罄', 'Sold out'), colours.hot],
    ['already_bought', t('重复', 'Repeat'), colours.blue],
    ['busy', t('繁忙', 'Busy'), colours.gold],
    ['other', t('其他', 'Other'), colours.grey],
  ];
  const requests = points.map((point) => Object.values(point.outcomes).reduce((sum, value) => sum + value, 0));
  const [stock, backlog, delay] =
    /** @type {const} */ (['stock', 'backlog', 'delayMs']).map((key) => points.map((point) => point[key]));
  /** @param {(number | undefined)[]} values */
  const most = (values) => Math.max(0, ...values.map((value) => value ?? 0));
  const peak = t('峰值', 'Peak');
  return html`<div class="panels live">
    <${Chart} title=${t('每秒请求（所有实例）', 'Requests a second, all instances')} times=${times}
      figure="${peak} ${count(most(requests))}"
      series=${outcomes.map(([outcome, label, colour]) => ({
        label, colour, values: points.map((point) => point.outcomes[outcome]),
      }))} />
    <${Chart} title=${t('库存', 'Stock')} times=${times}
      series=${[{ label: t('剩余份数', 'Units left'), colour: colours.hot, values: stock }]} />
    <${Chart} title=${t('积压', 'Backlog')} times=${times} figure="${peak} ${count(most(backlog))}"
      series=${[{ label: t('待写入的订单', 'Orders not yet stored'), colour: colours.violet, values: backlog }]} />
    <${Chart} title=${t('写入延迟', 'Storing delay')} times=${times} figure="${peak} ${duration(most(delay))}"
      series=${[{ label: t('毫秒', 'Milliseconds'), colour: colours.blue, values: delay }]} />
  </div>`;
}
