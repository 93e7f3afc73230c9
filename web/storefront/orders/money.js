import { dateTime, yuan } from '../../shared/format.js';
import { html } from '../../shared/html.js';
import { t } from '../../shared/language.js';
import { Note } from '../../shared/states.js';

/**
 * Says what the order's state does not: money that it did not take, its return, a dispute, or a refund that failed.
 * @param {Api.Money} money
 * @param {Api.OrderState} orderState
 * @returns {[text: string, tone?: 'good' | 'warn'] | undefined}
 */
function newsOf({ state, amount, unwanted, disputed, returned, refundTime, refundFailed }, orderState) {
  const [sum, when] = [yuan(amount), dateTime(refundTime)];
  if (state === 'open') {
    return orderState === 'cancelled'
      ? [t('如果你刚刚付了款，款项会自动原路退回。', 'If you have just paid, the money will go back by itself.')]
      : undefined;
  }
  if (disputed) return [t(`${sum} 的付款有争议，正在等待银行的结果。`, `The payment of ${sum} is disputed, and awaits the bank’s decision.`), 'warn'];
  if (refundFailed && state === 'refunding') {
    return [t(`${sum} 的退款未成功，每天会自动重试，你也可以联系商家。`, `The refund of ${sum} failed. It is tried again each day; you can also ask the shop.`), 'warn'];
  }
  if (refundFailed && orderState === 'paid') {
    return [t(`${sum} 的退款未成功，这张券仍然有效。`, `The refund of ${sum} failed, so the voucher is still yours.`), 'warn'];
  }
  if (unwanted && state === 'refunding') {
    return [t(`你支付的 ${sum} 没有用于这笔订单，正在原路退回。`, `You paid ${sum} that this order did not take. It is on its way back.`), 'warn'];
  }
  if (returned && (unwanted || orderState !== 'refunded')) {
    return [t(`${yuan(returned)} 已于 ${when} 原路退回。`, `${yuan(returned)} went back to you on ${when}.`), 'good'];
  }
  return undefined;
}

/** @param {Api.Order} order */
export const moneyNews = ({ payments = [], state }) => payments.map((money) => newsOf(money, state)).filter((news) => !!news);

/** @param {Api.Order} order */
export const moneyNotes = (order) => moneyNews(order).map(([text, tone]) => html`<${Note} tone=${tone}>${text}<//>`);

/**
 * The transaction ids, by which a buyer finds each payment in their wallet.
 * @param {Api.Order} order
 * @returns {[string, View][]}
 */
export function chargeFacts({ payments = [] }) {
  const names = new Map([['alipay', t('支付宝交易号', 'Alipay transaction')], ['wechatpay', t('微信支付单号', 'WeChat Pay transaction')]]);
  return payments.map(({ provider, charge }) =>
    [names.get(provider) ?? t('交易号', 'Transaction'), charge && html`<span class="mono">${charge}</span>`]);
}

/** @param {Api.Order} order */
export const isMoneyMoving = ({ payments = [] }) => payments.some(({ state }) => state === 'open' || state === 'refunding');
