import { Form } from './form.js';
import { html, useLayoutEffect, useRef } from './html.js';
import { t } from './language.js';
import { Store } from './store.js';

/**
 * @typedef {object} Question
 * @property {string} title
 * @property {string} [text]
 * @property {View} [fields]
 * @property {string} label of the button that goes ahead
 * @property {boolean} [danger] for what cannot be undone
 * @property {(values: Values, form: HTMLFormElement) => unknown} submit the dialog stays open if this fails
 */

const asked = new Store(/** @type {Question | null} */ (null));
addEventListener('hashchange', () => asked.set(null));

/**
 * Opens a modal dialog: a confirmation, or a small form.
 * @param {Question} question
 */
export const ask = (question) => asked.set(question);

export function Dialog() {
  const question = asked.use();
  return question && html`<${OpenDialog} key=${question} question=${question} />`;
}

/** @param {{question: Question}} props */
function OpenDialog({ question }) {
  const ref = useRef(/** @type {HTMLDialogElement | null} */ (null));
  useLayoutEffect(() => ref.current?.showModal(), []);
  const close = () => ref.current?.close();
  /** @type {(values: Values, form: HTMLFormElement) => Promise<void>} */
  async function submit(values, form) {
    await question.submit(values, form);
    close();
  }
  return html`<dialog ref=${ref} aria-labelledby="dialog-title"
    onClose=${() => asked.value === question && asked.set(null)}>
    <h2 id="dialog-title">${question.title}</h2>
    <${Form} submit=${submit} label=${question.label} tone=${question.danger ? 'danger' : 'primary'}
      beside=${html`<button type="button" class="button" onClick=${close}>${t('返回', 'Go back')}</button>`}>
      ${question.text && html`<p class="muted">${question.text}</p>`}
      ${question.fields}
    <//>
  </dialog>`;
}
