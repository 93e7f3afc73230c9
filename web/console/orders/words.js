import { t } from '../../shared/language.js';

/** @param {string} [actor] who changed an order */
export const actorText = (actor = '') => new Map([
  ['buyer', t('买家', 'Buyer')],
  ['staff', t('员工', 'Staff')],
  ['provider', t('支付平台', 'Payment provider')],
  ['system', t('系统', 'System')],
]).get(actor);

/** @param {string} channel */
export const channelText = (channel) => new Map([
  ['alipay', t('支付宝', 'Alipay')],
  ['wechatpay', t('微信支付', 'WeChat Pay')],
  ['stripe', 'Stripe'],
  ['demo', t('演示', 'Demo')],
  ['counter', t('柜台', 'Counter')],
  ['free', t('免费', 'Free')],
]).get(channel) ?? channel;

/** @returns {Record<Api.LineKind, [text: string, tone: string]>} */
export const lineKinds = () => ({
  redeemed: [t('核销', 'Redeemed'), 'good'],
  undone: [t('撤销核销', 'Redeeming undone'), 'warn'],
  takenBack: [t('核销后退款', 'Taken back after use'), 'bad'],
  refunded: [t('未使用退款', 'Refunded unused'), ''],
  unwanted: [t('多付退回', 'Unwanted money returned'), ''],
});
