import { useLayoutEffect, useState } from './html.js';

/**
 * A shared value. Components that use it render again when it changes.
 * @template T
 */
export class Store {
  /** @type {Set<(value: T) => void>} */
  #listeners = new Set();

  /** @param {T} value */
  constructor(value) {
    this.value = value;
  }

  /** @param {T} value */
  set(value) {
    this.value = value;
    this.#listeners.forEach((listener) => listener(value));
  }

  /** A hook that returns the value, and renders the component again when it changes. */
  use() {
    const [, update] = useState(this.value);
    useLayoutEffect(() => {
      this.#listeners.add(update);
      update(this.value);
      return () => void this.#listeners.delete(update);
    }, []);
    return this.value;
  }
}
