import { get, send } from '../../shared/api.js';
import { Action, Heading } from '../../shared/controls.js';
import { yuan } from '../../shared/format.js';
import { html } from '../../shared/html.js';
import { t } from '../../shared/language.js';
import { useLoad, whenLoaded } from '../../shared/load.js';
import { redirect } from '../../shared/router.js';
import { Note } from '../../shared/states.js';

/**
 * The page that stands in for a payment provider under `snapup dev`.
 * @param {PageProps} props
 */
export function CheckoutPage({ id }) {
  const payment = useLoad(
    /** @returns {Promise<{orderId: string, title: string, amount: number}>} */ () => get(`/payment/demo/${id}`), [id],
  );
  return html`<div class="stack narrow">
    <${Heading} title=${t('演示收银台', 'Demo checkout')} />
    ${whenLoaded(payment, ({ orderId, title, amount }) => html`<div class="card stack checkout">
      <p class="muted">${title}</p>
      <b class="number">${yuan(amount)}</b>
      <${Note}>${t('这是演示，不会产生真实扣款。', 'This is a demo: no real money moves.')}<//>
      <${Action} class="button primary"
        run=${() => send(`POST /payment/demo/${id}`).then(() => redirect(`/orders/${orderId}`))}>
        ${t('确认支付', 'Confirm the payment')}
      <//>
      <a class="button quiet" href="#/orders/${orderId}">${t('暂不支付', 'Not now')}</a>
    </div>`)}
  </div>`;
}
