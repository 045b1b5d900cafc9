// A backend that gets an identity header from an access rule or an ExternalAuth filter believes it on every request.
// So each rule that leads to that backend, on any host or Gateway, removes the header unless it vouches for it too.
// An auth server is such a backend for the headers of the checks before it, and is not sent one that they did not set.
import type { Collection } from "../../collection/collection.ts";
import { derive } from "../../collection/derive.ts";
import { expand, type Sources } from "../../collection/expand.ts";
import { Index } from "../../collection/index.ts";
import type { GatewayBackend, Target } from "../../ir/backend.ts";
import type { Check } from "../../ir/checkpoint.ts";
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
export function identitiesOf(target: Target | undefined): string[] {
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
  // What a route cannot tell by itself: which servers its checks ask, and which checks a missing target leaves it.
  const ofHosts = derive("hostTrustedHeaders", hosts, (host, read) => {
    const trusted = host.rules
      .flatMap((rule) => (rule.readAs ? [] : [...authServersIn(stepsOf(host, rule)), ...inheritingBackends(rule)]))
      .filter(({ verified }) => verified.length > 0)
      .flatMap(({ backend, verified }) => {
        const target = read.get(backends, keyIn(host.gateway, backend))?.target;
        return target ? headersTrustedBy([target], verified) : [];
      });
    return trusted.length > 0 ? { trustedHeaders: trusted } : undefined;
  });
  const trusted = expand<Pick<Route<HttpRule>, "trustedHeaders">, TrustedHeader>(
    "trustedHeaders",
    [ofHosts, ...routes],
    (each) => each.trustedHeaders ?? [],
    ({ backend, header }) => keyIn(backend, header),
  );
  const byBackend = new Index(trusted, ({ backend }) => backend);
  const headersByName = derive("backendHeaders", backends, ({ target }, read) => {
    const headers = identitiesOf(target).flatMap((each) => read.lookup(byBackend, each).map(({ header }) => header));
    return headers.length > 0 ? headers : undefined;
  });

  return derive("hostsWithoutForgedHeaders", hosts, (host, read) => {
    const trustedBy: TrustedBy = (backend) => read.get(headersByName, keyIn(host.gateway, backend)) ?? [];
    const rules = host.rules.map((rule) => withoutForged(trustedBy, host, rule));
    const withheld = withheldIn(trustedBy, host.auth ?? []);
    if (withheld.size === 0 && rules.every((rule, index) => rule === host.rules[index])) return host;
    return { ...host, auth: withholding(withheld, host.auth), rules };
  });
}

/** The headers that a backend of the host's Gateway trusts. */
type TrustedBy = (backend: string) => readonly string[];

/** Something that a request must pass, and that may set identity headers. */
type Step = Check | ExternalAuth;

/** A backend, with the identity headers that have been verified by the time that it gets a request. */
interface Recipient {
  readonly backend: string;
  readonly verified: readonly string[];
}

/** In the order in which they run. */
function stepsOf(host: VirtualHost, rule: HttpRule): Step[] {
  return [...(host.auth ?? []), ...checksOf(rule, host), ...(rule.auth ?? [])];
}

function headersSetBy(step: Step): readonly string[] {
  return "kinds" in step ? step.identityHeaders : step.responseHeaders.map((name) => name.toLowerCase());
}

function authServersIn(steps: readonly Step[]): (Recipient & { readonly step: Step })[] {
  return steps.flatMap((step, index) => {
    const server = "kinds" in step ? step.authServer : { backend: step.backend, identityHeaders: [] };
    if (!server) return [];
    const verified = [...steps.slice(0, index).flatMap(headersSetBy), ...server.identityHeaders];
    return { step, backend: server.backend, verified };
  });
}

/** The backends of a rule that has the checks of a missing target. */
function inheritingBackends(rule: HttpRule): Recipient[] {
  const verified = rule.inherited && rule.checks?.flatMap(headersSetBy);
  return verified ? backendsOf(rule).map((backend) => ({ backend, verified })) : [];
}

function backendsOf({ action }: HttpRule): string[] {
  if (action.type !== "forward") return [];
  return [...action.shares, ...(action.mirrors ?? [])].flatMap(({ backend }) => backend ?? []);
}

function except(names: readonly string[], settled: readonly string[]): string[] {
  const lowerCase = new Set(settled.map((each) => each.toLowerCase()));
  return [...new Set(names)].filter((name) => !lowerCase.has(name));
}

/** The headers to keep from each step's server, for the steps that have any. */
function withheldIn(trustedBy: TrustedBy, steps: readonly Step[]): Map<Step, string[]> {
  return new Map(
    authServersIn(steps)
      .map(({ step, backend, verified }): [Step, string[]] => [step, except(trustedBy(backend), verified)])
      .filter(([, names]) => names.length > 0),
  );
}

function withholding<T extends Step>(
  withheld: ReadonlyMap<Step, string[]>,
  steps: readonly T[] | undefined,
): T[] | undefined {
  return steps?.map((step) => (withheld.has(step) ? { ...step, withheld: withheld.get(step) } : step));
}

function setsAnyHeader({ protocol }: ExternalAuth): boolean {
  return protocol === "grpc";
}

/** Rules are encoded once for as long as they stay the same object. */
const KNOWN = new WeakMap<HttpRule, { readonly changes: string; readonly result: HttpRule }>();

function withoutForged(trustedBy: TrustedBy, host: VirtualHost, rule: HttpRule): HttpRule {
  const steps = stepsOf(host, rule);
  const settled = [...steps.flatMap(headersSetBy), ...(rule.requestHeaders?.remove ?? [])];
  const remove = except(backendsOf(rule).flatMap(trustedBy), settled);
  const withheld = withheldIn(trustedBy, steps);
  if (remove.length === 0 && withheld.size === 0) return rule;

  const all = checksOf(rule, host);
  const checks = all.some((check) => withheld.has(check)) ? withholding(withheld, all) : rule.checks;
  const auth = withholding(withheld, rule.auth);
  const changes = JSON.stringify([remove, checks, auth]);
  const known = KNOWN.get(rule);
  if (known?.changes === changes) return known.result;
  const result = removing(remove, { ...rule, checks, auth });
  KNOWN.set(rule, { changes, result });
  return result;
}

/** Envoy removes headers before it sets any, so a value that the rule gives the header still arrives. */
function removing(remove: readonly string[], rule: HttpRule): HttpRule {
  if (remove.length === 0) return rule;
  return rule.auth?.some(setsAnyHeader)
    ? { ...rule, removedBeforeAuth: remove }
    : { ...rule, requestHeaders: followedBy({ set: [], add: [], remove }, rule.requestHeaders) };
}
