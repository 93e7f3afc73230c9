import { count, distance } from '../../shared/format.js';
import { html } from '../../shared/html.js';
import { icon } from '../../shared/icons.js';
import { t } from '../../shared/language.js';
import { Picture, picturesOf } from '../../shared/pictures.js';

/** @param {Api.Shop} shop */
export const shopFigures = (shop) => html`<p class="figures">
  ${shop.score > 0 && html`<b class="score">
    ${icon('star')}<span class="unseen">${t('评分', 'Rated')}</span> ${(shop.score / 10).toFixed(1)}
  </b>`}
  ${shop.comments > 0 && html`<span>${t(`${count(shop.comments)} 条评价`, `${count(shop.comments)} reviews`)}</span>`}
  ${!!shop.avgPrice && html`<span>${t(`人均 ¥${shop.avgPrice}`, `¥${shop.avgPrice} each`)}</span>`}
</p>`;

/** @param {Api.Shop} shop */
export const shopCard = (shop) => html`<a key=${shop.id} class="card shop-card lift" href="#/shops/${shop.id}">
  <${Picture} src=${picturesOf(shop.images)[0]} />
  <div class="grow">
    <h3>${shop.name}</h3>
    ${shopFigures(shop)}
    <small class="line muted">
      <span class="grow clip">${[shop.area, shop.address].filter(Boolean).join(' · ')}</span>
      ${shop.distance !== undefined && html`<b class="number">${distance(shop.distance)}</b>`}
    </small>
  </div>
</a>`;
