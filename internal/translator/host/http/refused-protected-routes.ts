// Keeps a "protected" route's own access control from being lost when the route is over its namespace's budget. Such a
// route is not copied into narrower hosts, and may not even keep its matches on its own hosts, so its requests go to
// the next matching rule. If `/admin` is refused, the same team's open rule for `/` would then serve `/admin` from the
// same backend. So on the hosts concerned, that namespace's rules for the same or wider hostnames answer 500.
//
// To "close" a rule is to make it answer 500. A hostname's "rank" is its index among those that cover a host,
// narrowest first.
import { uniq } from "es-toolkit";
import type { Read } from "../../../collection/derive.ts";
import { expand, type Sources } from "../../../collection/expand.ts";
import { Index } from "../../../collection/index.ts";
import { onceEach } from "../../../collection/once-each.ts";
import type { HttpRule } from "../../../ir/http.ts";
import { keyIn } from "../../../ir/keys.ts";
import type { Route } from "../../route/routes.ts";
import { coveringHostnames, isWildcard } from "../hostnames.ts";
import { hostKey, type Host, type RouteEntry } from "../hosts.ts";
import { failClosed } from "./fail-closed.ts";
import { isFixedRefusal } from "./requirements.ts";

/**
 * A gap says that a namespace's rules under one hostname, and under wider ones,
 * might get the requests of a refused route.
 */
interface Gap {
  readonly hostKey: string;
  readonly namespace: string;
  /** The refused route has kept its matches on this hostname, and is missing only from the narrower hosts. */
  readonly onlyNarrower: boolean;
}

/** Records where the requests of refused, protected routes could end up. */
export class RefusedProtectedRoutes {
  readonly #gapsByHost: Index<Gap>;

  constructor(routes: Sources<Route<HttpRule>>) {
    // `expand` is a cached flatMap: a gap exists for as long as some route leaves it.
    const gaps = expand("unguardedHosts", routes, gapsLeftBy, (gap) =>
      keyIn(gap.hostKey, gap.namespace, String(gap.onlyNarrower)),
    );
    this.#gapsByHost = new Index(gaps, (gap) => gap.hostKey);
  }

  /**
   * Takes a host's routes, in one list for each hostname that covers it, and closes the routes that might get a refused
   * route's requests. Routes with a narrower hostname than that route came before it anyway, and stay as they are.
   */
  closeAffectedRules(
    read: Read,
    { listener, hostname }: Host,
    entriesByRank: RouteEntry<HttpRule>[][],
  ): RouteEntry<HttpRule>[][] {
    const closedNamespaces = new Set<string>();
    return coveringHostnames(hostname).map((routeHostname, rank) => {
      const isHostNarrower = rank > 0 && hostname !== listener.hostname;
      for (const { namespace, onlyNarrower } of read.lookup(this.#gapsByHost, hostKey(listener, routeHostname)))
        if (isHostNarrower || !onlyNarrower) closedNamespaces.add(namespace);
      return (entriesByRank[rank] ?? []).map((entry) =>
        closedNamespaces.has(entry.route.namespace) ? { ...entry, rules: entry.rules.map(closeRule) } : entry,
      );
    });
  }
}

/** Returns a route's gaps. `refusedOn` lists the listeners on which it is over budget. */
function gapsLeftBy({ refusedOn = [], hostnames, metadata: { namespace } }: Route<HttpRule>): Gap[] {
  return refusedOn
    .filter((refused) => refused.isProtected)
    .flatMap(({ listener, keepsMatches = false }) => {
      // Without its matches the route may have no virtual host either, so its requests may go to any wider one.
      const affected = keepsMatches ? hostnames.filter(isWildcard) : uniq(hostnames.flatMap(coveringHostnames));
      return affected.map((hostname) => ({
        hostKey: hostKey(listener, hostname),
        namespace,
        onlyNarrower: keepsMatches,
      }));
    });
}

/**
 * Returns the rule changed to answer 500. It keeps its access requirements, so that newer routes of other namespaces
 * still cannot take its requests. It is memoized by identity, so all hosts get the same object, which is encoded once.
 */
const closeRule = onceEach((rule: HttpRule): HttpRule => {
  const { origin, match, ranksAs, checks, auth, unenforcedPolicies, action } = rule;
  const isPlaceholder = action.type === "respond" && action.why === "not-copied";
  if (isPlaceholder || isFixedRefusal(rule)) return rule;
  // An empty `auth` keeps a rule protected without running its ExternalAuth filters.
  return failClosed({ origin, match, ranksAs, checks, auth: auth ? [] : undefined, unenforcedPolicies }, "lost-guard");
});
