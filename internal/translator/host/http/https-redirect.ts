// Adds the redirects from HTTP to HTTPS that policies ask for. A host is redirected only if the same Gateway has routes
// for it over HTTPS, so that no Location header repeats whatever Host a client sent. This file works out those hosts
// and their HTTPS ports from the routes, and virtual-hosts.ts calls it to put the redirects among a host's rules.
//
// A "host" is one hostname on one listener. `derive` is a cached map over a collection, and `expand` a cached flatMap
// with new keys (see collection/collection.ts).
import { uniq } from "es-toolkit";
import type { Collection } from "../../../collection/collection.ts";
import { derive, type Read } from "../../../collection/derive.ts";
import { expand, type Sources } from "../../../collection/expand.ts";
import { Index } from "../../../collection/index.ts";
import { onceEach } from "../../../collection/once-each.ts";
import { Reused } from "../../../collection/reused.ts";
import type { HeaderChanges, HttpRule } from "../../../ir/http.ts";
import { keyIn } from "../../../ir/keys.ts";
import { isRoute } from "../../../object/ref.ts";
import { allListeners, type CheckedGateway } from "../../gateway/gateways.ts";
import { type ListenerRef, listenerRefOf, alwaysRedirectsToHttps } from "../../gateway/listeners.ts";
import { requiresHttps } from "../../route/http/locks.ts";
import { type Route, servedOn } from "../../route/routes.ts";
import type { CheckedSecret } from "../../tls/secrets.ts";
import { fingerprint } from "../../values/fingerprint.ts";
import { ANY_HOST, coveringHostnames, intersect } from "../hostnames.ts";
import { hostKey, type Host } from "../hosts.ts";
import { RedirectingListeners } from "./redirecting-listeners.ts";

/** A hostname on an HTTP listener that the same Gateway serves over HTTPS. */
interface RedirectedHost extends Host {
  /** The port of the HTTPS listener. */
  readonly port: number;
}

/** A hostname that some route has on an HTTPS listener. Routes that have the same one share the work that follows. */
interface HttpsHost extends Host {
  /**
   * The HTTP listeners on which the route redirects by a policy of its own. If it is left out, this entry is for the
   * listeners that redirect every route.
   */
  readonly redirectingListeners?: readonly ListenerRef[];
}

/** Knows which hosts can be redirected to HTTPS, and to which port. */
export class HttpsRedirects {
  /** The hosts that are redirected. They need virtual hosts, even if they have no route over HTTP. */
  readonly hosts: Collection<readonly RedirectedHost[]>[];
  readonly #byHost: Index<RedirectedHost>;

  constructor(
    gateways: Collection<CheckedGateway>,
    secrets: Collection<CheckedSecret>,
    routes: Sources<Route<HttpRule>>,
  ) {
    const redirecting = new RedirectingListeners(gateways);
    const hostlessListeners = expand(
      "hostlessHttpsListeners",
      [gateways],
      (gateway) =>
        allListeners(gateway).filter(({ protocol, hostname }) => protocol === "HTTPS" && hostname === ANY_HOST),
      ({ gateway, id }) => keyIn(gateway, id),
    );
    const namesInCertificates = (read: Read, { gateway, id }: ListenerRef): string[] =>
      (read.get(hostlessListeners, keyIn(gateway, id))?.certificates ?? [])
        .map((key) => read.get(secrets, key))
        .flatMap((secret) => (secret && "names" in secret ? secret.names : []));

    // For each kind of route, by route: its HTTPS hosts. The first is split off since `expand` needs a non-empty list.
    const [ofFirstKind, ...ofOtherKinds] = routes.map((source) =>
      derive(`${source.name}HttpsOffers`, source, (route, read) => {
        const hosts = httpsHostsOfRoute(route, (gateway) => redirecting.existIn(read, gateway));
        return hosts.length > 0 ? hosts : undefined;
      }),
    );
    const httpsHosts = expand(
      "httpsOffers",
      [ofFirstKind as Collection<HttpsHost[]>, ...ofOtherKinds],
      (hosts) => hosts,
      ({ listener, hostname, redirectingListeners }) =>
        keyIn(hostKey(listener, hostname), redirectingListeners ? keyOfListeners(redirectingListeners) : ""),
    );

    // For each distinct HTTPS host: the hosts on HTTP listeners that redirect to it.
    const redirected = derive(
      "redirectedHosts",
      httpsHosts,
      ({ listener: https, hostname, redirectingListeners }, read) => {
        // With no hostname on the route or the listener, the certificates say which hosts are meant.
        const names = hostname === ANY_HOST ? namesInCertificates(read, https) : [hostname];
        return names.flatMap((name): RedirectedHost[] => {
          const httpListeners = redirectingListeners ?? redirecting.intersecting(read, https.gateway, name);
          return httpListeners.flatMap((listener) => {
            const shared = intersect(name, listener.hostname);
            return shared ? { listener, hostname: shared, port: https.port } : [];
          });
        });
      },
    );
    this.hosts = [redirected];
    const distinct = expand(
      "secureHosts",
      [redirected],
      (hosts) => hosts,
      ({ listener, hostname, port }) => keyIn(hostKey(listener, hostname), port),
    );
    this.#byHost = new Index(distinct, ({ listener, hostname }) => hostKey(listener, hostname));
  }

