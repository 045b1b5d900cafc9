// A ListenerSet's listener takes its hostname from the wider listeners on its port. If the set is a tenant's, that is one more
// way to take another namespace's protected requests, so the wider listeners' rules are compared with its own.
import type { Collection } from "../../collection/collection.ts";
import { derive, type Read } from "../../collection/derive.ts";
import type { Sources } from "../../collection/expand.ts";
import { keyIn } from "../../ir/gateway.ts";
import type { HttpRule } from "../../ir/http.ts";
import { covering } from "../hostnames.ts";
import { type Host, type Owner, ownerOf, routeHosts } from "../hosts.ts";
import { type Place, placeOf, portNameOf } from "../listeners.ts";
import { namespaceOf } from "../policy/traffic/missing-targets.ts";
import { type Route, servedOn } from "../routes.ts";
import { hasOwnRequirements } from "./host-rule.ts";

/** What the Gateway's own namespace does with its hostnames is the operator's choice. */
function isTenants({ gateway, origin }: Place): boolean {
  return namespaceOf(origin.object) !== namespaceOf(gateway);
}

/** The listeners that a tenant's listener takes its hostname from, narrowest first. */
export function displacedBy(owners: Collection<Owner>, read: Read, listener: Place): Owner[] {
  if (!isTenants(listener)) return [];
  return covering(listener.hostname)
    .slice(1)
    .flatMap((hostname) => read.get(owners, keyIn(listener.gateway, portNameOf(listener), hostname)) ?? [])
    .filter(({ protocol, refused }) => protocol === listener.protocol && !refused);
}

/** The hostnames of protected routes that a tenant's listener has taken. Under a wildcard, each needs a virtual host of its own. */
export function displacedHosts(owners: Collection<Owner>, routes: Sources<Route<HttpRule>>): Collection<Host[]>[] {
  return routes.map((source) =>
    derive(`${source.name}DisplacedHosts`, source, (route, read) => {
      const hosts = routeHosts(route)
        .filter(({ listener }) => servedOn(route, listener).rules.some(hasOwnRequirements))
        .flatMap(({ listener, hostname }) => {
          const owner = ownerOf(owners, read, { listener, hostname });
          const isTaken = owner && owner.id !== listener.id && owner.protocol === listener.protocol && isTenants(owner);
          return isTaken ? { listener: placeOf(owner), hostname } : [];
        });
      return hosts.length > 0 ? hosts : undefined;
    }),
  );
}
