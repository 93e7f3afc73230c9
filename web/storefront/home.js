import { get } from '../shared/api.js';
import { html } from '../shared/html.js';
import { icon } from '../shared/icons.js';
import { t } from '../shared/language.js';
import { useLoad, whenLoaded } from '../shared/load.js';
import { Picture } from '../shared/pictures.js';
import { typeName } from '../shared/words.js';
import { HotPosts } from './posts/feed.js';
import { FeaturedSales } from './sale/list.js';
import { Search } from './shops/list.js';

export function HomePage() {
  document.title = 'Snapup';
  const types = useLoad(/** @returns {Promise<Api.ShopType[]>} */ () => get('/shop-type/list'), []);
  return html`<div class="stack loose">
    <section class="hero">
      <h1>${t('街坊好店，准点开抢', 'Good things nearby, going fast')}</h1>
      <p>${t('限量好券先到先得，每人一份。', 'Local vouchers, while they last.')}</p>
      <${Search} />
    </section>
    ${whenLoaded(types, (all) => html`<nav class="categories" aria-label=${t('分类', 'Categories')}>
      ${all.map((type) => html`<a href="#/shops?type=${type.id}">
        <${Picture} kind="category" src="/imgs${type.icon}" standIn=${icon('shop')} />${typeName(type)}
      </a>`)}
    </nav>`)}
    <section class="stack">
      <header class="row apart">
        <h2 class="flash">${icon('bolt')} ${t('限时秒杀', 'Flash sales')}</h2>
        <a class="link" href="#/sales">${t('全部', 'See all')}</a>
      </header>
      <${FeaturedSales} />
    </section>
    <section class="stack">
      <h2>${t('街坊都在看', 'Popular with the neighbours')}</h2>
      <${HotPosts} />
    </section>
  </div>`;
}
