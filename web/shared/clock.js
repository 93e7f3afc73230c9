import { useEffect, useState } from './html.js';

// The server's time minus performance.now(), which is used because changing the device's clock does not affect it.
let offset = Date.now() - performance.now();
let uncertainty = Infinity;

/** The server's time, in Unix milliseconds. */
export const serverNow = () => performance.now() + offset;

/**
 * Estimates the server's time from an answer that has just arrived. The estimate is replaced if this round trip was
 * quicker, and so more exact, or if the answer shows that it is wrong, as happens after the device has slept.
 * @param {string} now the time in the answer
 * @param {number} askedAt performance.now() when the request left
 */
export function syncClock(now, askedAt) {
  const halfTrip = (performance.now() - askedAt) / 2;
  const measured = Date.parse(now) - askedAt - halfTrip;
  if (halfTrip < uncertainty || Math.abs(measured - offset) > halfTrip + uncertainty) {
    offset = measured;
    uncertainty = halfTrip;
  }
}

/** A hook that returns the server's time, and renders the component again at the start of each second. */
export function useNow() {
  const [ticks, setTicks] = useState(0);
  useEffect(() => {
    const timer = setTimeout(() => setTicks(ticks + 1), 1000 - (serverNow() % 1000));
    return () => clearTimeout(timer);
  }, [ticks]);
  return serverNow();
}

/** @param {number} ms */
export const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
