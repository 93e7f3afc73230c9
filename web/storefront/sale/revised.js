import { call } from '../../shared/api.js';
import { useRef } from '../../shared/html.js';
import { useLoad } from '../../shared/load.js';

const retryMs = 1000;

// A status leaves these out when they are not set, so it would not overwrite what the listing said.
const unsetFacts = { draw: false, drawn: false, withdrawn: false, eligibility: undefined, payWithinSeconds: undefined };

/**
 * A hook that joins a sale's listing with its latest status. After an edit it reads the listing again, so that someone
 * who is waiting for the sale sees its present price and terms.
 * @param {Api.Sale} listed
 * @param {Api.SaleStatus} [status]
 * @returns {Api.Sale}
 */
export function useRevised(listed, status) {
  const wanted = status && status.revision > listed.revision ? status.revision : 0;
  const reread = useLoad(
    /** @returns {Promise<Api.Sale | undefined>} */
    async () => (wanted ? call(`GET /voucher/${listed.id}`, { anonymous: true }) : undefined),
    [listed.id, wanted],
    (found) => ((found?.revision ?? 0) < wanted ? retryMs : 0),
  );
  const latest = useRef(listed);
  // A shop's own list leaves the shop's name out, and its cards stay that way.
  if (reread.data) latest.current = { ...reread.data, shopName: listed.shopName };
  const known = wanted && latest.current.id === listed.id ? latest.current : listed;
  return status ? { ...known, ...unsetFacts, ...status } : known;
}
