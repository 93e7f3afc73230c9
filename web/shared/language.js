import { Store } from './store.js';

const storageKey = 'snapup.language';

export const language = new Store((localStorage.getItem(storageKey) ?? navigator.language).startsWith('zh') ? 'zh-CN' : 'en');

export function switchLanguage() {
  const other = t('en', 'zh-CN');
  localStorage.setItem(storageKey, other);
  language.set(other);
}

/**
 * Picks the reader's language. Both versions stand side by side, so neither can be forgotten.
 * @param {string} chinese
 * @param {string} english
 */
export function t(chinese, english) {
  return language.value === 'en' ? english : chinese;
}
