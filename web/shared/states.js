import { codeOf, messageOf } from './api.js';
import { html } from './html.js';
import { icon } from './icons.js';
import { t } from './language.js';

/** @param {{small?: boolean}} props */
export const Loading = ({ small }) =>
  html`<div class=${small ? 'more' : 'state'} role="status" aria-label=${t('加载中', 'Loading')}>
    <span class="spinner"></span>
  </div>`;

/** @param {{icon: import('./icons.js').IconName, title: string, hint?: string, children?: View}} props */
export const Empty = (props) => html`<div class="state">
  <span class="state-icon">${icon(props.icon)}</span>
  <strong>${props.title}</strong>
  ${props.hint && html`<p class="muted">${props.hint}</p>`}
  ${props.children}
</div>`;

/** @param {{error: unknown, retry: () => void}} props */
export function Failure({ error, retry }) {
  const final = ['not_found', 'forbidden', 'invalid'].includes(codeOf(error));
  return html`<div role="alert"><${Empty} icon="alert" title=${messageOf(error)}>
    ${!final && html`<button class="button" onClick=${retry}>${t('重试', 'Try again')}</button>`}
  <//></div>`;
}

/** @param {{tone?: 'good' | 'warn' | 'bad', children: View}} props */
export const Note = ({ tone, children }) =>
  html`<div class="note ${tone ?? ''}" role=${tone === 'bad' ? 'alert' : 'status'}>
    ${icon(tone === 'good' ? 'check' : 'alert')}<div>${children}</div>
  </div>`;
