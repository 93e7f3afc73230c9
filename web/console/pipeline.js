import { get, send } from '../shared/api.js';
import { Action, badge, Heading } from '../shared/controls.js';
import { ask } from '../shared/dialog.js';
import { count, dateTime, duration } from '../shared/format.js';
import { html, useState } from '../shared/html.js';
import { t } from '../shared/language.js';
import { useLoad, whenLoaded } from '../shared/load.js';
import { Empty, Note } from '../shared/states.js';
import { table } from '../shared/table.js';
import { staleWarning, tiles } from './parts.js';

/** @param {Api.Replay} result */
const summary = ({ found, stored, duplicate, refused, remaining }) => t(
  `找到 ${found} 条：写入 ${stored}，已存在 ${duplicate}，被拒 ${refused}，剩余 ${remaining}。`,
  `Found ${found}: ${stored} stored, ${duplicate} there already, ${refused} refused, ${remaining} remaining.`,
);

export function PipelinePage() {
  const pipeline = useLoad(/** @returns {Promise<Api.Pipeline>} */ () => get('/admin/pipeline'), [], () => 2000);
  const [replayed, setReplayed] = useState(/** @type {Api.Replay | null} */ (null));

  /**
   * @param {'pending' | 'dead'} what
   * @param {string} label
   * @param {number} entries
   */
  function replayButton(what, label, entries) {
    async function preview() {
      const { found } = await send('POST /admin/pipeline/replay', { what, dryRun: true });
      ask({
        title: label, label: t('重放', 'Replay'),
        text: t(`试运行找到 ${count(found)} 条。重放会把它们写入 MySQL，同一订单不会写两次。`,
          `A dry run found ${count(found)}. Replaying stores them in MySQL, and never stores an order twice.`),
        submit: () => send('POST /admin/pipeline/replay', { what }).then(setReplayed).then(pipeline.reload),
      });
    }
    return html`<${Action} run=${preview} disabled=${entries === 0}>${label}<//>`;
  }

  return html`<div class="stack">
    <${Heading} title=${t('订单管道', 'Pipeline')}
      hint=${t('订单从 Redis 到 MySQL 的路上。', 'Orders on their way from Redis to MySQL.')} />
    ${staleWarning(pipeline)}
    ${replayed && html`<${Note} tone=${replayed.remaining ? 'warn' : 'good'}>${summary(replayed)}<//>`}
    ${whenLoaded(pipeline, ({ streams, deadCount, dead = [] }) => {
      const [backlog, pending] = /** @type {const} */ (['backlog', 'pending']).map(
        (key) => streams.reduce((sum, stream) => sum + stream[key], 0),
      );
      return html`
        ${tiles([
          [t('积压', 'Backlog'), count(backlog)],
          [t('已领取未确认', 'Pending'), count(pending)],
          [t('最久等待', 'Oldest wait'), duration(Math.max(0, ...streams.map(({ oldestAgeMs }) => oldestAgeMs)))],
          [t('死信', 'Dead letters'), html`<span class=${deadCount ? 'bad-text' : ''}>${count(deadCount)}</span>`],
        ])}
        <div class="row apart">
          <h2>${t('写入进程', 'Workers')}</h2>${replayButton('pending', t('重放未确认条目', 'Replay pending entries'), pending)}
        </div>
        ${workers(streams)}
        <div class="row apart">
          <h2>${t('死信', 'Dead letters')}</h2>${replayButton('dead', t('重放死信', 'Replay dead letters'), deadCount)}
        </div>
        ${dead.length
          ? deadLetters(dead)
          : html`<div class="card"><${Empty} icon="check" title=${t('没有死信', 'No dead letters')} /></div>`}
        ${deadCount > dead.length && html`<small class="muted">
          ${t(`仅显示其中 ${dead.length} 条。`, `Only ${dead.length} are shown.`)}
        </small>`}`;
    })}
  </div>`;
}

/** @param {Api.Stream[]} streams */
function workers(streams) {
  const rows = streams.flatMap(
    (stream) => (stream.workers ?? []).map((worker) => ({ ...worker, stream: stream.name })),
  );
  if (rows.length === 0) {
    return html`<${Note} tone="warn">${t('没有写入进程。请启动 order-worker。', 'No worker is reading. Start order-worker.')}<//>`;
  }
  return table(rows, [
    [t('进程', 'Worker'), (worker) => html`<span class="mono">${worker.name}</span>`],
    [
      t('状态', 'State'),
      (worker) => (worker.live ? badge(t('工作中', 'Working'), 'good') : badge(t('无响应', 'Silent'), 'bad')),
    ],
    [t('订单流', 'Stream'), (worker) => html`<span class="mono">${worker.stream}</span>`],
    [t('未确认', 'Pending'), (worker) => count(worker.pending)],
    [t('空闲', 'Idle for'), (worker) => duration(worker.idleMs)],
  ]);
}

/** @param {Api.DeadLetter[]} letters */
const deadLetters = (letters) => table(letters, [
  [t('原因', 'Reason'), (letter) => html`<b>${letter.reason}</b><small class="muted mono">${letter.entryId}</small>`],
  [t('订单号', 'Order'), (letter) => html`<span class="mono">${letter.orderId}</span>`],
  [t('用户', 'User'), (letter) => letter.userId],
  [t('券编号', 'Voucher'), (letter) => letter.voucherId],
  [t('时间', 'When'), (letter) => dateTime(letter.time, { seconds: true })],
]);
