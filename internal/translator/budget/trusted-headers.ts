// Every rule that leads to a backend removes all the identity headers that other rules vouch for to it.
import type { Collection } from "../../collection/collection.ts";
import { derive, type Read } from "../../collection/derive.ts";
import type { Sources } from "../../collection/expand.ts";
import { keyIn } from "../../ir/gateway.ts";
import type { HttpRule } from "../../ir/http.ts";
import { identitiesOf, type TrustedHeader } from "../http/identity-headers.ts";
import type { Route, Served } from "../routes.ts";
import { SharedLists } from "./shared-lists.ts";

/** From one namespace to one backend. */
const MAX_HEADERS = 256;
/** A longer name counts as several. */
const NAME_LENGTH = 64;
/** In bytes, for each header that a rule removes. */
const REMOVAL = 512;
/** Headers are weighed in lots of this many, so that one more seldom has any route weighed again. */
const LOT = 16;

export class TrustedHeaderLimit extends SharedLists<HttpRule> {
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
    this.#weights = derive("trustedHeaderWeights", this.sizes, (size) =>
      size < LOT ? undefined : REMOVAL * LOT * Math.floor(Math.min(size, MAX_HEADERS) / LOT),
    );
  }

  /** What the headers of the route's own namespace add to one copy of its rules, at most. */
  weightIn(read: Read, namespace: string, { rules, backends }: Served<HttpRule>): number {
    const lists = new Set(backends.flatMap(({ target }) => identitiesOf(target)));
    return (
      rules.length * [...lists].reduce((sum, list) => sum + (read.get(this.#weights, keyIn(namespace, list)) ?? 0), 0)
    );
  }
}

/** The server of a policy's `forwardAuth` trusts the headers that the policy's other access rules set. */
function trustedByAuthServers({ rules }: Route<HttpRule>): TrustedHeader[] {
  const servers = new Set(rules.flatMap(({ checks = [] }) => checks.flatMap(({ authServer }) => authServer ?? [])));
  return [...servers].flatMap(({ backend, identityHeaders }) =>
    identityHeaders.map((header) => ({ backend: `the auth server ${backend.split("/", 2).join("/")}`, header })),
  );
}
