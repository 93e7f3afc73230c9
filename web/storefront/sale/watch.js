import { useNow } from '../../shared/clock.js';
import { useInView, useLoad } from '../../shared/load.js';
import { fetchStatus } from '../../shared/sale.js';
import { awaitsDraw, phaseOf } from '../../shared/words.js';
import { recheckBanners } from '../notices/banners.js';
import { useNoticesAbout } from '../notices/inbox.js';
import { useEligibility } from './eligibility.js';
import { usePurchase } from './purchase.js';
import { useRevised } from './revised.js';
import { useWaitingList } from './waiting.js';

const pausesMs = { open: 1000, upcoming: 5000, entering: 5000, drawing: 1000, paused: 3000, soldOut: 3000, ended: 0 };

/** @typedef {ReturnType<typeof useWatch>} Watch */

/**
 * A hook that follows a sale and the shopper's part in it, for as long as the element that is given `ref` is in view.
 * @param {Api.Sale} listed
 */
export function useWatch(listed) {
  const now = useNow();
  const [ref, inView] = useInView();
  const status = useLoad(
    () => fetchStatus(listed.id), [listed.id], (known) => (inView ? pausesMs[phaseOf(known ?? listed, now)] : 0),
  );
  /** @type {Api.Sale} */
  const sale = useRevised(listed, status.data);
  const phase = phaseOf(sale, now);
  // Most of a crowd arrives before the sale opens, when nobody can have an order, an offer or a place in line.
  const untouched = now < Date.parse(sale.beginTime) && sale.stock > 0 && sale.stock === sale.total;
  const waiting = useWaitingList(sale, status.data?.waiting ?? 0, untouched && !sale.draw);
  const purchase = usePurchase(sale, untouched || awaitsDraw(sale), () => {
    status.reload();
    if (waiting.state !== 'none') waiting.reload();
    recheckBanners();
  });
  const isHolder = purchase.held.length > 0;
  const obstacle = useEligibility(sale, inView && phase !== 'ended' && !isHolder, now);
  useNoticesAbout(sale.id, () => [status, waiting, purchase].forEach(({ reload }) => reload()));
  return { ref, now, sale, phase, isStale: !!status.error, waiting, purchase, obstacle };
}
