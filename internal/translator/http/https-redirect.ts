// Redirects only the hosts that have routes over HTTPS, so that no Location repeats whatever Host a client sent.
import type { Collection } from "../../collection/collection.ts";
import { derive, type Read } from "../../collection/derive.ts";
import { expand, type Sources } from "../../collection/expand.ts";
import { Index } from "../../collection/index.ts";
import { keyIn } from "../../ir/gateway.ts";
import type { HttpRule } from "../../ir/http.ts";
import { fingerprint } from "../fingerprint.ts";
import { allListeners, type CheckedGateway } from "../gateways.ts";
import { ANY_HOST, covering, intersect } from "../hostnames.ts";
import { groupOf, type Host } from "../hosts.ts";
import { type Place, placeOf, redirectsAll } from "../listeners.ts";
import { onceEach } from "../once-each.ts";
import { type Route, servedOn } from "../routes.ts";
import type { CheckedSecret } from "../tls/certificates.ts";
import { Reused } from "./reused.ts";
import { RedirectingListeners } from "./redirecting-listeners.ts";

/** A hostname on an HTTP listener that the same Gateway serves over HTTPS. */
interface SecureHost extends Host {
  readonly port: number;
}

/** A hostname that some route has on an HTTPS listener. Routes that agree on it share the work that follows. */
interface Offer extends Host {
  /** The HTTP listeners on which a route redirects by a policy of its own. Unset for those that redirect every route. */
  readonly from?: readonly Place[];
}

export class HttpsRedirects {
  /** They need virtual hosts, even with no route over HTTP. */
  readonly hosts: Collection<readonly SecureHost[]>[];
  readonly #byHost: Index<SecureHost>;

  constructor(
    gateways: Collection<CheckedGateway>,
    secrets: Collection<CheckedSecret>,
    routes: Sources<Route<HttpRule>>,
  ) {
    const listeners = new RedirectingListeners(gateways);
    const hostless = expand(
      "hostlessHttpsListeners",
      [gateways],
      (gateway) => allListeners(gateway).filter((each) => each.protocol === "HTTPS" && each.hostname === ANY_HOST),
      ({ gateway, id }) => keyIn(gateway, id),
    );
    // With no hostname on the route or the listener, the certificates say which hosts are meant.
    const certifiedNames = (read: Read, { gateway, id }: Place): string[] =>
      (read.get(hostless, keyIn(gateway, id))?.certificates ?? [])
        .map((key) => read.get(secrets, key))
        .flatMap((secret) => (secret && "names" in secret ? secret.names : []));

    const [first, ...others] = routes.map((source) =>
      derive(`${source.name}HttpsOffers`, source, (route, read) => {
        const offers = offersOf(route, (gateway) => listeners.anyIn(read, gateway));
        return offers.length > 0 ? offers : undefined;
      }),
    );
    const offers = expand(
      "httpsOffers",
      [first as Collection<Offer[]>, ...others],
      (each) => each,
      ({ listener, hostname, from }) => keyIn(groupOf(listener, hostname), from ? keyOfListeners(from) : ""),
    );
    const hosts = derive("redirectedHosts", offers, ({ listener: secure, hostname, from }, read): SecureHost[] =>
      (hostname === ANY_HOST ? certifiedNames(read, secure) : [hostname]).flatMap((name) =>
        (from ?? listeners.sharing(read, secure.gateway, name)).flatMap((listener) => {
          const shared = intersect(name, listener.hostname);
          return shared ? { listener, hostname: shared, port: secure.port } : [];
        }),
      ),
    );
    this.hosts = [hosts];
    const all = expand(
      "secureHosts",
      [hosts],
      (each) => each,
      ({ listener, hostname, port }) => keyIn(groupOf(listener, hostname), port),
    );
    this.#byHost = new Index(all, ({ listener, hostname }) => groupOf(listener, hostname));
  }

  /**
   * Puts a redirect before each rule that asks for one. Takes a list of rules for each hostname that covers the host. HTTPS
   * for a wider hostname than a rule's own does not count: it is another route that would answer there.
   */
  add(read: Read, { listener, hostname }: Host, lists: HttpRule[][]): HttpRule[] {
    if (listener.protocol !== "HTTP" || !lists.flat().some(({ httpsRedirect }) => httpsRedirect)) return lists.flat();
    const secure = covering(hostname).map((each) =>
      read.lookup(this.#byHost, groupOf(listener, each)).map(({ port }) => port),
    );
    return lists.flatMap((rules, rank) => {
      const ports = secure.slice(0, rank + 1).find((each) => each.length > 0);
      return ports ? rules.flatMap((rule) => redirecting(rule, ports.includes(443) ? 443 : Math.min(...ports))) : rules;
    });
  }
}

const REDIRECTS = new Reused<HttpRule>();

function redirecting(rule: HttpRule, securePort: number): HttpRule[] {
  const { origin, match, httpsRedirect, responseHeaders } = rule;
  if (!httpsRedirect) return [rule];
  const { status, port = securePort } = httpsRedirect;
  const action = { type: "redirect", status, scheme: "https", port } as const;
  // No check comes first: it would ask for credentials in the clear.
  const redirect = (): HttpRule => ({
    origin,
    match: { ...match, insecure: true },
    action,
    responseHeaders,
    checks: [],
  });
  return [REDIRECTS.get(rule, rule, [port], redirect), rule];
}

const keyOfListeners = onceEach((listeners: readonly Place[]) => fingerprint(listeners.map(({ id }) => id).join()));

/** A route's own policy can redirect only on the listeners that the route is attached to. */
function offersOf(route: Route<HttpRule>, hasRedirectingListeners: (gateway: string) => boolean): Offer[] {
  const secure = route.listeners.filter(({ protocol }) => protocol === "HTTPS");
  return [...new Set(secure.map(({ gateway }) => gateway))].flatMap((gateway) => {
    const from = route.listeners
      .filter((each) => each.gateway === gateway && each.protocol === "HTTP" && !redirectsAll(each))
      .filter((each) => servedOn(route, each).rules.some(({ httpsRedirect }) => httpsRedirect))
      .map(placeOf);
    const sources = [...(hasRedirectingListeners(gateway) ? [undefined] : []), ...(from.length > 0 ? [from] : [])];
    return sources.flatMap((each) =>
      secure
        .filter((listener) => listener.gateway === gateway)
        .flatMap((listener) =>
          route.hostnames
            .flatMap((hostname) => intersect(hostname, listener.hostname) ?? [])
            .map((hostname) => ({ listener: placeOf(listener), hostname, from: each })),
        ),
    );
  });
}
