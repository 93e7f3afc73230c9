import { serverNow } from '../../shared/clock.js';
import { site } from '../../shared/session.js';
import { chosenShops } from '../../shared/shop-field.js';
import { rulesOf } from '../fairness/rule-fields.js';
import { usualEntryTimeMs } from './method-field.js';
import { instant, wallClock } from './times.js';

// This file turns a voucher into what its form shows, and the form's values into what the API takes.

const usualLengthMs = 2 * 3_600_000;
const usualSeconds = 900;

export const weekdays = [1, 2, 3, 4, 5, 6, 7];

export const paysAtCounter = () => !site.value?.payMethods.length;

/**
 * What a new form starts with. With no provider nobody could meet a deadline, so there is none.
 * @returns {Partial<Api.Sale>}
 */
export const blank = () => ({
  refundExpired: true, limitPerUser: 1, offerSeconds: usualSeconds, payWithinSeconds: paysAtCounter() ? 0 : usualSeconds,
  beginTime: wallClock(serverNow()), endTime: wallClock(serverNow() + usualLengthMs),
});

/**
 * A copy lasts as long as the original, from now. A draw first leaves time to enter.
 * @param {Api.Sale} original
 * @returns {Partial<Api.Sale>}
 */
export function copyOf(original) {
  const copy = { ...original, id: undefined, draft: false, hasOrders: false };
  if (original.type !== 1) return copy;
  const begin = serverNow() + (original.draw ? usualEntryTimeMs : 0);
  const lengthMs = Date.parse(original.endTime) - Date.parse(original.beginTime);
  return { ...copy, beginTime: wallClock(begin), endTime: wallClock(begin + lengthMs) };
}

/** @param {string} [time] as the API writes it, on the shop's clock */
export const dateOf = (time = '') => time.slice(0, 10);

/** @param {string} yuan */
const fen = (yuan) => Math.round(Number(yuan) * 100);

/** @param {string} minutes */
const seconds = (minutes) => Math.round(Number(minutes) * 60);

/**
 * The fields that any voucher has.
 * @param {Values} values
 * @param {Partial<Api.Sale>} start
 */
export function voucherOf(values, start) {
  const days = weekdays.filter((day) => `day${day}` in values);
  // The inputs have no time of day, so a date that was not edited is sent as it was.
  const [validFrom, validUntil] = /** @type {const} */ (['validFrom', 'validUntil'])
    .map((name) => (values[name] === dateOf(start[name]) ? start[name] ?? '' : values[name]));
  return {
    title: values.title,
    subTitle: values.subTitle,
    rules: values.rules,
    payValue: fen(values.price),
    actualValue: fen(values.worth),
    shopIds: chosenShops(values.shopIds),
    validFrom,
    validUntil,
    validDays: days.length === weekdays.length ? [] : days,
    refundExpired: 'refundExpired' in values,
    draft: 'draft' in values,
  };
}

/**
 * The fields that a flash sale adds, apart from its stock and how it is sold.
 * @param {Values} values
 * @param {Partial<Api.Sale>} start
 */
export const saleOf = (values, start) => ({
  beginTime: instant(values.beginTime),
  endTime: instant(values.endTime),
  payWithinSeconds: seconds(values.payMinutes),
  offerSeconds: seconds(values.offerMinutes),
  limitPerUser: Number(values.limitPerUser ?? 1),
  eligibility: rulesOf(values, start.eligibility),
});

/**
 * The fields that differ. An edit sends only those, so that it does not undo what a colleague has changed meanwhile.
 * @param {Record<string, unknown>} before
 * @param {Record<string, unknown>} after
 */
export const changedFields = (before, after) => Object.fromEntries(
  Object.entries(after).filter(([name, value]) => JSON.stringify(value) !== JSON.stringify(before[name])),
);
