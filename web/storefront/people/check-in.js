import { get, send } from '../../shared/api.js';
import { Action } from '../../shared/controls.js';
import { html } from '../../shared/html.js';
import { t } from '../../shared/language.js';
import { useLoad, whenLoaded } from '../../shared/load.js';
import { site } from '../../shared/session.js';

export function CheckIn() {
  const record = useLoad(
    /** @returns {Promise<[number[], number]>} */
    () => Promise.all([get('/user/sign/days'), get('/user/sign/count')]),
    [],
  );
  // A check-in belongs to a day in the server's zone, so the date is taken from the server's time as it is written.
  const [year, month, today] = (site.value?.now ?? '').slice(0, 10).split('-').map(Number);
  const days = Array.from({ length: new Date(year, month, 0).getDate() }, (_, i) => i + 1);
  return html`<section class="card stack">${whenLoaded(record, ([signed, streak]) => html`
    <div class="line">
      <div class="grow">
        <h2>${t('每日签到', 'Daily check-in')}</h2>
        <small class="muted">
          ${t(`已连续 ${streak} 天，本月共 ${signed.length} 天`, `${streak} in a row, ${signed.length} this month`)}
        </small>
      </div>
      <${Action} class="button primary" disabled=${streak > 0} run=${() => send('POST /user/sign').then(record.reload)}>
        ${streak > 0 ? t('今日已签', 'Checked in') : t('签到', 'Check in')}
      <//>
    </div>
    <ol class="days" aria-hidden="true">
      ${days.map((day) => html`<li class="${signed.includes(day) ? 'signed' : ''} ${day === today ? 'today' : ''}">
        ${day}
      </li>`)}
    </ol>`)}
  </section>`;
}
