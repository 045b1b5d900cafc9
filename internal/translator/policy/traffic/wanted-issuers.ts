// Lists the token issuers for which TrafficPolicies need OIDC discovery. The translator makes no network call: the
// provider (which feeds it the cluster's objects) fetches the discovery documents in the background, and the results
// come back as input, in `table.issuers`.
import type { Collection } from "../../../collection/collection.ts";
import { expand } from "../../../collection/expand.ts";
import { issuerKey, type WantedIssuer } from "../../../table/resources.ts";
import type { CheckedPolicy } from "./checked-policy.ts";

/**
 * Returns one entry for each namespace and issuer URL that the policies' settings looked up. `expand` flattens each
 * policy's list into one keyed collection, and keeps that up to date (see collection/expand.ts).
 */
export function wantedIssuers(policies: Collection<CheckedPolicy>): Collection<WantedIssuer> {
  return expand(
    "wantedIssuers",
    [policies],
    ({ metadata: { namespace }, settings }) =>
      settings.flatMap(({ issuers }) => issuers).map(({ url, refusesLocal }) => ({ namespace, url, refusesLocal })),
    (wanted) => `${wanted.namespace} ${issuerKey(wanted)}`,
  );
}
