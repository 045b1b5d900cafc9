// Lists the virtual hosts that a Gateway's listeners need whether or not they have routes. A listener needs one for its
// own hostname, so that its requests never reach another listener's routes. An HTTPS listener also needs some for the
// hostnames of its neighbours on the port, in order to answer 421 to a client that reuses a
// connection for one of those.
import { hostnameOwners } from "../../gateway/conflicts.ts";
import { allListeners, type CheckedGateway } from "../../gateway/gateways.ts";
import { carriesHttp, type ListenerRef, listenerRefOf, usesTls } from "../../gateway/listeners.ts";
import { ANY_HOST, coveringHostnames } from "../hostnames.ts";
import type { Host } from "../hosts.ts";

/** Returns the hosts that exist because of the Gateway's listeners alone. */
export function listenerHosts(gateway: CheckedGateway): Host[] {
  // Of several listeners with one port and hostname, `hostnameOwners` keeps the one that gets the traffic.
  const listeners = hostnameOwners(allListeners(gateway))
    .filter((listener) => carriesHttp(listener) || usesTls(listener))
    .map(listenerRefOf);
  const httpsByPort = new Map<number, Map<string, ListenerRef>>();
  for (const listener of listeners.filter(({ protocol }) => protocol === "HTTPS")) {
    const byHostname = httpsByPort.get(listener.port) ?? new Map<string, ListenerRef>();
    byHostname.set(listener.hostname, listener);
    httpsByPort.set(listener.port, byHostname);
  }

  return listeners.flatMap((listener): Host[] => {
    const { port, hostname } = listener;
    const httpsOnPort = httpsByPort.get(port);
    // Each wider HTTPS listener needs a host that answers 421 for this listener's hostname. If this listener is HTTPS,
    // the list includes its own host too.
    const onHttpsListeners = coveringHostnames(hostname)
      .flatMap((name) => httpsOnPort?.get(name) ?? [])
      .map((https) => ({ listener: https, hostname }));
    // A TLS listener has no virtual hosts of its own.
    if (!carriesHttp(listener)) return onHttpsListeners;

    const sharesHttpsPort = !!httpsOnPort && httpsOnPort.size > 1;
    if (!sharesHttpsPort) return [{ listener, hostname }];
    // The host for `*` answers 421 for every hostname that is outside the listener's own.
    return [...onHttpsListeners, { listener, hostname: ANY_HOST }];
  });
}
