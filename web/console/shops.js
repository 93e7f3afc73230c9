import { withQuery } from '../shared/api.js';
import { Heading } from '../shared/controls.js';
import { Field, Form } from '../shared/form.js';
import { html } from '../shared/html.js';
import { icon } from '../shared/icons.js';
import { t } from '../shared/language.js';
import { endless, numbered } from '../shared/list.js';
import { Picture, picturesOf } from '../shared/pictures.js';
import { go } from '../shared/router.js';
import { me } from '../shared/session.js';
import { Empty } from '../shared/states.js';
import { table } from '../shared/table.js';

/** @param {PageProps} props */
export function ShopsPage({ query }) {
  const name = query.get('name') ?? '';
  /** @param {Values} values */
  const search = (values) => go(withQuery('/shops', values));
  return html`<div class="stack">
    <${Heading} title=${t('店铺', 'Shops')}>
      ${me.value?.role === 'admin' && html`<a class="button primary" href="#/shops/new">
        ${icon('plus')}${t('新建店铺', 'New shop')}
      </a>`}
    <//>
    <${Form} key=${name} layout="inline" tone="dark" submit=${search} label=${t('查找', 'Find')}>
      <${Field} label=${t('店名', 'Name')} name="name" type="search" initial=${name} />
    <//>
    ${endless({
      deps: [name], source: numbered('/admin/shops', { name }), render: shopTable,
      empty: html`<${Empty} icon="shop" title=${t('没有找到店铺', 'No shops found')} />`,
    })}
  </div>`;
}

/** @param {Api.Shop[]} shops */
const shopTable = (shops) => table(shops, [
  [t('店铺', 'Shop'), (shop) => html`<a class="line subject" href="#/shops/${shop.id}">
    <${Picture} src=${picturesOf(shop.images)[0]} /><b>${shop.name}</b>
  </a>`],
  [t('地址', 'Address'), (shop) => shop.address],
  [t('营业时间', 'Hours'), (shop) => shop.openHours],
  ['', (shop) => html`<div class="row">
    <a class="button small" href="#/sales?shop=${shop.id}">${t('优惠券', 'Vouchers')}</a>
    <a class="button small" href="#/orders?shopId=${shop.id}">${t('订单', 'Orders')}</a>
    <a class="button small" href="#/shops/${shop.id}">${t('管理', 'Manage')}</a>
  </div>`],
]);
