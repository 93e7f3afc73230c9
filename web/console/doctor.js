import { get } from '../shared/api.js';
import { Action, badge, Heading } from '../shared/controls.js';
import { html } from '../shared/html.js';
import { t } from '../shared/language.js';
import { useLoad, whenLoaded } from '../shared/load.js';
import { Note } from '../shared/states.js';
import { table } from '../shared/table.js';

const worstFirst = ['fail', 'warn', 'ok'];

/** @returns {Promise<Api.Finding[]>} */
const examine = () => get('/admin/doctor');

export function DoctorPage() {
  const findings = useLoad(examine, []);
  const levels = {
    ok: badge(t('正常', 'Fine'), 'good'), warn: badge(t('注意', 'Warning'), 'warn'), fail: badge(t('故障', 'Failing'), 'bad'),
  };
  return html`<div class="stack">
    <${Heading} title=${t('系统体检', 'Doctor')} hint=${t('与 snapup doctor 的检查相同。', 'The same checks as snapup doctor.')}>
      <${Action} run=${() => examine().then(findings.set)}>${t('重新检查', 'Check again')}<//>
    <//>
    ${whenLoaded(findings, (all) => html`
      ${all.every(({ level }) => level === 'ok') && html`<${Note} tone="good">${t('一切正常。', 'All is well.')}<//>`}
      ${table(all.toSorted((a, b) => worstFirst.indexOf(a.level) - worstFirst.indexOf(b.level)), [
        [t('检查项', 'Check'), (finding) => html`<b>${finding.check}</b>`],
        [t('结果', 'Result'), (finding) => levels[finding.level]],
        [t('详情', 'Finding'), (finding) => html`<div class="detail">
          ${finding.detail}${finding.fix && html`<small class="muted">${t('建议：', 'To fix: ')}${finding.fix}</small>`}
        </div>`],
      ])}`)}
  </div>`;
}
