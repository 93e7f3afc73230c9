import { html, useEffect, useRef, useState } from './html.js';
import { Failure, Loading } from './states.js';

/**
 * @template T
 * @typedef {object} Loaded
 * @property {T | undefined} data the last answer, kept when a later request fails
 * @property {boolean} ready whether any answer has come
 * @property {unknown} error
 * @property {() => void} reload
 * @property {(data: T) => void} set replaces the data, and drops any request in flight
 */

/**
 * A hook that fetches data whenever deps change. With `every`, it also keeps fetching while the tab is visible.
 * Each pause starts when the last answer arrives, and varies a little so that a crowd does not ask all at once.
 * @template T
 * @param {() => Promise<T>} fetchData
 * @param {unknown[]} deps
 * @param {(data: T | undefined) => number} [every] milliseconds until the next request, or 0 for none
 * @returns {Loaded<T>}
 */
export function useLoad(fetchData, deps, every) {
  const subject = JSON.stringify(deps);
  const [answer, setAnswer] = useState(
    /** @type {{subject?: string, data?: T, ready?: boolean, error?: unknown}} */ ({}),
  );
  const current = answer.subject === subject ? answer : {};
  const latest = useRef(0);

  /** @param {T} data */
  function set(data) {
    latest.current++;
    setAnswer({ subject, data, ready: true });
  }
  function reload() {
    const mine = ++latest.current;
    fetchData().then(
      (data) => mine === latest.current && set(data),
      (error) => mine === latest.current
        && setAnswer((old) => ({ ...(old.subject === subject && old), subject, error })),
    );
  }
  useEffect(reload, [subject]);

  const pause = current.subject ? (every?.(current.data) ?? 0) : 0;
  useEffect(() => {
    if (!pause) return undefined;
    const wake = () => document.hidden || reload();
    const timer = setTimeout(wake, pause * (current.error ? 3 : 1) * (0.9 + Math.random() / 5));
    document.addEventListener('visibilitychange', wake);
    return () => {
      clearTimeout(timer);
      document.removeEventListener('visibilitychange', wake);
    };
  }, [answer, pause]);

  return { data: current.data, ready: current.ready ?? false, error: current.error, reload, set };
}

/**
 * Renders the data, or why it is not there yet.
 * @template T
 * @param {Loaded<T>} loaded
 * @param {(data: T) => View} render
 */
export function whenLoaded(loaded, render) {
  if (loaded.ready) return render(/** @type {T} */ (loaded.data));
  return loaded.error ? html`<${Failure} error=${loaded.error} retry=${loaded.reload} />` : html`<${Loading} />`;
}

/**
 * A hook that tells whether the element that is given `ref` is on the screen or close to it.
 * @returns {[{current: HTMLElement | null}, boolean]}
 */
export function useInView() {
  const ref = useRef(/** @type {HTMLElement | null} */ (null));
  const [inView, setInView] = useState(false);
  useEffect(() => {
    const observer = new IntersectionObserver(
      (entries) => setInView(entries.at(-1)?.isIntersecting ?? false), { rootMargin: '200px' },
    );
    if (ref.current) observer.observe(ref.current);
    return () => observer.disconnect();
  }, []);
  return [ref, inView];
}
