import { html } from '../shared/html.js';
import { t } from '../shared/language.js';

/**
 * @typedef {object} Schema
 * @property {string} [$ref]
 * @property {string | string[]} [type]
 * @property {string} [format]
 * @property {string} [description]
 * @property {unknown[]} [enum]
 * @property {Schema} [items]
 * @property {Schemas} [properties]
 * @property {string[]} [required]
 */

/** @typedef {Record<string, Schema>} Schemas */

const maxDepth = 6;

/**
 * Renders text, showing the parts between backticks as code.
 * @param {string} [text]
 */
export const inline = (text = '') => text.split('`').map((part, i) => (i % 2 ? html`<code>${part}</code>` : part));

/**
 * @param {Schema} schema
 * @param {Schemas} schemas
 * @returns {Schema}
 */
const resolve = (schema, schemas) =>
  (schema.$ref ? { ...schemas[schema.$ref.split('/').at(-1) ?? ''], ...schema } : schema);

/**
 * @param {Schema} schema
 * @param {Schemas} schemas
 * @returns {string}
 */
function typeOf(schema, schemas) {
  const { items, type, format, enum: values } = resolve(schema, schemas);
  if (items) return `${typeOf(items, schemas)}[]`;
  if (values) return values.join(' | ');
  return format === 'date-time' || format === 'binary'
    ? format
    : [type].flat().filter((name) => name !== 'null').join(' | ');
}

/**
 * The fields of an object, or of an array's objects, as a nested list.
 * @param {Schema} schema
 * @param {Schemas} schemas
 * @returns {View}
 */
export function fieldsOf(schema, schemas, depth = 0) {
  const { items, properties = {}, required = [] } = resolve(schema, schemas);
  if (items) return fieldsOf(items, schemas, depth);
  const fields = Object.entries(properties);
  return depth < maxDepth && fields.length > 0 && html`<ul class="fields">${fields.map(([name, field]) => html`<li>
    <code>${name}</code> <small class="type">${typeOf(field, schemas)}</small>
    ${required.includes(name) && html` <small class="bad-text">${t('必填', 'required')}</small>`}
    ${' '}<small class="muted">${inline(field.description)}</small>
    ${fieldsOf(field, schemas, depth + 1)}
  </li>`)}</ul>`;
}
