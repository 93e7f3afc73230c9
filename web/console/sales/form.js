import { get, Refusal, send } from '../../shared/api.js';
import { serverNow } from '../../shared/clock.js';
import { Action, Heading } from '../../shared/controls.js';
import { ask } from '../../shared/dialog.js';
import { checkBox, Form, valuesOf } from '../../shared/form.js';
import { yuan } from '../../shared/format.js';
import { html, useLayoutEffect, useRef, useState } from '../../shared/html.js';
import { t } from '../../shared/language.js';
import { useLoad, whenLoaded } from '../../shared/load.js';
import { redirect } from '../../shared/router.js';
import { me } from '../../shared/session.js';
import { chosenShop, ShopField } from '../../shared/shop-field.js';
import { Note } from '../../shared/states.js';
import { toast } from '../../shared/toast.js';
import { ruleFields } from '../fairness/rule-fields.js';
import { offerFields, sellingFields, termFields } from './form-fields.js';
import { blank, changedFields, copyOf, saleOf, voucherOf, weekdays } from './form-values.js';
import { MethodField } from './method-field.js';
import { showPreview } from './preview.js';
import { timeFields } from './times.js';

/**
 * A voucher's shops, with its own first.
 * @param {Api.Sale} voucher
 */
const shopsOf = ({ shopId, shopName = '', shops = [] }) =>
  [{ id: shopId, name: shopName }, ...shops.filter(({ id }) => id !== shopId)];

/** @param {PageProps} props */
export function NewVoucherPage({ query }) {
  const ownShops = me.value?.shopIds ?? [];
  const shopId = Number(query.get('shop')) || (ownShops.length === 1 && ownShops[0]);
  const [copied, type] = [query.get('copy'), query.get('type') === '0' ? 0 : 1];
  const loaded = useLoad(async () => {
    if (!copied) return { start: { ...blank(), type }, shops: shopId ? [await get(`/shop/${shopId}`)] : [] };
    const original = await get(`/admin/vouchers/${copied}`);
    return { start: copyOf(original), shops: shopsOf(original) };
  }, [copied, type, shopId]);
  return whenLoaded(loaded, ({ start, shops }) => html`<${VoucherForm} start=${start} shops=${shops} />`);
}

/** @param {PageProps} props */
export function EditVoucherPage({ id }) {
  const loaded = useLoad(/** @returns {Promise<Api.Sale>} */ () => get(`/admin/vouchers/${id}`), [id]);
  return whenLoaded(loaded, (voucher) => html`<${VoucherForm} start=${voucher} shops=${shopsOf(voucher)} />`);
}

/**
 * Runs save, and again with a confirmation if the API wants one for the prices and the person gives it.
 * @param {(confirmation: object) => Promise<void>} save
 * @param {{payValue: number, actualValue: number}} prices
 */
async function confirmingPrices(save, { payValue, actualValue }) {
  try {
    await save({});
  } catch (error) {
    if (!(error instanceof Refusal && error.data?.confirm === 'confirmPriceAboveWorth')) throw error;
    ask({
      title: t('售价高于价值', 'The price is above the worth'),
      text: t(`顾客要付 ${yuan(payValue)}，得到的是价值 ${yuan(actualValue)} 的券。`,
        `Buyers would pay ${yuan(payValue)} for a voucher worth ${yuan(actualValue)}.`),
      label: t('确属此意', 'That is meant'),
      submit: () => save({ confirmPriceAboveWorth: true }),
    });
  }
}

/**
 * Refuses what the API would take in another sense than the form suggests.
 * @param {Values} values
 * @param {Partial<Api.Sale>} start
 * @param {boolean} isDraw
 */
function check(values, start, isDraw) {
  chosenShop(values.shopIds);
  if (start.id && !values.shopIds.split(',').includes(String(start.shopId))) {
    throw new Error(t(`该券属于${start.shopName}，不能去掉这家店`, `The voucher belongs to ${start.shopName}, so that shop must stay`));
  }
  if (!weekdays.some((day) => `day${day}` in values)) throw new Error(t('请至少选择一个可用日', 'Choose at least one day of the week'));
  if (isDraw && !start.id && Date.parse(values.beginTime) <= serverNow()) {
    throw new Error(t('报名截止时间必须在将来', 'Entries must close in the future'));
  }
}

