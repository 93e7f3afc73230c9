import { useEffect, useState } from './html.js';

// The server's time minus the page's steady clock, which the user cannot set.
let offset = Date.now() - performance.now();
let uncertainty = Infinity;

/** The server's time, in Unix milliseconds. */
export const serverNow = () => performance.now() + offset;

/**
 * Learns the server's time from an answer that has just arrived. A quicker round trip wins,
 * and so does any answer that proves the estimate wrong, as after the device has slept.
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

/** A hook: the server's time, rendering again as each of its seconds begins. */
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
