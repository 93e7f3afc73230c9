import { call } from './api.js';
import { Action } from './controls.js';
import { html, useRef, useState } from './html.js';
import { icon } from './icons.js';
import { t } from './language.js';

const uploadTimeoutMs = 60_000;

/** @param {string} [images] the API's comma-joined paths */
export const picturesOf = (images = '') => images.split(',').map((path) => path.trim()).filter(Boolean);

/**
 * Shows a picture, or a placeholder if it is missing, broken, or at an address that the security policy forbids.
 * @param {{src?: string, alt?: string, kind?: string, standIn?: View}} props
 */
export function Picture({ src = '', alt = '', kind = 'picture', standIn = icon('image') }) {
  const [broken, setBroken] = useState('');
  if (src === broken || !/^(\/(?![/\\])|https:\/\/)/.test(src)) {
    return html`<span class="${kind} stand-in" aria-hidden="true">${standIn}</span>`;
  }
  return html`<img class=${kind} src=${src} alt=${alt} loading="lazy" onError=${() => setBroken(src)} />`;
}

/**
 * @param {string | undefined} src
 * @param {string} [name]
 */
export const avatar = (src, name = '') =>
  html`<${Picture} kind="avatar" src=${src} standIn=${[...name][0]?.toUpperCase() ?? icon('person')} />`;

/**
 * Uploads pictures as they are chosen, and gives its form their comma-joined paths under `name`.
 * @param {{name: string, label: string, most: number, initial?: string}} props
 */
export function PictureField({ name, label, most, initial }) {
  const [paths, setPaths] = useState(picturesOf(initial));
  const [progress, setProgress] = useState({ uploading: false, refusal: '' });
  const chooser = useRef(/** @type {HTMLInputElement | null} */ (null));

  /** @param {{currentTarget: HTMLInputElement}} event */
  async function upload({ currentTarget: input }) {
    let refusal = '';
    setProgress({ uploading: true, refusal });
    for (const file of [...(input.files ?? [])].slice(0, most - paths.length)) {
      const body = new FormData();
      body.set('file', file);
      await call('POST /upload/blog', { body, timeoutMs: uploadTimeoutMs }).then(
        (path) => setPaths((old) => [...old, `/imgs${path}`]),
        (error) => (refusal = `${file.name}: ${error.message}`),
      );
    }
    input.value = '';
    setProgress({ uploading: false, refusal });
  }

  return html`<fieldset class="field">
    <legend>${label}</legend>
    <input type="hidden" name=${name} value=${paths.join(',')} />
    <input type="file" hidden ref=${chooser} accept="image/jpeg,image/png,image/gif,image/webp" multiple=${most > 1}
      onChange=${upload} />
    <div class="thumbnails">
      ${paths.map((path) => html`<div key=${path}>
        <${Picture} src=${path} />
        <${Action} class="button round" aria-label=${t('移除图片', 'Remove the picture')}
          run=${() => setPaths(paths.filter((other) => other !== path))}>${icon('close')}<//>
      </div>`)}
      ${paths.length < most && html`<button type="button" class="button add" aria-busy=${progress.uploading}
        disabled=${progress.uploading}
        onClick=${() => chooser.current?.click()}>${icon('plus')}${t('添加', 'Add')}</button>`}
    </div>
    ${progress.refusal && html`<small class="bad-text" role="alert">${progress.refusal}</small>`}
  </fieldset>`;
}
