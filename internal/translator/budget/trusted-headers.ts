// Limits and weighs the identity headers that one namespace's routes set for one backend. These are headers such as
// `X-User`, in which authentication tells the backend who the client is. So that clients cannot forge them, every rule
// that leads to a backend must remove all such headers that it does not set itself (../host/http/identity-headers.ts),
// so each further header adds to the "weight" (estimated bytes of proxy memory) of all those rules. The newest route
// that would go past the limit is refused.
import { sumBy, uniq } from "es-toolkit";
import type { Collection } from "../../collection/collection.ts";
import { derive, type Read } from "../../collection/derive.ts";
import type { Sources } from "../../collection/expand.ts";
import { withoutDots } from "../../ir/backend.ts";
import type { HttpRule } from "../../ir/http.ts";
import { keyIn } from "../../ir/keys.ts";
import { keyOf } from "../../object/ref.ts";
import { backendIdentities, type TrustedHeader } from "../backend/trusted-headers.ts";
import type { Route, Served } from "../route/routes.ts";
import { SharedListLimit } from "./shared-lists.ts";

/** The most different headers from one namespace to one backend. */
const MAX_HEADERS = 256;
/** A header counts once for every so many characters of its name. */
const NAME_LENGTH = 64;
/** The weight, in bytes, of each header that a rule removes. */
const REMOVAL_WEIGHT = 512;
/**
 * Headers are weighed in whole batches of this many, so that adding one header usually changes no weight, and no
 * route's cost is recomputed.
 */
const BATCH_SIZE = 16;

/** Counts each namespace's identity headers for each backend. */
export class TrustedHeaderLimit extends SharedListLimit<HttpRule> {
  /** What the headers add to each rule that leads to the backend, by namespace and backend. */
  readonly #weights: Collection<number>;

  constructor(routes: Sources<Route<HttpRule>>) {
    super("trustedHeader", routes, {
      limit: MAX_HEADERS,
      itemsOf: (route) =>
        [...(route.trustedHeaders ?? []), ...trustedByAuthServers(route)].map(({ backend, header }) => ({
          list: backend,
          item: header,
          size: Math.ceil(header.length / NAME_LENGTH),
        })),
      messageFor: (backend, namespace) =>
        `This route would take namespace ${namespace} past its limit of ${MAX_HEADERS} identity headers for ${backend}. ` +
        "Have its routes and policies use the same names for them.",
    });
    // `sizes` is the number of headers for each namespace and backend, and `derive` is a cached map over it.
    this.#weights = derive("trustedHeaderWeights", this.sizes, (headers) => {
      const batches = Math.floor(Math.min(headers, MAX_HEADERS) / BATCH_SIZE);
      return batches > 0 ? REMOVAL_WEIGHT * BATCH_SIZE * batches : undefined;
    });
  }

  /**
   * Returns an upper bound on the weight that a route's rules gain, on one virtual host, by removing the identity
   * headers of the route's own namespace.
   */
  removalWeight(read: Read, namespace: string, { rules, backends }: Served<HttpRule>): number {
    // An identity names the Service or other target behind a backend, whatever settings it is reached with.
    const identities = uniq(backends.flatMap(({ target }) => backendIdentities(target)));
    const perRule = sumBy(identities, (identity) => read.get(this.#weights, keyIn(namespace, identity)) ?? 0);
    return rules.length * perRule;
  }
}

/**
 * Returns the headers that the route's external auth servers trust. The server of a policy's `forwardAuth` trusts the
 * headers that the policy's other access rules set.
 */
function trustedByAuthServers({ rules }: Route<HttpRule>): TrustedHeader[] {
  const servers = uniq(rules.flatMap(({ checks = [] }) => checks.flatMap(({ authServer }) => authServer ?? [])));
  return servers.flatMap(({ object, identityHeaders }) =>
    identityHeaders.map((header) => ({ backend: `the auth server ${withoutDots(keyOf(object))}`, header })),
  );
}
