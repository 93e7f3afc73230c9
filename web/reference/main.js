import { mount } from '../shared/app.js';
import { badge, Brand, Heading, LanguageSwitch } from '../shared/controls.js';
import { Field } from '../shared/form.js';
import { html, useState } from '../shared/html.js';
import { t } from '../shared/language.js';
import { useLoad, whenLoaded } from '../shared/load.js';
import { Empty } from '../shared/states.js';
import { table } from '../shared/table.js';
import { fieldsOf, inline } from './schema.js';

/** @import { Schema, Schemas } from './schema.js' */

/**
 * @typedef {{content?: Record<string, {schema?: Schema}>}} Body
 * @typedef {object} Operation
 * @property {string} summary
 * @property {string} [description]
 * @property {string[]} tags
 * @property {{name: string, in: string, required?: boolean, description?: string, schema: Schema}[]} [parameters]
 * @property {Body} [requestBody]
 * @property {Record<string, Body>} responses
 * @typedef {Operation & {method: string, path: string}} Route
 * @typedef {{
 *   info: {description: string, version: string},
 *   paths: Record<string, Record<string, Operation>>,
 *   components: {schemas: Schemas},
 * }} Spec
 */

const tones = new Map([['GET', 'info'], ['POST', 'good'], ['PUT', 'warn'], ['DELETE', 'bad']]);

function Layout() {
  const spec = useLoad(/** @returns {Promise<Spec>} */ async () => (await fetch('/openapi.json')).json(), []);
  return html`
    <header class="row apart">
      <${Brand} suffix="API" />
      <div class="row"><a class="button quiet" href="/openapi.json">JSON</a><${LanguageSwitch} /></div>
    </header>
    <main tabindex="-1" class="stack">${whenLoaded(spec, (found) => html`<${Reference} spec=${found} />`)}</main>`;
}

/** @param {{spec: Spec}} props */
function Reference({ spec }) {
  const [wanted, setWanted] = useState('');
  /** @param {{currentTarget: HTMLInputElement}} event */
  const onInput = (event) => setWanted(event.currentTarget.value.trim().toLowerCase());
  const routes = Object.entries(spec.paths)
    .flatMap(([path, methods]) => Object.entries(methods).map(([method, operation]) => ({
      ...operation, path, method: method.toUpperCase(),
    })))
    .filter(({ method, path, summary }) => `${method} ${path} ${summary}`.toLowerCase().includes(wanted));
  // The introduction is a paragraph and then a Markdown table of the refusal codes.
  const [introduction, ...lines] = spec.info.description.split('\n');
  const codes = lines.filter((line) => line.startsWith('| `')).map((line) => line.slice(2, -2).split(' | '));
  return html`
    <${Heading} title=${t('接口文档', 'API reference')} hint=${inline(introduction)} />
    <details class="card">
      <summary><b>${t('拒绝码', 'Refusal codes')}</b></summary>
      ${table(codes, [
        [t('代码', 'Code'), ([code]) => inline(code)],
        ['HTTP', ([, status]) => status],
        [t('含义', 'Meaning'), ([, , text]) => inline(text)],
      ])}
    </details>
    <${Field} label=${t('筛选接口', 'Filter the routes')} type="search" onInput=${onInput} />
    ${routes.length === 0 && html`<${Empty} icon="search" title=${t('没有匹配的接口', 'No route matches')} />`}
    ${[...Map.groupBy(routes, ({ tags }) => tags[0])].map(([tag, group]) => html`<section key=${tag}
      class="stack tight">
      <h2>${tag}</h2>
      <div class="card routes">
        ${group.map((route) => html`<${RouteEntry} key=${route.method + route.path} route=${route}
          schemas=${spec.components.schemas} />`)}
      </div>
    </section>`)}`;
}

/** @param {{route: Route, schemas: Schemas}} props */
function RouteEntry({ route, schemas }) {
  const [opened, setOpened] = useState(false);
  /**
   * @param {string} title
   * @param {Body} [body]
   */
  const bodyPart = (title, body) => Object.entries(body?.content ?? {}).map(([mediaType, { schema = {} }]) =>
    html`<h3>${title} <small class="muted">${mediaType}</small></h3>${fieldsOf(schema, schemas)}`);
  const parameters = route.parameters ?? [];
  return html`<details onToggle=${() => setOpened(true)}>
    <summary>
      ${badge(route.method, tones.get(route.method))}
      <code>${route.path}</code>
      <span class="muted">${route.summary}</span>
    </summary>
    ${opened && html`<div class="stack tight">
      <p>${route.description || t('无需登录。', 'Needs no login.')}</p>
      ${parameters.length > 0 && html`<h3>${t('参数', 'Parameters')}</h3>${fieldsOf({
        required: parameters.filter(({ required }) => required).map(({ name }) => name),
        properties: Object.fromEntries(
          parameters.map(({ name, schema, description }) => [name, { ...schema, description }]),
        ),
      }, schemas)}`}
      ${bodyPart(t('请求体', 'Body'), route.requestBody)}
      ${bodyPart(t('响应', 'Answer'), route.responses['200'])}
    </div>`}
  </details>`;
}

mount(Layout);
