import { serverNow } from '../../shared/clock.js';
import { html } from '../../shared/html.js';
import { t } from '../../shared/language.js';
import { wallClock } from './times.js';

export const usualEntryTimeMs = 3_600_000;

/**
 * A draw cannot close at once, so times that are still as they were suggested move to leave room for entries.
 * @param {HTMLFormElement} form
 */
function leaveTimeForEntries({ beginTime, endTime }) {
  if ([beginTime, endTime].some((input) => input.value !== input.defaultValue)) return;
  const lengthMs = Date.parse(endTime.value) - Date.parse(beginTime.value);
  beginTime.value = wallClock(serverNow() + usualEntryTimeMs);
  endTime.value = wallClock(serverNow() + usualEntryTimeMs + lengthMs);
}

/**
 * Chooses between first come, first served and a draw, in a form that has timeFields.
 * @param {{isDraw: boolean, setDraw: (isDraw: boolean) => void}} props
 */
export function MethodField({ isDraw, setDraw }) {
  /** @param {{currentTarget: {form: HTMLFormElement}}} event */
  function chooseDraw({ currentTarget: { form } }) {
    leaveTimeForEntries(form);
    setDraw(true);
  }
  return html`<fieldset class="field">
    <legend>${t('销售方式', 'How it is sold')}</legend>
    <div class="tabs">
      <button type="button" aria-pressed=${!isDraw} onClick=${() => setDraw(false)}>
        ${t('先到先得', 'First come, first served')}
      </button>
      <button type="button" aria-pressed=${isDraw} onClick=${chooseDraw}>${t('抽签', 'A draw')}</button>
    </div>
    <small class="muted">${isDraw
      ? t(
        '创建后即可报名，截止时间须在将来。届时抽出顺序，中签者限时购买，其余的人依次候补。手速不算数，任何人都能核验。',
        'People enter from now until entries close, which must be in the future. An order is then drawn: winners get timed offers, and the rest wait in line. Speed gives no edge, and anyone can check it.',
      )
      : t('开抢后谁快谁得，而脚本比人快。', 'The fastest get the units when it begins, and scripts are faster than people.')}
    </small>
  </fieldset>`;
}
