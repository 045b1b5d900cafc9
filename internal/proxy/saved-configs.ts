// Remembers each Gateway's last valid ProxyConfig settings in memory, for proxies that are not pods. The translator falls
// back on them when a parametersRef breaks. Otherwise a typo there would put the proxy on the defaults, for TLS and
// trusted proxies too. Proxies in pods have theirs in a ConfigMap: see kubernetes/saved-config.ts.
import type { Subscription } from "rxjs";
import type { Collection } from "../collection/collection.ts";
import type { Input } from "../collection/input.ts";
import type { ConfigLayers, Gateway } from "../ir/gateway.ts";

/**
 * Copies valid settings from `gateways` to `saved`, by the Gateway's key, and forgets those of a deleted Gateway, until
 * the result is unsubscribed from.
 */
export function saveConfigsInMemory(gateways: Collection<Gateway>, saved: Input<ConfigLayers>): Subscription {
  return gateways.watch().subscribe((batch) => {
    for (const { key, value: gateway } of batch) {
      if (!gateway) saved.set(key, undefined);
      // `layers` has the settings of the class and of the Gateway, unmerged. It is undefined if they cannot be read.
      else if (gateway.layers) saved.set(key, gateway.layers);
    }
  });
}