/**
 * Creates a voucher or, if `start` has an id, edits it.
 * @param {{start: Partial<Api.Sale>, shops: Api.NamedShop[]}} props
 */
function VoucherForm({ start, shops }) {
  const [isSale, isPublished] = [start.type === 1, !!start.id && !start.draft];
  const [isDraw, setDraw] = useState(!!start.draw);
  const card = useRef(/** @type {HTMLElement | null} */ (null));
  const form = () => /** @type {HTMLFormElement} */ (card.current?.querySelector('form'));
  /** @param {Values} values */
  const fieldsOf = (values) => ({ ...voucherOf(values, start), ...(isSale && saleOf(values, start)) });
  const unedited = useRef({});
  useLayoutEffect(() => {
    unedited.current = fieldsOf(valuesOf(form()));
  }, []);
  const label = start.id ? t('保存', 'Save') : t('创建', 'Create');

  /** @type {(values: Values, confirmation: object) => Promise<void>} */
  async function save(values, confirmation) {
    const fields = fieldsOf(values);
    let { id } = start;
    if (id) {
      const addStock = values.stock ? Number(values.stock) - (start.total ?? 0) : 0;
      const change = { ...changedFields(unedited.current, fields), ...(addStock && { addStock }) };
      if (Object.keys(change).length > 0) await send(`PUT /voucher/${id}`, { ...change, ...confirmation });
    } else {
      id = await send(isSale ? 'POST /voucher/seckill' : 'POST /voucher', {
        ...fields, ...confirmation, ...(isSale && { stock: Number(values.stock), draw: isDraw }),
      });
    }
    redirect(isSale && !fields.draft ? `/sales/${id}` : `/sales?type=${start.type}`);
    toast(start.id ? t('已保存', 'Saved') : t('已创建', 'Created'));
  }
  /** @param {Values} values */
  function submit(values) {
    check(values, start, isDraw);
    return confirmingPrices((confirmation) => save(values, confirmation), fieldsOf(values));
  }
  async function preview() {
    if (!form().reportValidity()) return;
    const values = valuesOf(form());
    const units = values.stock && { stock: Number(values.stock), total: Number(values.stock) };
    const voucher = /** @type {Api.Sale} */ ({ ...start, ...fieldsOf(values), ...units, draw: isDraw });
    await showPreview(voucher, { label, submit: () => form().requestSubmit() });
  }

  const newTitle = isSale ? t('新建秒杀', 'New sale') : t('新建普通券', 'New voucher');
  return html`<div class="stack sheet">
    <${Heading} title=${start.id ? t(`编辑“${start.title}”`, `Edit “${start.title}”`) : newTitle}
      back=${`/sales?type=${start.type}`}
      hint=${t('文字随时可改；价格、支付时限和限购在第一笔订单之前可改。',
        'Texts can be changed at any time. Prices, the time to pay and the limit can until the first order.')} />
    ${start.hasOrders && html`<${Note}>${t('已有订单：价格已固定，有效期、可用日和店铺只能放宽。',
      'It has orders, so its prices are fixed, and its dates, days and shops can only be widened.')}<//>`}
    <div class="card" ref=${card}><${Form} submit=${submit} label=${label}
      beside=${html`<${Action} run=${preview}>${t('预览', 'Preview')}<//>`}>
      <${ShopField} several label=${t('适用店铺（先选的一家负责管理）', 'Shops that take it (the first chosen owns it)')}
        route="/admin/shops" initial=${shops} />
      ${offerFields(start)}
      ${isSale && html`
        ${!start.id && html`<${MethodField} isDraw=${isDraw} setDraw=${setDraw} />`}
        ${timeFields(start.beginTime ?? '', start.endTime ?? '', isDraw)}
        ${sellingFields(start, { isDraw, isPublished })}`}
      ${termFields(start)}
      ${isSale && html`
        <h3 class="form-section">${t('参与条件（可选）', 'Who may take part (optional)')}</h3>${ruleFields(start.eligibility)}`}
      ${!isPublished && checkBox('draft', t('存为草稿，顾客暂时看不到', 'Keep it as a draft, which shoppers cannot see'), start.draft)}
    <//></div>
  </div>`;
}
