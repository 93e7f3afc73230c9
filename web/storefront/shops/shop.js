import { get } from '../../shared/api.js';
import { serverNow } from '../../shared/clock.js';
import { Heading } from '../../shared/controls.js';
import { html } from '../../shared/html.js';
import { icon } from '../../shared/icons.js';
import { t } from '../../shared/language.js';
import { numbered } from '../../shared/list.js';
import { useLoad, whenLoaded } from '../../shared/load.js';
import { Empty } from '../../shared/states.js';
import { hasExpired } from '../../shared/terms.js';
import { phaseOf } from '../../shared/words.js';
import { gallery } from '../gallery.js';
import { postGrid } from '../posts/card.js';
import { SaleCard } from '../sale/card.js';
import { VoucherCard } from '../sale/voucher.js';
import { shopFigures } from './card.js';

/** @param {PageProps} props */
export function ShopPage({ id }) {
  const shop = useLoad(/** @returns {Promise<Api.Shop>} */ () => get(`/shop/${id}`), [id]);
  const vouchers = useLoad(/** @returns {Promise<Api.Sale[]>} */ () => get(`/voucher/list/${id}`), [id]);
  return whenLoaded(shop, (found) => html`<div class="stack loose">
    <div class="shop-head">
      ${gallery(found.images, found.name)}
      <div class="stack tight">
        <${Heading} title=${found.name} />
        ${shopFigures(found)}
        <p class="line">${icon('pin')}${[found.area, found.address].filter(Boolean).join(' · ')}</p>
        ${found.openHours && html`<p class="line">${icon('clock')}${found.openHours}</p>`}
      </div>
    </div>
    <section class="stack">
      <h2>${t('优惠券', 'Vouchers')}</h2>
      ${whenLoaded(vouchers, offers)}
    </section>
    <section class="stack">
      <header class="row apart">
        <h2>${t('探店笔记', 'Posts about this shop')}</h2>
        <a class="link" href="#/posts/new?shop=${id}">${t('写笔记', 'Write one')}</a>
      </header>
      ${postGrid([id], numbered(`/blog/of/shop/${id}`), t('还没有人写过这家店', 'Nobody has written about it yet'))}
    </section>
  </div>`);
}

/** @param {Api.Sale[]} vouchers */
function offers(vouchers) {
  const sales = vouchers.filter((voucher) => voucher.type === 1 && phaseOf(voucher, serverNow()) !== 'ended');
  const ordinary = vouchers.filter((voucher) => voucher.type === 0 && !hasExpired(voucher));
  if (sales.length + ordinary.length === 0) {
    return html`<${Empty} icon="ticket" title=${t('暂时没有优惠券', 'No vouchers at the moment')} />`;
  }
  return html`<div class="grid">
    ${sales.map((sale) => html`<${SaleCard} key=${sale.id} sale=${sale} />`)}
    ${ordinary.map((voucher) => html`<${VoucherCard} key=${voucher.id} voucher=${voucher} />`)}
  </div>`;
}
