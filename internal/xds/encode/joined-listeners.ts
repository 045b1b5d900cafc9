// Makes the LDS resources for the ports of the Gateways, from the IR's listeners. Each filter chain is encoded by itself and
// the bytes are joined, so that adding one ListenerSet does not encode the chains of all the others again.
//
// A `Collection` is a keyed set of values that is updated incrementally (collection/collection.ts). `expand` lists the
// items inside each value under keys of their own. `derive` is a cached map, which reruns for a key only when its
// value, or something that it got through `read`, changes.
import type { Collection } from "../../collection/collection.ts";
import { derive } from "../../collection/derive.ts";
import { expand } from "../../collection/expand.ts";
import { allChains, type FilterChain, type Listener } from "../../ir/gateway.ts";
import { keyIn, keyInGateway } from "../../ir/keys.ts";
import { Recovery } from "../recovery.ts";
import { type Resource, versioned } from "../resource.ts";
import type { ChainSettings } from "./http/connection-manager.ts";
import { encodeChainAndManagers, type EncodedChain, encodeListener } from "./listener.ts";
import { LISTENER_RECOVERY } from "./recovery-strategies.ts";
import { ScopedListener } from "./scoped-listener.ts";

/** A filter chain, with the settings of its listener that its encoding depends on. */
interface ChainWithSettings extends ChainSettings {
  readonly chain: FilterChain;
}

/** The resources of the Gateways' ports. */
interface PortResources {
  /** One LDS resource for each of the IR's listeners, under the same key. */
  readonly listeners: Collection<Resource>;
  /** The ECDS resources of the connection managers that are not in those (http/discovered-manager.ts). */
  readonly managers: Collection<Resource>;
}

export function joinedListeners(listeners: Collection<Listener>): PortResources {
  // Every filter chain of every listener, by `chainKey`.
  const chains = expand("filterChains", [listeners], chainsWithSettings, (settings) =>
    chainKey(settings, settings.chain),
  );
  // The cached bytes of each chain, by the same key. If encoding throws, `derive` leaves the key out.
  const encodedChains = derive("encodedChains", chains, encodeForEveryProxy);
  const managers = expand("connectionManagers", [encodedChains], (encoded) => encoded.managers, keyInGateway);
  const encodedListeners = derive("encodedListeners", listeners, (listener, read) => {
    const chainBytes = allChains(listener).flatMap(
      (chain) => read.get(encodedChains, chainKey(listener, chain))?.body ?? [],
    );
    // A chain is missing only if its encoding threw. The listener must not be sent without it, or a chain with a less
    // specific SNI match would get its connections. Given undefined, `encodeListener` encodes every chain itself, so
    // the same error is thrown again and the whole listener is left out.
    const hasEveryChain = chainBytes.length === allChains(listener).length;
    const body = encodeListener(listener, hasEveryChain ? chainBytes : undefined);
    const { gateway, name } = listener;
    // If a proxy rejects the listener, the xDS server uses this to encode it again with the faulty chain disabled.
    const recovery = new Recovery(LISTENER_RECOVERY, listener);
    return { gateway, name, ...versioned(body), recovery, scoping: new ScopedListener(listener, chainBytes) };
  });
  return { listeners: encodedListeners, managers };
}

/** A proxy that rejects the tracing gets its chains without it (`LISTENER_RECOVERY`), and then asks for other managers. */
function encodeForEveryProxy({ chain, ...settings }: ChainWithSettings): EncodedChain {
  const { body, managers } = encodeChainAndManagers(chain, settings);
  if (!settings.tracing || managers.length === 0) return { body, managers };
  const untraced = encodeChainAndManagers(chain, { ...settings, tracing: undefined });
  return { body, managers: [...managers, ...untraced.managers] };
}

function chainsWithSettings(listener: Listener): ChainWithSettings[] {
  const { gateway, port, clients, accessLog, tracing } = listener;
  return allChains(listener).map((chain) => ({ gateway, port, clients, accessLog, tracing, chain }));
}

function chainKey({ gateway, port }: ChainSettings, chain: FilterChain): string {
  return keyIn(gateway, port, chain.name);
}
