import { Store } from './store.js';

const storageKey = 'snapup.language';

const preferred = localStorage.getItem(storageKey) ?? navigator.language;

export const language = new Store(preferred.startsWith('zh') ? 'zh-CN' : 'en');

export function switchLanguage() {
  const other = t('en', 'zh-CN');
  localStorage.setItem(storageKey, other);
  language.set(other);
}

/**
 * Returns the text in the reader's language. Both versions are written in one call, so neither can be forgotten.
 * @param {string} chinese
 * @param {string} english
 */
export function t(chinese, english) {
  return language.value === 'en' ? english : chinese;
}
