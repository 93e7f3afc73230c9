import { call, send } from '../../shared/api.js';
import { Action } from '../../shared/controls.js';
import { yuan } from '../../shared/format.js';
import { html, useEffect, useState } from '../../shared/html.js';
import { t } from '../../shared/language.js';
import { QrCode } from '../../shared/qr-code.js';
import { site } from '../../shared/session.js';
import { Note } from '../../shared/states.js';

const isPhone = /Mobi|Android/i.test(navigator.userAgent);
// WeChat's own browser opens neither Alipay nor WeChat's payment page for other browsers.
const isInWeChat = /MicroMessenger/i.test(navigator.userAgent);

/**
 * Of a provider's ways to pay, the page offers the first that is on.
 * @type {Api.PayMethod[][]}
 */
const preferences = [
  isInWeChat ? [] : isPhone ? ['alipay_mobile', 'alipay_desktop'] : ['alipay_desktop', 'alipay_mobile'],
  isPhone && !isInWeChat ? ['wechat_h5', 'wechat_qr'] : ['wechat_qr'],
  ['stripe'],
  ['demo'],
];

/**
 * Lists the ways in which this browser can pay a price.
 * @param {number} price
 */
export function methodsFor(price) {
  const taken = site.value?.payMethods.filter(({ minAmount }) => minAmount <= price).map(({ method }) => method) ?? [];
  return preferences.flatMap((methods) => methods.find((method) => taken.includes(method)) ?? []);
}

/**
 * @param {Api.PayMethod} method
 * @param {number} price
 */
function payLabel(method, price) {
  const sum = yuan(price);
  if (method.startsWith('alipay')) return t(`支付宝支付 ${sum}`, `Pay ${sum} with Alipay`);
  if (method.startsWith('wechat')) return t(`微信支付 ${sum}`, `Pay ${sum} with WeChat Pay`);
  return methodsFor(price).length > 1 ? t(`其他方式支付 ${sum}`, `Pay ${sum} another way`) : t(`支付 ${sum}`, `Pay ${sum}`);
}

/**
 * The ways to pay an unpaid order. Whenever the buyer comes back to it, it has the provider asked whether they paid.
 * @param {{order: Api.Order, onChange: (order: Api.Order) => void}} props
 */
export function Paying({ order: { id, payValue }, onChange }) {
  const [qrCode, setQrCode] = useState('');
  const [news, setNews] = useState(/** @type {'' | 'unknown' | 'unpaid'} */ (''));
  /** @param {boolean} isAsked whether the buyer has said that they paid */
  async function check(isAsked) {
    try {
      onChange(await call(`POST /voucher-order/${id}/check-payment`, { repeatable: true }));
      setNews(isAsked ? 'unpaid' : '');
    } catch {
      setNews('unknown');
    }
  }
  useEffect(() => {
    const checkIfSeen = () => document.hidden || check(false);
    checkIfSeen();
    document.addEventListener('visibilitychange', checkIfSeen);
    return () => document.removeEventListener('visibilitychange', checkIfSeen);
  }, [id]);

  /** @param {Api.PayMethod} method */
  async function pay(method) {
    const started = await send(`POST /voucher-order/${id}/pay`, { method });
    if (started.url) location.assign(started.url);
    else setQrCode(started.qrCode);
  }
  const methods = methodsFor(payValue);
  return html`
    ${news === 'unknown' && html`<${Note} tone="warn">
      ${t('暂时无法确认是否已付款。如果你已付款，请不要再付。', 'We cannot check for a payment just now. If you have paid, do not pay again.')}
    <//>`}
    ${news === 'unpaid' && html`<${Note}>${t('还没有收到付款。', 'No payment has arrived yet.')}<//>`}
    ${qrCode && html`<figure class="redeem-code pay-code">
      <${QrCode} text=${qrCode} label=${t('微信支付二维码', 'QR code to pay with WeChat')} />
      <p>${t('请用微信扫一扫付款。', 'Scan this with WeChat to pay.')}</p>
    </figure>`}
    ${(qrCode || news) && html`<${Action} run=${() => check(true)}>${t('我已付款', 'I have paid')}<//>`}
    ${methods.map((method) => html`<${Action} key=${method} class="button primary" run=${() => pay(method)}>
      ${payLabel(method, payValue)}
    <//>`)}
    ${isInWeChat && !!site.value?.payMethods.length && html`<${Note}>
      ${t('在手机浏览器中打开本页，可直接付款。', 'Open this page in your phone’s browser to pay there.')}
    <//>`}`;
}
