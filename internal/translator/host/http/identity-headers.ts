// Keeps clients from forging identity headers. If one route's access rule or ExternalAuth filter tells a backend who
// the client is in `X-User`, that backend believes `X-User` on every request, also on those that come through an open
// route. So every rule that leads to the backend, on any host or Gateway, removes the header unless its own checks set
// it. An auth server counts as such a backend for the headers of the checks that run before it.
//
// A "check" is a call that enforces one TrafficPolicy's access rules, such as a login or an IP list. `derive` is a
// cached map over a collection, and `expand` a cached flatMap with new keys (see collection/collection.ts).
import { uniq } from "es-toolkit";
import type { Collection } from "../../../collection/collection.ts";
import { derive } from "../../../collection/derive.ts";
import { expand, type Sources } from "../../../collection/expand.ts";
import { Index } from "../../../collection/index.ts";
import type { Check } from "../../../ir/access.ts";
import type { GatewayBackend } from "../../../ir/backend.ts";
import { checksOf, type ExternalAuth, type HttpRule, type VirtualHost } from "../../../ir/http.ts";
import { keyIn } from "../../../ir/keys.ts";
import { backendIdentities, headersTrustedBy, type TrustedHeader } from "../../backend/trusted-headers.ts";
import { combineHeaderChanges } from "../../route/http/header-changes.ts";
import type { Route } from "../../route/routes.ts";

/**
 * Returns the virtual hosts with those headers removed where they could be forged. When a backend begins to trust a
 * header, only the hosts that lead to that backend are rerun.
 */
export function withoutForgedIdentities(
  hosts: Collection<VirtualHost>,
  backends: Collection<GatewayBackend>,
  routes: Sources<Route<HttpRule>>,
): Collection<VirtualHost> {
  // A route records most trusted headers itself. Only a finished host tells which checks run before an auth server, and
  // which checks a rule has inherited from a policy whose target was deleted. Rules with `readAs` are skipped: Postern
  // added them for other spellings of a protected path.
  const ofHosts = derive("hostTrustedHeaders", hosts, (host, read) => {
    const recipients = host.rules.flatMap((rule) =>
      rule.readAs ? [] : [...authServersIn(authStepsFor(host, rule)), ...backendsBehindInheritedChecks(rule)],
    );
    const trustedHeaders = recipients
      .filter(({ verified }) => verified.length > 0)
      .flatMap(({ backend, verified }) => {
        const target = read.get(backends, keyIn(host.gateway, backend))?.target;
        return target ? headersTrustedBy([target], verified) : [];
      });
    return trustedHeaders.length > 0 ? { trustedHeaders } : undefined;
  });
  // Each pair of a backend's identity and a header that it trusts. An identity names the Service or other target,
  // whatever settings or Gateway it is reached through.
  const trusted = expand<Pick<Route<HttpRule>, "trustedHeaders">, TrustedHeader>(
    "trustedHeaders",
    [ofHosts, ...routes],
    ({ trustedHeaders }) => trustedHeaders ?? [],
    ({ backend, header }) => keyIn(backend, header),
  );
  const byIdentity = new Index(trusted, ({ backend }) => backend);
  // By Gateway and backend name: the headers that the backend trusts.
  const headersByBackend = derive("backendHeaders", backends, ({ target }, read) => {
    const headers = backendIdentities(target).flatMap((identity) =>
      read.lookup(byIdentity, identity).map(({ header }) => header),
    );
    return headers.length > 0 ? headers : undefined;
  });

  return derive("hostsWithoutForgedHeaders", hosts, (host, read) => {
    const trustedBy: TrustedBy = (backend) => read.get(headersByBackend, keyIn(host.gateway, backend)) ?? [];
    const rules = host.rules.map((rule) => withoutForgedHeaders(trustedBy, host, rule));
    const withheld = headersToWithhold(trustedBy, host.auth ?? []);
    const isUnchanged = withheld.size === 0 && rules.every((rule, index) => rule === host.rules[index]);
    return isUnchanged ? host : { ...host, auth: withWithheldHeaders(withheld, host.auth), rules };
  });
}

/** Takes the name of a backend on the host's Gateway, and returns the headers that the backend trusts. */
type TrustedBy = (backend: string) => readonly string[];

/**
 * A policy's check or an ExternalAuth filter: something that a request must pass, and that may set identity headers.
 */
type AuthStep = Check | ExternalAuth;

/** A backend, with the identity headers that have been verified by the time that it gets a request. */
interface Recipient {
  readonly backend: string;
  readonly verified: readonly string[];
}

