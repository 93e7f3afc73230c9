import { html } from '../../shared/html.js';
import { t } from '../../shared/language.js';
import { useLoad } from '../../shared/load.js';

/** @param {string} text */
async function draw(text) {
  const { encode } = await import('../../vendor/uqr.js');
  const { size, data } = encode(text, { ecc: 'M', border: 4 });
  return { size, path: data.flatMap((row, y) => row.map((dark, x) => (dark ? `M${x} ${y}h1v1h-1z` : ''))).join('') };
}

/**
 * Shows a redemption code as a QR code, and below that as text.
 * @param {{code: string}} props
 */
export function RedeemCode({ code }) {
  const { size = 1, path = '' } = useLoad(() => draw(code), [code]).data ?? {};
  return html`<figure class="redeem-code">
    <svg viewBox="0 0 ${size} ${size}" shape-rendering="crispEdges" role="img"
      aria-label=${t('核销二维码', 'QR code to redeem')}><path d=${path} /></svg>
    <figcaption class="mono">${code}</figcaption>
  </figure>`;
}
