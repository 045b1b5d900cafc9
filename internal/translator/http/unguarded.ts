// A route that is over its budget is not copied into narrower hosts, and may not even keep its matches on its own.
// Its requests then go to the next rule. If it kept some out, that must not be a more open way to the same backends.
import type { Read } from "../../collection/derive.ts";
import { expand, type Sources } from "../../collection/expand.ts";
import { Index } from "../../collection/index.ts";
import { keyIn } from "../../ir/gateway.ts";
import type { HttpRule } from "../../ir/http.ts";
import { covering, isWildcard } from "../hostnames.ts";
import { type Entry, groupOf, type Host } from "../hosts.ts";
import { onceEach } from "../once-each.ts";
import type { Route } from "../routes.ts";
import { isFixedRefusal } from "./host-rule.ts";

/** A namespace's rules under this hostname, and under wider ones, might get the requests of a protected route. */
interface Gap {
  readonly group: string;
  readonly namespace: string;
  /** The route has kept its matches on this hostname, and is missing only from narrower ones. */
  readonly onlyNarrower: boolean;
}

export class Unguarded {
  readonly #gaps: Index<Gap>;

  constructor(routes: Sources<Route<HttpRule>>) {
    const gaps = expand("unguardedHosts", routes, gapsOf, ({ group, namespace, onlyNarrower }) =>
      keyIn(group, namespace, String(onlyNarrower)),
    );
    this.#gaps = new Index(gaps, ({ group }) => group);
  }

  /** Takes a list for each hostname that covers the host. Routes under a narrower one came first anyway, and stay as they are. */
  close(read: Read, { listener, hostname }: Host, lists: Entry<HttpRule>[][]): Entry<HttpRule>[][] {
    const closed = new Set<string>();
    return covering(hostname).map((each, rank) => {
      const isNarrower = rank > 0 && hostname !== listener.hostname;
      for (const { namespace, onlyNarrower } of read.lookup(this.#gaps, groupOf(listener, each)))
        if (isNarrower || !onlyNarrower) closed.add(namespace);
      return (lists[rank] ?? []).map((entry) =>
        closed.has(entry.route.namespace) ? { ...entry, rules: entry.rules.map(closeRule) } : entry,
      );
    });
  }
}

function gapsOf({ refusedOn = [], hostnames, metadata: { namespace } }: Route<HttpRule>): Gap[] {
  return refusedOn
    .filter(({ isProtected }) => isProtected)
    .flatMap(({ listener, keepsMatches: onlyNarrower = false }) => {
      // Without its matches it may bring no host either, so its requests may go to any wider one.
      const affected = onlyNarrower ? hostnames.filter(isWildcard) : [...new Set(hostnames.flatMap(covering))];
      return affected.map((hostname) => ({ group: groupOf(listener, hostname), namespace, onlyNarrower }));
    });
}

/** It keeps what it demands, and so its claim against newer routes. It is one object for every host, and is encoded once. */
const closeRule = onceEach((rule: HttpRule): HttpRule => {
  const { origin, match, ranksAs, checks, auth, closedUnder } = rule;
  const action = { type: "respond", status: 500, why: "lost-guard" } as const;
  const isStandIn = rule.action.type === "respond" && rule.action.why === "not-copied";
  return isStandIn || isFixedRefusal(rule)
    ? rule
    : { origin, match, ranksAs, checks, auth: auth && [], closedUnder, action };
});
