// Lists what a request must pass to get through a route rule, in one version of the configuration: a client
// certificate, the access rules of TrafficPolicies, ExternalAuth filters, or a fixed refusal. access.ts compares the
// lists of two versions. A trace is the path of one request through one version (a `DiffSide`). Its `branches` have the
// rule that takes the request, once for each backend if the backends have filters of their own.
import type { AccessListener } from "../../ir/access.ts";
import { type AccessRuleKind, ALTERNATIVE_KINDS } from "../../ir/access-rules.ts";
import { checksOf, type ExternalAuth, type HttpRule, type Respond, type VirtualHost } from "../../ir/http.ts";
import { keyIn } from "../../ir/keys.ts";
import { checkResultsFor } from "../explain/checks.ts";
import { tlsFor } from "../explain/handshake.ts";
import { tcpProxyOf } from "../explain/outcomes.ts";
import type { Trace } from "../explain/trace.ts";
import { titleOfPolicy } from "../ingress-names.ts";
import { differences } from "./fields.ts";
import type { DiffSide, RuleOnListener } from "./side.ts";

/** One thing that a request must pass. */
export interface AccessRequirement {
  /** The kind of an access rule, or another name to print, such as "client certificate". */
  readonly kind: string;
  /** The policy or the auth server that it comes from, as in "TrafficPolicy default/staff". */
  readonly source?: string;
  /** Its settings. Undefined if it is invalid, in which case the route rule fails closed. */
  readonly value: unknown;
  /** Whether the request's path is among the policy's `exemptPaths`. */
  readonly isExempt?: boolean;
  /** Under `satisfy: Any`, the kinds of the policy's other rules, of which a request may pass one instead. */
  readonly alternatives?: readonly string[];
}

/** The requirements for one traced request, or for a rule as a whole if there is no request. */
export function accessRequirements(side: DiffSide, trace: RuleOnListener | Trace): AccessRequirement[] {
  const requirements: AccessRequirement[] = [];
  const validation = trace.chain?.tls?.clientValidation;
  if (validation?.required)
    requirements.push({ kind: "client certificate", value: { pem: validation.bundle.pems.join("") } });
  for (const value of tcpProxyOf(side.snapshot, trace)?.ipRules ?? []) requirements.push({ kind: "ip", value });

  const { host } = trace;
  const rule = trace.branches[0]?.rule;
  if (!host || !rule) return requirements;
  requirements.push(...policyRequirements(side, trace, host, rule));
  if (isFixedRefusal(rule.action)) requirements.push({ kind: "fixed refusal", value: {} });
  return [...requirements, ...externalAuthRequirements(side, trace, host, rule)];
}

function policyRequirements(
  side: DiffSide,
  trace: RuleOnListener | Trace,
  host: VirtualHost,
  rule: HttpRule,
): AccessRequirement[] {
  const { gateway } = trace.listener;
  const checks = checksOf(rule, host);
  const results = checks.length > 0 && "request" in trace ? checkResultsFor(side.snapshot, trace) : [];
  const exemptFrom = results.filter(({ check }) => check === "exemptPaths").map(({ source }) => source);
  return checks.flatMap(({ name, policy, kinds, satisfiedByAny }) => {
    const source = titleOfPolicy(side.snapshot.table, policy);
    const sufficient = satisfiedByAny ? kinds.filter((kind) => ALTERNATIVE_KINDS.includes(kind)) : [];
    // The access listener, an Envoy internal listener that enforces one policy, has the settings of its access rules.
    const accessListener = side.snapshot.ir.accessListeners.get(keyIn(gateway, name));
    return kinds.map((kind) => {
      const accessRule = accessListener && byMeaning(side, trace, accessListener, kind);
      const alternatives = sufficient.includes(kind) ? sufficient.filter((other) => other !== kind) : [];
      const value = accessRule && side.withBackendsDescribed(gateway, accessRule);
      return { kind, source, value, isExempt: exemptFrom.includes(source), alternatives };
    });
  });
}

/** Returns an access rule without the names and ages of its objects, and with what it depends on outside itself. */
function byMeaning(
  side: DiffSide,
  trace: RuleOnListener | Trace,
  accessListener: AccessListener,
  kind: AccessRuleKind,
): object | undefined {
  const { gateway, clientCertificate, forwardAuth } = accessListener;
  if (kind === "clientCertificate" && clientCertificate) {
    const { since: _, bundle, ...rest } = clientCertificate;
    // The handshake uses the CAs of the hostname's oldest policy, which may be another one.
    const tls = "request" in trace ? tlsFor(trace.listener, trace.chain, trace.request.server) : undefined;
    const pem = bundle.pems.join("");
    const ofHandshake = tls?.clientValidation?.bundle.pems.join("") ?? pem;
    return { ...rest, ca: { pem }, handshake: ofHandshake === pem ? undefined : { pem: ofHandshake } };
  }
  if (kind === "forwardAuth" && forwardAuth) {
    const { tls } = side.backend(gateway, forwardAuth.server.backend) ?? {};
    return { ...forwardAuth, tls: typeof tls === "object" ? "verified" : tls };
  }
  return accessListener[kind];
}

function externalAuthRequirements(
  side: DiffSide,
  { listener, branches }: RuleOnListener,
  host: VirtualHost,
  rule: HttpRule,
): AccessRequirement[] {
  // If a rule's backends have filters of their own, an ExternalAuth filter counts only if every backend has it.
  const isOnEveryBranch = (auth: ExternalAuth): boolean =>
    branches.every((branch) => branch.rule.auth?.some((other) => differences(auth, other).length === 0));
  return [...(host.auth ?? []), ...(rule.auth ?? []).filter(isOnEveryBranch)].map((auth) => {
    const value = side.withBackendsDescribed(listener.gateway, auth);
    return { kind: "ExternalAuth", source: value.backend, value };
  });
}

/** Whether a request that passes the requirements gets anything but a refusal or the redirect to HTTPS. */
export function isServed({ snapshot }: DiffSide, trace: Trace | undefined): boolean {
  // `answer` is set if the proxy answers before any route's rule, as with a 404.
  if (!trace || trace.answer) return false;
  if (trace.chain?.type !== "http") return !!tcpProxyOf(snapshot, trace)?.shares.some(({ backend }) => backend);
  return trace.branches.some(({ rule: { action, match } }) => {
    // A rule that matches only plain HTTP is the redirect to HTTPS.
    if (match.insecure) return false;
    return action.type !== "respond" || (isFixed(action) && !isFixedRefusal(action));
  });
}

/** Whether the action is a TrafficPolicy's `respond`. As a last resort, a 404 only says that no rule takes the request. */
function isFixed({ why, status }: Respond): boolean {
  return why === "fixed" || (why === "last-resort" && status !== 404);
}

/** Whether the action is a fixed 503 with no page, which is how an Ingress's path is closed. */
export function isClosedPath(action: HttpRule["action"]): boolean {
  return action.type === "respond" && isFixed(action) && action.status === 503 && action.body === undefined;
}

/** Whether the action blocks a path: by a fixed response with a status such as 403 or 404, or by closing it. */
function isFixedRefusal(action: HttpRule["action"]): boolean {
  if (action.type !== "respond" || !isFixed(action)) return false;
  return (action.status >= 400 && action.status < 500) || isClosedPath(action);
}
