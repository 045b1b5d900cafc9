// A backend that gets an identity header from an access rule or an ExternalAuth filter believes it on every request.
// So each rule that leads to that backend, on any host or Gateway, removes the header unless it vouches for it too.
import type { Collection } from "../../collection/collection.ts";
import { derive, type Read } from "../../collection/derive.ts";
import { expand, type Sources } from "../../collection/expand.ts";
import { Index } from "../../collection/index.ts";
import type { GatewayBackend, Target } from "../../ir/backend.ts";
import { keyIn } from "../../ir/gateway.ts";
import { checksOf, type ExternalAuth, type HttpRule, type VirtualHost } from "../../ir/http.ts";
import { RESERVED } from "../policy/traffic/access.ts";
import type { Route } from "../routes.ts";
import { followedBy, TOKEN } from "./header-modifier.ts";

/** A header that a backend takes for a verified identity. */
export interface TrustedHeader {
  /** One of `identitiesOf` its target. */
  readonly backend: string;
  readonly header: string;
}

/** These carry credentials as well, or are set by the proxy for every request. */
const NEVER_REMOVED = /^(authorization|cookie|forwarded|x-forwarded-(for|host|port|prefix)|x-real-ip|x-request-id)$/;

/** Only a backend that a rule has resolved gets here, so no tenant can name one that it may not route to. */
export function headersTrustedBy(targets: readonly Target[], headers: readonly string[]): TrustedHeader[] {
  return headers
    .map((name) => name.toLowerCase())
    .filter((name) => TOKEN.test(name) && !NEVER_REMOVED.test(name) && !RESERVED.test(name))
    .flatMap((header) => targets.flatMap(identitiesOf).map((backend) => ({ backend, header })));
}

/** All the ports of a Service are one backend, and so are a namespace's names for one external host and port. */
function identitiesOf(target: Target | undefined): string[] {
  if (!target) return [];
  if (target.type === "pool") return target.members.flatMap((member) => identitiesOf(member.target));
  const namespace = /(?<= )[^/]*/.exec(target.object)?.[0];
  return [target.object, ...(target.type === "dns" ? [`${namespace} ${target.hostname}:${target.port}`] : [])];
}

/** The hosts again. A header that a backend begins to trust reruns only the hosts that lead to that backend. */
export function withoutForgedIdentities(
  hosts: Collection<VirtualHost>,
  backends: Collection<GatewayBackend>,
  routes: Sources<Route<HttpRule>>,
): Collection<VirtualHost> {
  const ofMissingTargets = derive("missingTargetHeaders", hosts, (host, read) => {
    const trusted = host.rules.flatMap((rule) => {
      const headers = rule.inherited && rule.checks?.flatMap(({ identityHeaders }) => identityHeaders);
      if (!headers?.length) return [];
      const targets = backendsOf(rule).flatMap((name) => read.get(backends, keyIn(host.gateway, name))?.target ?? []);
      return headersTrustedBy(targets, headers);
    });
    return trusted.length > 0 ? { trustedHeaders: trusted } : undefined;
  });
  const trusted = expand<Pick<Route<HttpRule>, "trustedHeaders">, TrustedHeader>(
    "trustedHeaders",
    [ofMissingTargets, ...routes],
    (each) => each.trustedHeaders ?? [],
    ({ backend, header }) => keyIn(backend, header),
  );
  const byBackend = new Index(trusted, ({ backend }) => backend);
  const headersByName = derive("backendHeaders", backends, ({ target }, read) => {
    const headers = identitiesOf(target).flatMap((each) => read.lookup(byBackend, each).map(({ header }) => header));
    return headers.length > 0 ? headers : undefined;
  });

  return derive("hostsWithoutForgedHeaders", hosts, (host, read) => {
    const rules = host.rules.map((rule) => removing(forgeableOn(headersByName, read, host, rule), rule));
    return rules.some((rule, index) => rule !== host.rules[index]) ? { ...host, rules } : host;
  });
}

function backendsOf({ action }: HttpRule): string[] {
  if (action.type !== "forward") return [];
  return [...action.shares, ...(action.mirrors ?? [])].flatMap(({ backend }) => backend ?? []);
}

function forgeableOn(headersByName: Collection<string[]>, read: Read, host: VirtualHost, rule: HttpRule): string[] {
  const trusted = backendsOf(rule).flatMap((name) => read.get(headersByName, keyIn(host.gateway, name)) ?? []);
  if (trusted.length === 0) return [];
  // The listener's server has run before the backend is known, and what it set cannot be told from the client's.
  if (host.auth?.some(setsAnyHeader)) return [];
  const filters = [...(host.auth ?? []), ...(rule.auth ?? [])];
  const settled = [
    ...checksOf(rule, host).flatMap(({ identityHeaders }) => identityHeaders),
    ...filters.flatMap(({ responseHeaders }) => responseHeaders),
    ...(rule.requestHeaders?.remove ?? []),
  ].map((name) => name.toLowerCase());
  return [...new Set(trusted)].filter((name) => !settled.includes(name));
}

function setsAnyHeader({ protocol }: ExternalAuth): boolean {
  return protocol === "grpc";
}

/** Rules are encoded once for as long as they stay the same object. */
const KNOWN = new WeakMap<HttpRule, { readonly names: string; readonly result: HttpRule }>();

/** Envoy removes headers before it sets any, so a value that the rule gives the header still arrives. */
function removing(remove: readonly string[], rule: HttpRule): HttpRule {
  if (remove.length === 0) return rule;
  const names = remove.join();
  const known = KNOWN.get(rule);
  if (known?.names === names) return known.result;
  const result = rule.auth?.some(setsAnyHeader)
    ? { ...rule, removedBeforeAuth: remove }
    : { ...rule, requestHeaders: followedBy({ set: [], add: [], remove }, rule.requestHeaders) };
  KNOWN.set(rule, { names, result });
  return result;
}
