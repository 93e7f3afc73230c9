import { html } from '../shared/html.js';
import { t } from '../shared/language.js';
import { Picture, picturesOf } from '../shared/pictures.js';

/**
 * Pictures in a strip that scrolls sideways, by touch, by a click or by the arrow keys.
 * @param {string} images
 * @param {string} subject
 */
export function gallery(images, subject) {
  const paths = picturesOf(images);
  return paths.length > 0 && html`<div class="gallery" role="group" tabindex="0" onClick=${reveal}
    aria-label=${t('图片', 'Pictures')}>
    ${paths.map((path, i) => html`<${Picture} src=${path} alt="${subject} ${i + 1}/${paths.length}" />`)}
  </div>`;
}

/** @param {{target: Element}} click */
const reveal = ({ target }) => target.scrollIntoView({ behavior: 'smooth', block: 'nearest', inline: 'start' });
