import { get } from '../../shared/api.js';
import { serverNow } from '../../shared/clock.js';
import { Heading } from '../../shared/controls.js';
import { html } from '../../shared/html.js';
import { t } from '../../shared/language.js';
import { endless, numbered } from '../../shared/list.js';
import { useLoad, whenLoaded } from '../../shared/load.js';
import { Empty } from '../../shared/states.js';
import { liveliestFirst } from '../../shared/words.js';
import { SaleCard } from './card.js';

const featured = 6;

/** @param {Api.Sale[]} sales */
const cards = (sales) => html`<div class="grid">
  ${sales.map((sale) => html`<${SaleCard} key=${sale.id} sale=${sale} />`)}
</div>`;

const noSales = () => html`<${Empty} icon="bolt" title=${t('现在没有秒杀', 'No flash sales right now')}
  hint=${t('稍后再来看看。', 'Look in again later.')} />`;

export function FeaturedSales() {
  const sales = useLoad(async () => liveliestFirst(await get('/voucher/seckill'), serverNow()), []);
  return whenLoaded(sales, (all) => (all.length ? cards(all.slice(0, featured)) : noSales()));
}

export const SalesPage = () => html`<div class="stack">
  <${Heading} title=${t('限时秒杀', 'Flash sales')} back="/" />
  ${endless({ deps: [], source: numbered('/voucher/seckill'), render: cards, empty: noSales() })}
</div>`;
