// Lists the checks that stand between a traced request and its rule's action, in the order in which Envoy runs them,
// and says what each does with the request. They are ExternalAuth filters, the limit on a body's size, and the access
// rules of TrafficPolicies. `postern explain` prints the result. A trace has a branch for the rule that takes the
// request, or several if the rule's backends have filters of their own.
import { partition } from "es-toolkit";
import type { AccessListener, Check } from "../../ir/access.ts";
import { flatMapAccessRules, pathsAnsweredBy } from "../../ir/access-rules.ts";
import { checksOf, type HttpRule, type Origin, type VirtualHost } from "../../ir/http.ts";
import { keyIn } from "../../ir/keys.ts";
import { titleOf } from "../../object/ref.ts";
import { describeAsWritten, sourceOf, titleOfPolicy } from "../ingress-names.ts";
import type { Snapshot } from "../snapshot.ts";
import { ACCESS_RULE_EXPLAINERS, type CheckOutcome, depends, explainIpRule, passes, refuses } from "./access-rules.ts";
import { answersOptions } from "./cors-headers.ts";
import { answersPreflight, nameOfBackend, tcpProxyOf } from "./outcomes.ts";
import { type Request, valuesOf } from "./request.ts";
import { sizeLimitSource } from "./size-limit.ts";
import type { Trace } from "./trace.ts";

/** What one check does with the request, and where the check comes from. */
export interface CheckResult extends CheckOutcome {
  /** The object that asks for the check, as in "TrafficPolicy default/staff". */
  readonly source: string;
  /** The field or the filter there, as in "jwt" or "ExternalAuth". */
  readonly check: string;
}

/**
 * The results for a traced request. They can differ between a rule's backends: a path may be exempt for one and not for
 * another, if only that one's path is rewritten. A refusal that does not hold for all of them becomes "depends".
 */
export function checkResultsFor(snapshot: Snapshot, trace: Trace): CheckResult[] {
  const byBranch = trace.branches.map(({ rule }) => resultsForRule(snapshot, trace, rule));
  const strictest = byBranch.find((results) => results.some(isRefusal)) ?? byBranch[0];
  if (!strictest) return resultsForConnection(snapshot, trace);

  const refusesInEveryBranch = (source: string): boolean =>
    byBranch.every((results) => results.some((result) => result.source === source && isRefusal(result)));
  return strictest.map((result) => {
    if (!isRefusal(result) || refusesInEveryBranch(result.source)) return result;
    return { ...result, ...depends(`${result.detail} That holds for only some of the rule's backends.`) };
  });
}

/** The IR does not say which policy a TCP proxy's IP list came from. One that was made from an Ingress has that Ingress's. */
function sourceOfSettings({ table }: Snapshot, origin: Origin | undefined): string {
  const source = origin && sourceOf(table, origin);
  return source ? titleOf(source) : "TrafficPolicy";
}

function isRefusal({ result }: CheckResult): boolean {
  return result === "refuses";
}

/** For traffic that reaches no HTTP rule. A TCP proxy has only IP lists. */
function resultsForConnection(snapshot: Snapshot, trace: Trace): CheckResult[] {
  const { ipRules = [], origin } = tcpProxyOf(snapshot, trace) ?? {};
  return ipRules.map((ip) => ({
    source: sourceOfSettings(snapshot, origin),
    check: "ip",
    ...explainIpRule(ip, trace.request, "closed"),
  }));
}

function resultsForRule(snapshot: Snapshot, trace: Trace, rule: HttpRule): CheckResult[] {
  const { listener, request, host, answer } = trace;
  // A request for a hostname that belongs to another listener gets 421 before any check.
  if (!host || (host.misdirected && answer?.status === 421)) return resultsForConnection(snapshot, trace);

  const externalAuthResults = ({ origin, auth = [] }: HttpRule | VirtualHost, remark = ""): CheckResult[] =>
    auth.map(({ backend }) => ({
      source: describeAsWritten(snapshot.table, origin),
      check: "ExternalAuth",
      ...depends(`${nameOfBackend(snapshot, listener.gateway, backend)} decides${remark}.`),
    }));
  const results = externalAuthResults(host, ", and its headers may change which rule matches");
  if (answersPreflight(rule, request) || answersOptions(rule, request)) return results;

  // `gatewayWide` has the settings of the policies on the whole Gateway.
  const maxBytes = rule.maxRequestBytes ?? host.gatewayWide?.maxRequestBytes;
  if (maxBytes && Number(valuesOf(request, "content-length")[0]) > maxBytes) {
    const refusal = refuses(413, `The body is over ${maxBytes} bytes.`);
    results.push({ source: sizeLimitSource(snapshot, rule) ?? "TrafficPolicy", check: "maxRequestSize", ...refusal });
  }
  for (const check of checksOf(rule, host)) {
    const accessListener = snapshot.ir.accessListeners.get(keyIn(listener.gateway, check.name));
    if (accessListener) results.push(...resultsForPolicy(snapshot, accessListener, check, request));
  }
  return [...results, ...externalAuthResults(rule)];
}

