import { render } from '../vendor/preact.js';
import { token } from './api.js';
import { Dialog } from './dialog.js';
import { html } from './html.js';
import { language, t } from './language.js';
import { useLoad, whenLoaded } from './load.js';
import { loadMe, loadSite } from './session.js';
import { Toast } from './toast.js';

/**
 * Renders a page's layout, and renders it from scratch whenever the language changes.
 * @param {() => View} Layout
 */
export function mount(Layout) {
  function App() {
    document.documentElement.lang = language.use();
    return html`
      <button class="button skip" onClick=${() => document.querySelector('main')?.focus()}>
        ${t('跳到正文', 'Skip to the content')}
      </button>
      <${Layout} key=${language.value} />
      <${Dialog} />
      <${Toast} />`;
  }
  render(html`<${App} />`, /** @type {HTMLElement} */ (document.getElementById('app')));
}

/**
 * Renders its content once `site` and `me` are known, and from scratch after each login and logout.
 * @param {{content: () => View}} props
 */
export function WithSession({ content: Content }) {
  const session = useLoad(() => Promise.all([loadSite(), loadMe()]), [token.use()]);
  return whenLoaded(session, () => html`<${Content} />`);
}
