// Finds the hosts to which a browser may send the cookies of a login. Only those pay for hiding them from backends.
import type { Collection } from "../../collection/collection.ts";
import { derive } from "../../collection/derive.ts";
import { expand } from "../../collection/expand.ts";
import { Index } from "../../collection/index.ts";
import { isLogin } from "../../ir/checkpoint.ts";
import { keyIn } from "../../ir/gateway.ts";
import { checksOf, type VirtualHost } from "../../ir/http.ts";
import { ANY_HOST, covering } from "../hostnames.ts";

/** Says that some hosts get cookies. */
interface Scope {
  /** A key from `allOf` or `someOf`. */
  readonly hosts: string;
  /** The route configuration of the login, unless it has a cookieDomain. No other host in that one gets the same Host. */
  readonly except?: string;
}

export function markLoginCookies(hosts: Collection<VirtualHost>): Collection<VirtualHost> {
  const ofHosts = derive("hostCookieScopes", hosts, scopesOf);
  const all = expand(
    "cookieScopes",
    [ofHosts],
    (each) => each,
    (scope) => `${scope.hosts} ${scope.except ?? ""}`,
  );
  const scopes = new Index(all, (scope) => scope.hosts);
  return derive("cookieHosts", hosts, (host, read, key) => {
    const { gateway, routeConfiguration, hostname } = host;
    const keys = [
      ...covering(hostname).map((each) => allOf(inGateway(gateway, each))),
      ...(hostname.startsWith(ANY_HOST) ? [someOf(hostname), someOf(inGateway(gateway, hostname))] : []),
    ];
    const own = keyIn(gateway, routeConfiguration);
    // No two scopes of a group have the same exception.
    const reaches = (group: string): boolean =>
      read.count(scopes, group) > 1 || read.lookup(scopes, group).some(({ except }) => except !== own);
    const getsCookies = !!read.get(ofHosts, key) || keys.some(reaches);
    return getsCookies ? { ...host, getsLoginCookies: true } : host;
  });
}

/** Cookies ignore ports, so a login's reach its hostname on every listener and Gateway. Undefined for a host with no login. */
function scopesOf(host: VirtualHost): Scope[] | undefined {
  const logins = host.rules.flatMap((rule) => checksOf(rule, host).filter(isLogin));
  if (logins.length === 0) return undefined;
  const { gateway, routeConfiguration, hostname } = host;
  const domains = new Set(logins.flatMap(({ cookieDomain }) => cookieDomain ?? []));
  const except = keyIn(gateway, routeConfiguration);
  return [
    ...keysFor(covering(hostname).map((each) => inGateway(gateway, each))).map((hosts) => ({ hosts, except })),
    ...[...domains]
      .flatMap((domain) => [domain, `${ANY_HOST}.${domain}`])
      .flatMap((each) => keysFor(covering(each)))
      .map((hosts) => ({ hosts })),
  ];
}

/** Takes a hostname, followed by the wildcards that cover it. */
function keysFor([hostname = "", ...wider]: readonly string[]): string[] {
  return [allOf(hostname), ...wider.map(someOf)];
}

const allOf = (hostname: string): string => `all ${hostname}`;
const someOf = (wildcard: string): string => `some ${wildcard}`;

/** A hostname that was left out means whatever names lead to its Gateway, and says nothing of another's. */
function inGateway(gateway: string, hostname: string): string {
  return hostname === ANY_HOST ? keyIn(gateway, hostname) : hostname;
}