/**
 * Returns the results of one TrafficPolicy. It follows the filters of the policy's access listener, which is the Envoy
 * internal listener that enforces its access rules.
 */
function resultsForPolicy(
  snapshot: Snapshot,
  accessListener: AccessListener,
  { policy, rewritten = -1, httpsOnly }: Check,
  request: Request,
): CheckResult[] {
  const resultOf = (check: string, outcome: CheckOutcome): CheckResult => ({
    source: titleOfPolicy(snapshot.table, policy),
    check,
    ...outcome,
  });

  const exemptPrefixes = matchingExemptPaths(accessListener, request.path);
  // `rewritten` is how many leading characters of the path the rule rewrites. An exempt prefix must be longer, or the
  // backend could not tell it from a protected path.
  const exemptPrefix = exemptPrefixes.find((prefix) => prefix.length > rewritten);
  if (exemptPrefix !== undefined) return [resultOf("exemptPaths", passes(`The path is under ${exemptPrefix || "/"}.`))];
  if (httpsOnly && valuesOf(request, "x-forwarded-proto")[0] === "http") {
    const detail = "Its credentials are taken only over HTTPS, and this request is not one that can be redirected.";
    return [resultOf("httpsRedirect", refuses(403, detail))];
  }
  // `closed`: one of the policy's access rules is invalid, so it fails closed.
  if (accessListener.closed) {
    const conditions = snapshot.statuses.TrafficPolicy.get(accessListener.policy)?.ancestors[0]?.conditions;
    const accepted = conditions?.find(({ type }) => type === "Accepted");
    return [resultOf("invalid", refuses(accessListener.closedStatus ?? 500, accepted?.message ?? ""))];
  }

  const describeBackend = (name: string): string => nameOfBackend(snapshot, accessListener.gateway, name);
  const eachRule = flatMapAccessRules(accessListener, (kind, rule) => [
    resultOf(kind, ACCESS_RULE_EXPLAINERS[kind](rule, request, describeBackend)),
  ]);
  const ruleResults = accessListener.alternatives
    ? withAnySufficing(eachRule, Object.keys(accessListener.alternatives))
    : eachRule;
  if (exemptPrefixes.length === 0) return ruleResults;
  const notExempt = depends(`${exemptPrefixes[0] || "/"} is not exempt here, because the rule rewrites it.`);
  return [resultOf("rewrite", notExempt), ...ruleResults];
}

/** The policy's `exemptPaths` that cover this path. A path that an access rule answers itself is never exempt. */
function matchingExemptPaths(accessListener: AccessListener, path: string): string[] {
  if (pathsAnsweredBy(accessListener).includes(path)) return [];
  return accessListener.exemptPaths.filter(
    (prefix) => path.startsWith(prefix) && staysWithin(path.slice(prefix.length)),
  );
}

/**
 * Whether the rest of a path, after an exempt prefix, keeps it under that prefix however a backend decodes it. This
 * mirrors the script in an access listener's first filter.
 */
function staysWithin(rest: string): boolean {
  const startsAtSegment = rest === "" || rest.startsWith("/");
  // Dots that are escaped twice, or in overlong UTF-8.
  const hidesDots = /%25[25]*2e|%[25]*(c[01]|u)/i.test(rest);
  // ".." beside an escape or a path parameter, which a backend might resolve to the parent directory.
  const mayClimb = rest.includes("..") && /[%;]/.test(rest);
  return startsAtSegment && !hidesDots && !mayClimb;
}

/** Replaces the results of the rules of which one is enough by that of the rule that decides, as the proxy picks it. */
function withAnySufficing(results: readonly CheckResult[], kinds: readonly string[]): CheckResult[] {
  const [alternatives, others] = partition(results, ({ check }) => kinds.includes(check));
  const deciding =
    alternatives.find(({ result }) => result === "passes") ??
    alternatives.find(({ result }) => result === "depends") ??
    alternatives.find(({ status }) => status === 401) ??
    alternatives.at(-1);
  return deciding
    ? [...others, { ...deciding, detail: `${deciding.detail} Any one of ${kinds.join(", ")} suffices.` }]
    : others;
}
