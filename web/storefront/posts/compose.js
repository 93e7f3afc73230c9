import { get, send } from '../../shared/api.js';
import { Heading } from '../../shared/controls.js';
import { Field, Form } from '../../shared/form.js';
import { html } from '../../shared/html.js';
import { t } from '../../shared/language.js';
import { useLoad, whenLoaded } from '../../shared/load.js';
import { PictureField } from '../../shared/pictures.js';
import { redirect } from '../../shared/router.js';
import { chosenShop, ShopField } from '../../shared/shop-field.js';

/** @param {PageProps} props */
export function ComposePage({ query }) {
  const shopId = query.get('shop');
  const shops = useLoad(async () => (shopId ? [await get(`/shop/${encodeURIComponent(shopId)}`)] : []), [shopId]);
  /** @param {Values} values */
  async function publish({ title, content, images, shopIds }) {
    redirect(`/posts/${await send('POST /blog', { title, content, images, shopId: chosenShop(shopIds) })}`);
  }
  return html`<div class="stack narrow">
    <${Heading} title=${t('写笔记', 'Write a post')} back="/posts" />
    ${whenLoaded(shops, (initial) => html`<div class="card"><${Form} submit=${publish} label=${t('发布', 'Publish')}>
      <${Field} label=${t('标题', 'Title')} name="title" maxlength="255" autocomplete="off" required />
      <${Field} label=${t('正文', 'What was it like?')} name="content" rows="6" maxlength="2048" required />
      <${PictureField} label=${t('图片（最多 9 张）', 'Pictures (up to 9)')} name="images" most=${9} />
      <${ShopField} label=${t('关联店铺', 'Which shop?')} route="/shop/of/name" initial=${initial} />
    <//></div>`)}
  </div>`;
}
