// Puts questions to a provider's SDK. The argument names the provider; standard input and output are JSON.
import { X509Certificate } from 'node:crypto';
import process from 'node:process';
import { json } from 'node:stream/consumers';
import { URLSearchParams } from 'node:url';
import { AlipaySdk } from 'alipay-sdk';
import wechat from 'wechatpay-axios-plugin';

/** @typedef {Record<string, string>} Texts */

/**
 * @param {{ settings: Texts, link: Texts, notifications: string[], paidNumber: string }} input
 */
async function alipay({ settings, link, notifications, paidNumber }) {
  const keys = settings.AlipayAppCert
    ? {
        appCertContent: settings.AlipayAppCert,
        alipayPublicCertContent: settings.AlipayPublicKey,
        alipayRootCertContent: settings.AlipayRootCert,
      }
    : { alipayPublicKey: settings.AlipayPublicKey };
  const sdk = new AlipaySdk({
    appId: settings.AlipayAppID,
    privateKey: settings.AlipayPrivateKey,
    keyType: 'PKCS8',
    gateway: settings.AlipayURL,
    ...keys,
  });
  // The SDK works out the other parameters itself, the certificates' serial numbers among them.
  const signed = sdk.sdkExecute(link.method, {
    format: link.format,
    timestamp: link.timestamp,
    notifyUrl: link.notify_url,
    returnUrl: link.return_url,
    bizContent: JSON.parse(link.biz_content),
  });
  const trade = await sdk.exec('alipay.trade.query', { bizContent: { outTradeNo: paidNumber } }, { validateSign: true });
  return {
    link: Object.fromEntries(new URLSearchParams(signed)),
    verdicts: notifications.map((form) => sdk.checkNotifySignV2(Object.fromEntries(new URLSearchParams(form)))),
    status: trade.tradeStatus,
  };
}

/**
 * @param {{
 *   settings: Texts, providerKey: string, paidNumber: string, transaction: string,
 *   request: { method: string, uri: string, body: string, timestamp: string, nonce: string },
 *   bridge: Texts, standInResource: Texts,
 * }} input
 */
async function wechatpay({ settings, providerKey, paidNumber, transaction, request, bridge, standInResource }) {
  const { Aes, Formatter, Rsa, Wechatpay } = wechat;
  const { WechatpayMerchantID: mchid, WechatpayPrivateKey: privateKey, WechatpayAPIKey: apiKey } = settings;
  const serial = new X509Certificate(settings.WechatpayCert).serialNumber;
  const sentAt = Number(request.timestamp);
  const signature = Rsa.sign(Formatter.request(request.method, request.uri, sentAt, request.nonce, request.body), privateKey);

  // The SDK plays WeChat Pay's part here, and makes a notification.
  const [nonce, headerNonce, now] = [Formatter.nonce(12), Formatter.nonce(), Formatter.timestamp()];
  const body = JSON.stringify({
    event_type: 'TRANSACTION.SUCCESS',
    summary: '支付成功',
    resource: {
      algorithm: 'AEAD_AES_256_GCM',
      nonce,
      associated_data: 'transaction',
      ciphertext: Aes.AesGcm.encrypt(transaction, apiKey, nonce, 'transaction'),
    },
  });

  const certs = { [settings.WechatpayPublicKeyID]: settings.WechatpayPublicKey };
  const sdk = new Wechatpay({ mchid, serial, privateKey, certs, baseURL: settings.WechatpayURL, proxy: false });
  const answer = await sdk.chain(`v3/pay/transactions/out-trade-no/${paidNumber}`).get({ params: { mchid } });
  return {
    authorization: Formatter.authorization(mchid, request.nonce, signature, sentAt, serial),
    paySign: Rsa.sign(Formatter.joinedByLineFeed(bridge.appId, bridge.timeStamp, bridge.nonceStr, bridge.package), privateKey),
    body,
    header: {
      'Wechatpay-Timestamp': String(now),
      'Wechatpay-Nonce': headerNonce,
      'Wechatpay-Signature': Rsa.sign(Formatter.response(now, headerNonce, body), providerKey),
    },
    decrypted: Aes.AesGcm.decrypt(standInResource.ciphertext, apiKey, standInResource.nonce, standInResource.associated_data),
    state: answer.data.trade_state,
  };
}

const ask = process.argv[2] === 'alipay' ? alipay : wechatpay;
process.stdout.write(JSON.stringify(await ask(/** @type {never} */ (await json(process.stdin)))));
