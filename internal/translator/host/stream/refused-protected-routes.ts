// Keeps a TLS, TCP or UDP route's IP list from being lost when the route is over its namespace's budget. Such a route
// normally keeps its hostnames and closes their connections, but there may be no room even for that. Its connections
// would then fall to another route of the namespace, which may well lead to the same backend with no IP list. This file
// finds those other routes, and streams.ts closes their connections.
import type { Collection } from "../../../collection/collection.ts";
import type { Read } from "../../../collection/derive.ts";
import { expand, type Sources } from "../../../collection/expand.ts";
import { keyIn } from "../../../ir/keys.ts";
import { type ListenerRef, portNameOf } from "../../gateway/listeners.ts";
import type { Route } from "../../route/routes.ts";
import type { StreamRule } from "../../route/stream/stream-route.ts";
import { coveringHostnames } from "../hostnames.ts";
import type { Host } from "../hosts.ts";

/** Records the ports and hostnames of the routes that have an IP list, and have been left out altogether. */
export class RefusedProtectedStreamRoutes {
  // Both are sets of keys that begin with the route's namespace, kept up to date by `expand`, a cached flatMap. Ports
  // and hostnames are recorded separately, since recording each pair would cost as much as the route that was refused.
  readonly #ports: Collection<string>;
  /**
   * A route for `a.example.com` has the keys "at a.example.com", "under *.example.com", "under *.com" and "under *".
   */
  readonly #hostnames: Collection<string>;

  constructor(routes: Sources<Route<StreamRule>>) {
    this.#ports = expand("unguardedPorts", routes, portKeys, String);
    this.#hostnames = expand("unguardedHostnames", routes, hostnameKeys, String);
  }

  /**
   * Whether the route that was chosen for a host might be getting the connections of a refused route in `namespace`.
   * `rank` is the index of the chosen route's own hostname among those that cover the host, narrowest first.
   */
  mustClose(read: Read, { listener, hostname }: Host, namespace: string, rank: number): boolean {
    if (!read.get(this.#ports, keyIn(namespace, listener.gateway, portNameOf(listener)))) return false;
    // A refused route with a wider hostname than the chosen one would not have had these connections anyway.
    const atLeastAsNarrow = coveringHostnames(hostname).slice(0, rank + 1);
    const keys = [keyIn("under", hostname), ...atLeastAsNarrow.map((name) => keyIn("at", name))];
    return keys.some((key) => read.get(this.#hostnames, keyIn(namespace, key)));
  }
}

/**
 * Returns the listeners on which a route has an IP list, and no room to close its own connections. `refusedOn` lists
 * the listeners where it is over budget, each with the rules that are left of it.
 */
function listenersLeftOpen({ refusedOn = [] }: Route<StreamRule>): ListenerRef[] {
  return refusedOn
    .filter(({ rules, isProtected }) => isProtected && rules.length === 0)
    .map(({ listener }) => listener);
}

function portKeys(route: Route<StreamRule>): string[] {
  const { namespace } = route.metadata;
  return listenersLeftOpen(route).map((listener) => keyIn(namespace, listener.gateway, portNameOf(listener)));
}

function hostnameKeys(route: Route<StreamRule>): string[] {
  if (listenersLeftOpen(route).length === 0) return [];
  return route.hostnames
    .flatMap((hostname) => coveringHostnames(hostname).map((name, rank) => keyIn(rank === 0 ? "at" : "under", name)))
    .map((key) => keyIn(route.metadata.namespace, key));
}
