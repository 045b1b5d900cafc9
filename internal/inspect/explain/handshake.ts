// Finds the TLS settings that a connection gets, as xds/encode/chain-matcher.ts has Envoy pick them. They are those of its
// listener's filter chain, unless its hostname has a certificate or client validation of its own.
import { isIP } from "node:net";
import { onceEach } from "../../collection/once-each.ts";
import type { FilterChain, Listener, ListenerTls } from "../../ir/gateway.ts";
import { coveringHostnames } from "../../translator/host/hostnames.ts";

/** Returns the settings of a listener's `hostnameChains` by hostname, each with only the certificates for that name. */
export const tlsByHostname = onceEach(({ hostnameChains = [] }: Listener): ReadonlyMap<string, ListenerTls> => {
  const byHostname = new Map<string, ListenerTls>();
  for (const { serverName, tls } of hostnameChains) {
    if (!tls) continue;
    if (serverName) byHostname.set(serverName, tls);
    else
      for (const certificate of tls.certificates)
        byHostname.set(certificate.name, { ...tls, certificates: [certificate] });
  }
  return byHostname;
});

/** `chain` is the one of `listener.chains` that serves the name. Undefined if the proxy does not terminate TLS. */
export function tlsFor(listener: Listener, chain: FilterChain | undefined, server: string): ListenerTls | undefined {
  if (!chain?.tls || !listener.hostnameChains || isIP(server)) return chain?.tls;
  for (const name of coveringHostnames(server)) {
    if (name === chain.serverName) break;
    const own = tlsByHostname(listener).get(name);
    if (own) return own;
  }
  return chain.tls;
}
