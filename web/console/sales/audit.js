import { get } from '../../shared/api.js';
import { serverNow } from '../../shared/clock.js';
import { Action } from '../../shared/controls.js';
import { dateTime } from '../../shared/format.js';
import { html } from '../../shared/html.js';
import { t } from '../../shared/language.js';
import { useLoad, whenLoaded } from '../../shared/load.js';
import { Note } from '../../shared/states.js';

const ordersShown = 20;

/**
 * Shows a sale's audit. It is not refreshed by a timer, because an audit reads every order of the sale.
 * @param {{id: string}} props
 */
export function Audit({ id }) {
  /** @returns {Promise<Api.Audit & {at: string}>} */
  const check = async () => ({
    ...(await get(`/voucher/seckill/${id}/audit`)), at: new Date(serverNow()).toISOString(),
  });
  const audit = useLoad(check, [id]);
  return html`<section class="card stack tight">
    <div class="row apart">
      <h3>${t('对账', 'Audit')} <small class="muted">${dateTime(audit.data?.at, { seconds: true })}</small></h3>
      <${Action} class="button small" run=${() => check().then(audit.set)}>${t('重新对账', 'Audit again')}<//>
    </div>
    ${whenLoaded(audit, ({ ok, problems = [] }) => (ok
      ? html`<${Note} tone="good">
        ${t('账目一致：Redis、订单流和 MySQL 中每一份都对得上。', 'Every unit is accounted for across Redis, the stream and MySQL.')}
      <//>`
      : problems.map(({ kind, detail, orderIds = [] }) => html`<${Note} tone="bad">
        <b>${kind}</b> ${detail}
        <p class="mono">${orderIds.slice(0, ordersShown).join(' ')}${orderIds.length > ordersShown && ' …'}</p>
      <//>`)))}
  </section>`;
}
