import { messageOf } from './api.js';
import { html, useState } from './html.js';
import { icon } from './icons.js';
import { switchLanguage, t } from './language.js';
import { toast } from './toast.js';

/**
 * A button that runs an action, ignores clicks until that has finished, and shows the refusal if there is one.
 * It keeps the keyboard focus meanwhile.
 * @param {{run: () => unknown, class?: string, children: View}} props
 */
export function Action({ run, children, ...attributes }) {
  const [working, setWorking] = useState(false);
  async function click() {
    if (working) return;
    setWorking(true);
    try {
      await run();
    } catch (error) {
      toast(messageOf(error), 'bad');
    }
    setWorking(false);
  }
  return html`<button type="button" class="button" ...${attributes} aria-busy=${working} onClick=${click}>
    ${children}
  </button>`;
}

/**
 * Links that show one view out of several.
 * @param {{
 *   label: string, current: string, tabs: [value: string, text: string][], href: (value: string) => string,
 * }} props
 */
export const tabLinks = ({ label, current, tabs, href }) => html`<nav class="tabs" aria-label=${label}>
  ${tabs.map(([value, text]) => html`<a href="#${href(value)}" aria-current=${value === current}>${text}</a>`)}
</nav>`;

/**
 * @param {string} text
 * @param {string} [tone] good, warn, bad, hot or info
 */
export const badge = (text, tone = '') => html`<span class="badge ${tone}">${text}</span>`;

/**
 * Pairs of term and value. Those without a value are left out.
 * @param {[string, View][]} pairs
 */
export const facts = (pairs) => html`<dl class="facts">
  ${pairs.filter(([, value]) => value).map(([term, value]) => html`<div><dt>${term}</dt><dd>${value}</dd></div>`)}
</dl>`;

/** @param {{title: string, hint?: View, back?: string, children?: View}} props */
export function Heading({ title, hint, back, children }) {
  document.title = `${title} · Snapup`;
  return html`<header class="heading">
    ${back && html`<a class="button round" href="#${back}" aria-label=${t('返回', 'Back')}>${icon('back')}</a>`}
    <div class="grow"><h1>${title}</h1>${hint && html`<div class="muted">${hint}</div>`}</div>
    ${children && html`<div class="row">${children}</div>`}
  </header>`;
}

/** @param {{suffix?: string}} props */
export const Brand = ({ suffix }) => html`<a class="brand" href="#/">
  <img src=${new URL('logo.svg', import.meta.url).href} alt="" />Snapup${suffix && html`<small>${suffix}</small>`}
</a>`;

export const LanguageSwitch = () =>
  html`<button class="button quiet language" lang=${t('en', 'zh-CN')} onClick=${switchLanguage}>
    ${icon('globe')}${t('English', '中文')}
  </button>`;
