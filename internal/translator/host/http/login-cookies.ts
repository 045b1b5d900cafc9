// Marks the virtual hosts to which a browser may send the cookies of an OIDC login, so that Envoy hides those cookies
// from the backends there. Cookies ignore ports, and a `cookieDomain` spreads them to subdomains, so a login on one
// host can send them to hosts of other listeners and Gateways.
// Only the marked hosts pay for the filter that hides them.
//
// `derive` is a cached map over a collection, and `expand` a cached flatMap with new keys (see
// collection/collection.ts).
import { uniq } from "es-toolkit";
import type { Collection } from "../../../collection/collection.ts";
import { derive } from "../../../collection/derive.ts";
import { expand } from "../../../collection/expand.ts";
import { Index } from "../../../collection/index.ts";
import { isLogin } from "../../../ir/access.ts";
import { checksOf, type VirtualHost } from "../../../ir/http.ts";
import { keyIn } from "../../../ir/keys.ts";
import { ANY_HOST, coveringHostnames, isWildcard } from "../hostnames.ts";

/** Says that a login's cookies reach some hosts. */
interface CookieScope {
  /** Which hosts: a key from `allUnder` or `someUnder`. */
  readonly hosts: string;
  /**
   * The route configuration that the cookies do not reach: that of the login's own host. Envoy sends each Host header
   * to only one virtual host there, so the others never see these cookies. Left out for a `cookieDomain`, whose cookies
   * go to other hostnames too.
   */
  readonly except?: string;
}

/** The key that says: every host that this hostname matches gets cookies. */
function allUnder(hostname: string): string {
  return `all ${hostname}`;
}

/** The key that says: some host that this wildcard matches gets cookies. */
function someUnder(wildcard: string): string {
  return `some ${wildcard}`;
}

/**
 * Returns the virtual hosts, with `getsLoginCookies` set on those that have a login or may get another host's cookies.
 */
export function markLoginCookies(hosts: Collection<VirtualHost>): Collection<VirtualHost> {
  // By host: where its logins' cookies go. Only hosts with a login have an entry.
  const scopesByHost = derive("hostCookieScopes", hosts, cookieScopes);
  const distinctScopes = expand(
    "cookieScopes",
    [scopesByHost],
    (scopes) => scopes,
    (scope) => `${scope.hosts} ${scope.except ?? ""}`,
  );
  const scopes = new Index(distinctScopes, (scope) => scope.hosts);

  // A host is marked again when it changes, or when the scopes under one of its keys do.
  return derive("cookieHosts", hosts, (host, read, key) => {
    const { gateway, routeConfiguration, hostname } = host;
    const scopeKeys = coveringHostnames(hostname).map((name) => allUnder(qualified(gateway, name)));
    if (isWildcard(hostname)) scopeKeys.push(someUnder(hostname), someUnder(qualified(gateway, hostname)));

    const ownConfiguration = keyIn(gateway, routeConfiguration);
    // Scopes under one key have different `except` values. So if there are two, at least one does not except this host,
    // and counting them is enough.
    const reachesHost = (scopeKey: string): boolean =>
      read.count(scopes, scopeKey) > 1 ||
      read.lookup(scopes, scopeKey).some(({ except }) => except !== ownConfiguration);
    const hasLogin = !!read.get(scopesByHost, key);
    return hasLogin || scopeKeys.some(reachesHost) ? { ...host, getsLoginCookies: true } : host;
  });
}

/** Returns where the cookies of a host's logins go, or undefined for a host with no login. */
function cookieScopes(host: VirtualHost): CookieScope[] | undefined {
  const logins = host.rules.flatMap((rule) => checksOf(rule, host).filter(isLogin));
  if (logins.length === 0) return undefined;
  const { gateway, routeConfiguration, hostname } = host;

  const except = keyIn(gateway, routeConfiguration);
  const ofHostname = scopeKeysFor(coveringHostnames(hostname).map((name) => qualified(gateway, name)));
  const ofDomains = uniq(logins.flatMap(({ cookieDomain }) => cookieDomain ?? []))
    .flatMap((domain) => [domain, `${ANY_HOST}.${domain}`])
    .flatMap((name) => scopeKeysFor(coveringHostnames(name)));
  return [...ofHostname.map((hosts) => ({ hosts, except })), ...ofDomains.map((hosts) => ({ hosts }))];
}

/**
 * Returns the keys under which to record a scope. It takes a hostname that gets cookies, followed by the wildcards that
 * cover it.
 */
function scopeKeysFor([hostname = "", ...wider]: readonly string[]): string[] {
  return [allUnder(hostname), ...wider.map(someUnder)];
}

/**
 * Prefixes the hostname `*` with its Gateway, and leaves others as they are. `*` means whatever names lead to that
 * Gateway, and says nothing of another Gateway's names.
 */
function qualified(gateway: string, hostname: string): string {
  return hostname === ANY_HOST ? keyIn(gateway, hostname) : hostname;
}
