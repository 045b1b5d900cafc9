// Finds where a tenant's ListenerSet takes a hostname away from ("displaces") a wider listener on the same port. A
// "tenant" is any namespace other than the Gateway's own, and a route is "protected" if it has access control of its
// own. Say the Gateway's listener for `*.example.com` has a protected route for `shop.example.com`, and a tenant adds a
// listener for exactly that name. The tenant's routes would then get the protected requests. So virtual-hosts.ts
// compares the displaced listener's rules with the tenant's, as takeovers.ts does for rules on one listener.
import type { Collection } from "../../../collection/collection.ts";
import { derive, type Read } from "../../../collection/derive.ts";
import type { Sources } from "../../../collection/expand.ts";
import type { HttpRule } from "../../../ir/http.ts";
import { keyIn } from "../../../ir/keys.ts";
import { type ListenerRef, listenerRefOf, portNameOf } from "../../gateway/listeners.ts";
import { type Route, servedOn } from "../../route/routes.ts";
import { coveringHostnames } from "../hostnames.ts";
import { findOwner, type Host, type HostnameOwner, routeHosts } from "../hosts.ts";
import { hasOwnRequirements } from "./requirements.ts";

/**
 * Whether the listener is defined outside the Gateway's namespace. A listener inside it belongs to whoever runs the
 * Gateway, who may reassign any hostname.
 */
function belongsToTenant({ gatewayNamespace, origin }: ListenerRef): boolean {
  return origin.namespace !== gatewayNamespace;
}

/**
 * Returns the wider listeners that a tenant's listener takes its hostname from, narrowest first. `owners` holds the
 * listener that has each hostname on each port.
 */
export function displacedListeners(
  owners: Collection<HostnameOwner>,
  read: Read,
  listener: ListenerRef,
): HostnameOwner[] {
  if (!belongsToTenant(listener)) return [];
  const widerHostnames = coveringHostnames(listener.hostname).slice(1);
  return widerHostnames
    .flatMap((hostname) => read.get(owners, keyIn(listener.gateway, portNameOf(listener), hostname)) ?? [])
    .filter(({ protocol, refused }) => protocol === listener.protocol && !refused);
}

/**
 * Returns, for each protected route, its hostnames that a tenant's listener has taken, as hosts of that listener. If
 * the tenant's listener has a wildcard, the comparison needs a virtual host there for each such hostname. There is one
 * collection for each kind of route. A route is looked at again when it, or the owner of one of its hostnames, changes.
 */
export function displacedHosts(
  owners: Collection<HostnameOwner>,
  routes: Sources<Route<HttpRule>>,
): Collection<Host[]>[] {
  return routes.map((source) =>
    derive(`${source.name}DisplacedHosts`, source, (route, read) => {
      const displaced: Host[] = [];
      for (const host of routeHosts(route)) {
        const { listener, hostname } = host;
        if (!servedOn(route, listener).rules.some(hasOwnRequirements)) continue;
        const owner = findOwner(owners, read, host);
        if (!owner || owner.id === listener.id || owner.protocol !== listener.protocol) continue;
        if (belongsToTenant(owner)) displaced.push({ listener: listenerRefOf(owner), hostname });
      }
      return displaced.length > 0 ? displaced : undefined;
    }),
  );
}
