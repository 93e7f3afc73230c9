import { html } from './html.js';
import { Store } from './store.js';

const shownMs = 4000;
const shown = new Store(/** @type {{text: string, tone: string} | null} */ (null));

/**
 * @param {string} text
 * @param {'good' | 'bad'} [tone]
 */
export function toast(text, tone = 'good') {
  const mine = { text, tone };
  shown.set(mine);
  setTimeout(() => shown.value === mine && shown.set(null), shownMs);
}

export function Toast() {
  const current = shown.use();
  return html`<div class="toasts" aria-live="polite">
    ${current && html`<p class="toast ${current.tone}">${current.text}</p>`}
  </div>`;
}
