import { codeOf, send } from '../../shared/api.js';
import { Action, badge } from '../../shared/controls.js';
import { html } from '../../shared/html.js';
import { t } from '../../shared/language.js';
import { offer } from '../../shared/offer.js';
import { go } from '../../shared/router.js';
import { toast } from '../../shared/toast.js';
import { sentToLogin } from '../login.js';

/** @param {{voucher: Api.Voucher}} props */
export function VoucherCard({ voucher }) {
  async function buy() {
    if (sentToLogin()) return;
    try {
      go(`/orders/${await send(`POST /voucher-order/voucher/${voucher.id}`)}`);
    } catch (error) {
      if (!['no_answer', 'outcome_unknown'].includes(codeOf(error))) throw error;
      toast(t('不确定是否已下单，请先查看订单', 'The order may have gone through; check your orders first'), 'bad');
      go('/orders');
    }
  }
  return html`<article class="card ticket">
    ${offer(voucher, badge(t('随时可买', 'Any time')))}
    <div class="ticket-stub"><${Action} class="button dark" run=${buy}>${t('购买', 'Buy')}<//></div>
  </article>`;
}
