import { hostnameOwners } from "../conflicts.ts";
import { allListeners, type CheckedGateway } from "../gateways.ts";
import { ANY_HOST, covering } from "../hostnames.ts";
import type { Host } from "../hosts.ts";
import { carriesHttp, type Place, placeOf, usesTls } from "../listeners.ts";

/** A listener holds its own hostname even with no routes, so that its requests never reach another listener's. */
export function listenerHosts(gateway: CheckedGateway): Host[] {
  const listeners = hostnameOwners(allListeners(gateway))
    .filter((each) => carriesHttp(each) || usesTls(each))
    .map(placeOf);
  const secure = new Map<number, Map<string, Place>>();
  for (const each of listeners.filter(({ protocol }) => protocol === "HTTPS"))
    secure.set(each.port, (secure.get(each.port) ?? new Map<string, Place>()).set(each.hostname, each));

  return listeners.flatMap((listener) => {
    const { port, hostname } = listener;
    const siblings = secure.get(port);
    // An HTTPS listener turns away the hostnames of narrower ones, TLS listeners included, and all outside its own.
    const asWide = covering(hostname)
      .flatMap((each) => siblings?.get(each) ?? [])
      .map((wide) => ({ listener: wide, hostname }));
    if (!carriesHttp(listener)) return asWide;
    return siblings && siblings.size > 1 ? [...asWide, { listener, hostname: ANY_HOST }] : { listener, hostname };
  });
}
