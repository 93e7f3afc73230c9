import htm from '../vendor/htm.js';
import { h } from '../vendor/preact.js';

export { useEffect, useLayoutEffect, useRef, useState } from '../vendor/hooks.js';

/** Markup whose interpolated values are always text or nodes, never HTML. */
export const html = htm.bind(h);
