import { get } from './api.js';
import { Field } from './form.js';
import { html, useEffect, useState } from './html.js';
import { icon } from './icons.js';
import { t } from './language.js';
import { useLoad, whenLoaded } from './load.js';

const typingPauseMs = 250;

/** @param {string} shopIds the value of a ShopField */
export const chosenShops = (shopIds = '') => shopIds.split(',').filter(Boolean).map(Number);

/** @param {string} shopIds the value of a ShopField that must name one shop */
export function chosenShop(shopIds) {
  if (!shopIds) throw new Error(t('请选择一家店铺', 'Choose a shop'));
  return chosenShops(shopIds)[0];
}

/**
 * Finds shops by name, and gives its form the ids of those chosen under `shopIds`.
 * @param {{label: string, route: string, initial?: Api.Shop[], several?: boolean}} props
 */
export function ShopField({ label, route, initial = [], several }) {
  const [chosen, setChosen] = useState(initial);
  const [typed, setTyped] = useState('');
  const [name, setName] = useState('');
  useEffect(() => {
    const timer = setTimeout(() => setName(typed.trim()), typingPauseMs);
    return () => clearTimeout(timer);
  }, [typed]);
  const found = useLoad(/** @returns {Promise<Api.Shop[]>} */ () => get(route, { name }), [name]);

  /** @param {Api.Shop} shop */
  const isChosen = (shop) => chosen.some(({ id }) => id === shop.id);
  /** @param {Api.Shop} shop */
  function option(shop) {
    const toggle = () => setChosen(isChosen(shop)
      ? chosen.filter(({ id }) => id !== shop.id)
      : [...(several ? chosen : []), shop]);
    return html`<button key=${shop.id} type="button" aria-pressed=${isChosen(shop)} onClick=${toggle}>
      ${isChosen(shop) && icon('check')} ${shop.name}
    </button>`;
  }
  /** @param {{currentTarget: HTMLInputElement}} event */
  const onInput = (event) => setTyped(event.currentTarget.value);

  return html`<div class="stack tight">
    <input type="hidden" name="shopIds" value=${chosen.map(({ id }) => id).join(',')} />
    <${Field} label=${label} type="search" placeholder=${t('输入店名查找', 'Type to find a shop')} onInput=${onInput} />
    ${whenLoaded(found, (shops) => html`<div class="chips wrap">
      ${[...chosen.filter(({ id }) => !shops.some((shop) => shop.id === id)), ...shops].map(option)}
      ${shops.length === 0 && html`<small class="muted">${t('没有找到店铺', 'No shops found')}</small>`}
    </div>`)}
  </div>`;
}
