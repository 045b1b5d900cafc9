// Lists the routes that a virtual host is built from. Envoy never falls back from one virtual host to another, so the
// host `a.example.com` needs its own routes, and also copies of the routes for `*.example.com` and of those with no
// hostname. Copies cost memory, and ../../budget/copies.ts decides which hosts get them. A host that goes without a
// protected route gets a placeholder that answers 500 instead (placeholder-routes.ts).
//
// A route is "protected" if it has access control of its own. An "entry" is a route on one listener under one of its
// hostnames. `derive` is a cached map over a collection,
// and `expand` a cached flatMap with new keys (see collection/collection.ts).
import type { Collection } from "../../../collection/collection.ts";
import { derive, type Read } from "../../../collection/derive.ts";
import { expand } from "../../../collection/expand.ts";
import { Index } from "../../../collection/index.ts";
import type { HttpRule } from "../../../ir/http.ts";
import { keyIn } from "../../../ir/keys.ts";
import { RouteCopies } from "../../budget/copies.ts";
import { type CopyGroup, copyGroupKey, mayProtect } from "../../budget/copy-cost.ts";
import { matchesAll } from "../../route/http/matches.ts";
import { coveringHostnames, isWildcard } from "../hostnames.ts";
import { hostKey, type Host, Hosts, type RouteEntry } from "../hosts.ts";
import { placeholderFor, trimPlaceholder } from "./placeholder-routes.ts";

type HttpEntry = RouteEntry<HttpRule>;

/**
 * One namespace's unprotected routes, or its protected ones, under one wildcard on one listener. A host gets copies of
 * all the routes in a set, or of none.
 */
interface CopySet extends CopyGroup {
  readonly namespace: string;
  /** Its routes are over their budget, so no host gets them. */
  readonly isRefused: boolean;
}

/** Indexes the routes that have a wildcard or no hostname, by the sets in which they are copied. */
export class CoveringRoutes {
  readonly #entriesBySet: Index<HttpEntry>;
  /** The sets of all namespaces, by wildcard and by whether they are protected. */
  readonly #setsByGroup: Index<CopySet>;
  /** The placeholder for each set of protected routes. */
  readonly #placeholders: Collection<HttpEntry>;

  constructor(
    private readonly hosts: Hosts<HttpRule>,
    private readonly copies: RouteCopies,
  ) {
    const copied = derive("copiedEntries", hosts.entries, (entry) => (isWildcard(entry.hostname) ? entry : undefined));
    this.#entriesBySet = new Index(copied, (entry) => copySetKey(copySetFor(entry)));
    const copySets = expand("copySets", [copied], (entry) => [copySetFor(entry)], copySetKey);
    this.#setsByGroup = new Index(copySets, copyGroupKey);
    const placeholders = derive("standIns", copySets, (set, read, key) =>
      set.isProtected ? placeholderFor(read.lookup(this.#entriesBySet, key)) : undefined,
    );
    // A placeholder goes into every host under its wildcard, so it is cut shorter as their number grows.
    this.#placeholders = derive("fittedStandIns", placeholders, (placeholder, read) =>
      trimPlaceholder(placeholder, copies.hostsUnder(read, placeholder.hostKey)),
    );
  }

  /** Returns a host's routes, in one list for each hostname that covers the host, narrowest first. */
  entriesByRank(read: Read, host: Host): HttpEntry[][] {
    const { listener, hostname } = host;
    // Routes with a wider hostname than their listener's are served on the listener's, so none is a copy there.
    if (hostname === listener.hostname) return this.hosts.entriesByRank(read, host);

    const ownEntries = this.hosts.entriesAt(read, host);
    // No request gets past a rule that matches everything, so copies after it would be useless. Protected routes are
    // copied anyway, since they may override that rule (see takeovers.ts).
    const hasCatchAll = ownEntries.some(({ rules }) => rules.some(({ match }) => matchesAll(match)));
    const wantedProtection = hasCatchAll ? [true] : [true, false];

    const copiesFrom = (wildcard: string): HttpEntry[] => {
      const sets = wantedProtection.flatMap((isProtected) =>
        read.lookup(this.#setsByGroup, copyGroupKey({ wildcard: hostKey(listener, wildcard), isProtected })),
      );
      return sets.flatMap((set) => {
        const isCopied = !set.isRefused && this.copies.areCopiedTo(read, set.namespace, set.isProtected, host);
        if (isCopied) return read.lookup(this.#entriesBySet, copySetKey(set));
        return read.get(this.#placeholders, copySetKey(set)) ?? [];
      });
    };
    return [ownEntries, ...coveringHostnames(hostname).slice(1).map(copiesFrom)];
  }
}

function copySetFor(entry: HttpEntry): CopySet {
  return {
    wildcard: entry.hostKey,
    namespace: entry.route.namespace,
    isProtected: mayProtect(entry),
    isRefused: !!entry.isRefused,
  };
}

function copySetKey(set: CopySet): string {
  return keyIn(copyGroupKey(set), set.namespace, String(set.isRefused));
}