/** Returns the steps that a rule's requests pass, in the order in which they run. */
function authStepsFor(host: VirtualHost, rule: HttpRule): AuthStep[] {
  return [...(host.auth ?? []), ...checksOf(rule, host), ...(rule.auth ?? [])];
}

function headersSetBy(step: AuthStep): readonly string[] {
  // Only a `Check` has `kinds`.
  return "kinds" in step ? step.identityHeaders : step.responseHeaders.map((name) => name.toLowerCase());
}

/** Returns the auth server of each step that calls one. */
function authServersIn(steps: readonly AuthStep[]): (Recipient & { readonly step: AuthStep })[] {
  return steps.flatMap((step, index) => {
    const server = "kinds" in step ? step.authServer : { backend: step.backend, identityHeaders: [] };
    if (!server) return [];
    const verified = [...steps.slice(0, index).flatMap(headersSetBy), ...server.identityHeaders];
    return { step, backend: server.backend, verified };
  });
}

function backendsBehindInheritedChecks(rule: HttpRule): Recipient[] {
  if (!rule.inherited || !rule.checks) return [];
  const verified = rule.checks.flatMap(headersSetBy);
  return backendNames(rule).map((backend) => ({ backend, verified }));
}

/** Returns the names of the backends that a rule forwards or mirrors to. */
function backendNames({ action }: HttpRule): string[] {
  if (action.type !== "forward") return [];
  return [...action.shares, ...(action.mirrors ?? [])].flatMap(({ backend }) => backend ?? []);
}

/** Returns each of `names`, which are in lower case, that is not among `excluded` in any case. */
function headersExcept(names: readonly string[], excluded: readonly string[]): string[] {
  const lowerCase = new Set(excluded.map((name) => name.toLowerCase()));
  return uniq(names).filter((name) => !lowerCase.has(name));
}

/**
 * Returns, for each step that has any, the headers that its auth server trusts and that nothing before it has verified.
 */
function headersToWithhold(trustedBy: TrustedBy, steps: readonly AuthStep[]): Map<AuthStep, string[]> {
  const withheld = new Map<AuthStep, string[]>();
  for (const { step, backend, verified } of authServersIn(steps)) {
    const unverified = headersExcept(trustedBy(backend), verified);
    if (unverified.length > 0) withheld.set(step, unverified);
  }
  return withheld;
}

/** Returns the steps, each with `withheld` set to the headers that its auth server must not be sent. */
function withWithheldHeaders<Step extends AuthStep>(
  withheld: ReadonlyMap<AuthStep, string[]>,
  steps: readonly Step[] | undefined,
): Step[] | undefined {
  return steps?.map((step) => (withheld.has(step) ? { ...step, withheld: withheld.get(step) } : step));
}

/** The last result for each rule. It is returned again while the changes are equal, so that it is not encoded again. */
const LAST_RESULTS = new WeakMap<HttpRule, { readonly changes: string; readonly result: HttpRule }>();

/** Returns the rule, changed so that no backend or auth server gets a trusted header that nothing has verified. */
function withoutForgedHeaders(trustedBy: TrustedBy, host: VirtualHost, rule: HttpRule): HttpRule {
  const steps = authStepsFor(host, rule);
  const setOrRemoved = [...steps.flatMap(headersSetBy), ...(rule.requestHeaders?.remove ?? [])];
  const remove = headersExcept(backendNames(rule).flatMap(trustedBy), setOrRemoved);
  const withheld = headersToWithhold(trustedBy, steps);
  if (remove.length === 0 && withheld.size === 0) return rule;

  // The rule gets a list of checks of its own only if one of them changes. Otherwise it goes on using the Gateway's.
  const allChecks = checksOf(rule, host);
  const checks = allChecks.some((check) => withheld.has(check))
    ? withWithheldHeaders(withheld, allChecks)
    : rule.checks;
  const auth = withWithheldHeaders(withheld, rule.auth);

  const changes = JSON.stringify([remove, checks, auth]);
  const last = LAST_RESULTS.get(rule);
  if (last?.changes === changes) return last.result;
  const result = withHeadersRemoved({ ...rule, checks, auth }, remove);
  LAST_RESULTS.set(rule, { changes, result });
  return result;
}

function withHeadersRemoved(rule: HttpRule, remove: readonly string[]): HttpRule {
  if (remove.length === 0) return rule;
  // An auth server that speaks gRPC may set any header, so the client's value must be gone before that server is asked.
  if (rule.auth?.some(({ protocol }) => protocol === "grpc")) return { ...rule, removedBeforeAuth: remove };
  // Envoy removes headers before it sets any, so a value that the rule itself gives the header still arrives.
  return { ...rule, requestHeaders: combineHeaderChanges({ set: [], add: [], remove }, rule.requestHeaders) };
}
