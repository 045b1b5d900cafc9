// A route that is over its budget is not copied into narrower hosts, and may not even keep its matches on its own.
// Its requests then go to the next rule. If it kept some out, that must not be a more open way to the same backends.
import type { Read } from "../../collection/derive.ts";
import { expand, type Sources } from "../../collection/expand.ts";
import { Index } from "../../collection/index.ts";
import { keyIn } from "../../ir/gateway.ts";
import type { HttpRule } from "../../ir/http.ts";
import { covering, isWildcard } from "../hostnames.ts";
import { type Entry, groupOf, type Host } from "../hosts.ts";
import type { Route } from "../routes.ts";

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
    .flatMap(({ listener, rules }) => {
      const onlyNarrower = rules.length > 0;
      // Without its matches it brings no host either, so its requests may go to any wider one.
      const affected = onlyNarrower ? hostnames.filter(isWildcard) : [...new Set(hostnames.flatMap(covering))];
      return affected.map((hostname) => ({ group: groupOf(listener, hostname), namespace, onlyNarrower }));
    });
}

const CLOSED = new WeakMap<HttpRule, HttpRule>();

/** The same object for every host, so that it is encoded once. */
function closeRule(rule: HttpRule): HttpRule {
  const { origin, match, ranksAs } = rule;
  const closed = CLOSED.get(rule) ?? {
    origin,
    match,
    ranksAs,
    action: { type: "respond", status: 500, why: "lost-guard" },
  };
  CLOSED.set(rule, closed);
  return closed;
}