  /**
   * Takes a host's rules, in one list for each hostname that covers the host. Returns them as one list, with a redirect
   * before each rule that asks for one. HTTPS for a wider hostname than a rule's own does not count, since another
   * route would answer there.
   */
  addTo(read: Read, { listener, hostname }: Host, ranked: HttpRule[][]): HttpRule[] {
    const wantsRedirects = listener.protocol === "HTTP" && ranked.flat().some(({ httpsRedirect }) => httpsRedirect);
    if (!wantsRedirects) return ranked.flat();
    const portsByRank = coveringHostnames(hostname).map((name) =>
      read.lookup(this.#byHost, hostKey(listener, name)).map(({ port }) => port),
    );
    return ranked.flatMap((rules, rank) => {
      // A list's index is its "rank", narrowest hostname first.
      // Use the narrowest hostname up to this rank that has HTTPS.
      const ports = portsByRank.slice(0, rank + 1).find((candidates) => candidates.length > 0);
      if (!ports) return rules.flatMap(withRefusalBefore);
      const port = ports.includes(443) ? 443 : Math.min(...ports);
      return rules.flatMap((rule) => withRedirectBefore(rule, port));
    });
  }
}

/**
 * `Reused` memoizes by object identity, so that an unchanged rule stays the same object and is
 * not encoded for Envoy again.
 */
const REDIRECTS = new Reused<HttpRule>();

function withRedirectBefore(rule: HttpRule, httpsPort: number): HttpRule[] {
  const { origin, match, httpsRedirect, responseHeaders, maxRequestBytes, locks } = rule;
  if (!httpsRedirect) return [rule];
  const { status, port = httpsPort, dropsTrailingSlash, includesAcme } = httpsRedirect;
  const redirect = REDIRECTS.get(rule, rule, [port], () => ({
    origin,
    // `insecure` matches only plain HTTP, and by default no ACME challenge.
    match: { ...match, insecure: true, ...(includesAcme && { includesAcme }) },
    action: { type: "redirect", status, scheme: "https", port, ...(dropsTrailingSlash && { dropsTrailingSlash }) },
    responseHeaders: locks?.httpsRedirect && responseHeaders ? withoutLocation(responseHeaders) : responseHeaders,
    // Otherwise a cap on the whole Gateway would refuse an upload that the rule takes.
    ...(maxRequestBytes !== undefined && { maxRequestBytes }),
    ...(locks && { locks }),
    // An access check before the redirect would ask for credentials in the clear.
    checks: [],
  }));
  return [redirect, rule];
}

/** Drops a rule's changes to Location, with which it could aim a locked redirect elsewhere. */
function withoutLocation({ set, add, remove }: HeaderChanges): HeaderChanges {
  const isOther = (name: string): boolean => name.toLowerCase() !== "location";
  return {
    set: set.filter(({ name }) => isOther(name)),
    add: add.filter(({ name }) => isOther(name)),
    remove: remove.filter(isOther),
  };
}

/**
 * Refuses the plain HTTP requests of a route's rule that is under a locked redirect, where there is no HTTPS to redirect
 * to. Otherwise a route could undo the lock by attaching only to the HTTP listener.
 */
function withRefusalBefore(rule: HttpRule): HttpRule[] {
  return isRoute(rule.origin) && requiresHttps(rule) ? [refusalOf(rule), rule] : [rule];
}

const refusalOf = onceEach(({ origin, match, httpsRedirect, responseHeaders, locks }: HttpRule): HttpRule => ({
  origin,
  match: { ...match, insecure: true, ...(httpsRedirect?.includesAcme && { includesAcme: true }) },
  action: { type: "respond", status: 403, why: "https-only" },
  responseHeaders,
  locks,
  checks: [],
}));

/** Returns a short key for a list of listeners, memoized by the list's identity. */
const keyOfListeners = onceEach((listeners: readonly ListenerRef[]) =>
  fingerprint(listeners.map(({ id }) => id).join()),
);

/** Returns the route's hosts on HTTPS listeners, for each Gateway on which something redirects to them. */
function httpsHostsOfRoute(route: Route<HttpRule>, hasRedirectingListeners: (gateway: string) => boolean): HttpsHost[] {
  const httpsListeners = route.listeners.filter(({ protocol }) => protocol === "HTTPS");
  const hostsOn = (gateway: string, redirectingListeners: HttpsHost["redirectingListeners"]): HttpsHost[] =>
    httpsListeners
      .filter((listener) => listener.gateway === gateway)
      .flatMap((listener) =>
        route.hostnames
          .flatMap((hostname) => intersect(hostname, listener.hostname) ?? [])
          .map((hostname) => ({ listener: listenerRefOf(listener), hostname, redirectingListeners })),
      );

  return uniq(httpsListeners.map(({ gateway }) => gateway)).flatMap((gateway) => {
    // A route's own policy can redirect only on the listeners that the route is attached to.
    const byOwnPolicy = route.listeners
      .filter(
        (listener) => listener.gateway === gateway && listener.protocol === "HTTP" && !alwaysRedirectsToHttps(listener),
      )
      .filter((listener) => servedOn(route, listener).rules.some(({ httpsRedirect }) => httpsRedirect))
      .map(listenerRefOf);
    return [
      ...(hasRedirectingListeners(gateway) ? hostsOn(gateway, undefined) : []),
      ...(byOwnPolicy.length > 0 ? hostsOn(gateway, byOwnPolicy) : []),
    ];
  });
}
