// Lists the settings that apply to a traced request, for the "Settings" part of `postern explain`. It only puts what
// the IR holds into words. Defaults are listed too, since a hidden default is the hardest cause to find. The IR is the
// translator's output, and a `Defaulted` value there says whether it is the default.
import { groupBy, mapValues, omit, pick } from "es-toolkit";
import { type Algorithm, type GatewayBackend, refusesLocal } from "../../ir/backend.ts";
import type { Defaulted } from "../../ir/defaulted.ts";
import type { Forward, HashKey, HttpRule, Retry } from "../../ir/http.ts";
import { keyIn } from "../../ir/keys.ts";
import type { Replacement } from "../../ir/responses.ts";
import { formatTemplate } from "../../ir/template.ts";
import { FORWARD_SETTING_FIELDS, RULE_SETTING_FIELDS } from "../../translator/policy/traffic/settings/apply.ts";
import type { Snapshot } from "../snapshot.ts";
import { fallbackOf } from "./fallback.ts";
import { nameOfBackend, tcpProxyOf } from "./outcomes.ts";
import { describeChanges } from "./rewriting.ts";
import type { Trace as FullTrace } from "./trace.ts";

/** One line of the list, such as "connect timeout: 5s (default)". */
export interface Setting {
  readonly name: string;
  readonly value: string;
  readonly isDefault: boolean;
}

/** Values in words, by the setting's name. Plain text is a value that is set. An empty or false one gets no line. */
type Descriptions = Record<string, Defaulted<string> | string | false | undefined>;

/** Where a request ends up. The settings do not depend on the request itself. */
type Trace = Omit<FullTrace, "request">;

/** Returns the settings of the rule or TCP proxy that takes the request, and of its backends. */
export function settingsOf(snapshot: Snapshot, trace: Trace): Setting[] {
  if (trace.answer) return [];
  return Object.entries(describeSettings(snapshot, trace)).flatMap(([name, description]) => {
    if (!description) return [];
    return typeof description === "string" ? { name, value: description, isDefault: false } : { name, ...description };
  });
}

function describeSettings(snapshot: Snapshot, trace: Trace): Descriptions {
  const rule = trace.branches[0]?.rule;
  const tcpProxy = rule ? undefined : tcpProxyOf(snapshot, trace);
  const forward = rule?.action.type === "forward" ? rule.action : undefined;
  // All of a rule's weighted backends (`shares`) are under the same policies,
  // so only the first one's settings are shown.
  const [backend] = ((forward ?? tcpProxy)?.shares ?? []).flatMap(
    ({ backend: name = "" }) => snapshot.ir.backends.get(keyIn(trace.listener.gateway, name)) ?? [],
  );
  return {
    ...(tcpProxy && { "idle timeout": describeTcpIdle(tcpProxy.idleMs) }),
    ...(forward && describeForwarding(snapshot, trace, forward)),
    ...(backend && describeBackend(backend, forward?.hashKey)),
    ...(rule && describeRule(rule, trace)),
    fallback: rule && fallbackOf(snapshot.table, rule)?.to,
  };
}

function describeForwarding(snapshot: Snapshot, { listener }: Trace, forward: Forward): Descriptions {
  const { timeoutMs, idleMs, retry, mirrors = [] } = forward;
  const { perTryMs } = retry.value;
  // The rewritten path and Host show in the request's outcome, and the hash key with the load balancing.
  const others = omit(pick(forward, FORWARD_SETTING_FIELDS), [
    "idleMs",
    "path",
    "hashKey",
    "backendHost",
    "invalidStatus",
    "unreachableStatus",
  ]);
  return {
    timeout: { value: describeTime(timeoutMs ?? 0), isDefault: timeoutMs === undefined },
    "idle timeout": idleMs === undefined ? inWords(listener.clients.requestIdleMs, describeTime) : describeTime(idleMs),
    retries: inWords(retry, describeRetry),
    "timeout of each try": perTryMs !== undefined && describeTime(perTryMs),
    mirrors: mirrors.map(({ backend }) => nameOfBackend(snapshot, listener.gateway, backend)).join("; "),
    "unreachable backend": forward.unreachableStatus && `answers ${forward.unreachableStatus}`,
    ...describeAsInIr(others),
  };
}

function describeBackend(
  { connection, target, tls, tuning = {} }: GatewayBackend,
  hashKey: HashKey | undefined,
): Descriptions {
  const { connectMs, keepAliveMs, algorithm } = connection;
  const { healthCheck, outlierEjection, preferZone } = tuning;
  const others = omit(tuning, [
    "connectMs",
    "keepAliveMs",
    "algorithm",
    "healthCheck",
    "outlierEjection",
    "preferZone",
  ]);
  return {
    "connect timeout": inWords(connectMs, describeTime),
    "backend TLS": typeof tls === "object" && !tls.bundle && "any certificate is accepted",
    "backend address": refusesLocal(target) && "never a loopback or link-local one",
    "keep-alive": !keepAliveMs.isDefault && describeTime(keepAliveMs.value),
    "load balancing": inWords(algorithm, (value) => describeAlgorithm(value, hashKey)),
    "health check":
      healthCheck &&
      `${healthCheck.path ?? "connect"} every ${describeTime(healthCheck.intervalMs)}, so fewer endpoints may be in use`,
    "outlier ejection": outlierEjection && `after ${outlierEjection.consecutiveErrors} errors`,
    zones: preferZone && "each proxy prefers its own",
    ...describeAsInIr(others),
  };
}

function describeRule(rule: HttpRule, { host }: Trace): Descriptions {
  // `gatewayWide` has the settings of the policies on the whole Gateway. The rule holds only how it differs from those.
  const effective = { ...host?.gatewayWide, ...rule };
  const { slashes, session, cors, responseHeaders, maxRequestBytes, compression, errorPages } = effective;
  const { corsHeaders, responseRewrites, successHeaders = [] } = rule;
  // Changes to the request's headers and the redirect to HTTPS show in the request's outcome.
  const others = omit(pick(effective, RULE_SETTING_FIELDS), [
    "maxRequestBytes",
    "slashes",
    "compression",
    "errorPages",
    "responseHeaders",
    "requestHeaders",
    "httpsRedirect",
    "hsts", // It is among the response's headers wherever it is sent.
    "corsHeaders",
    "responseRewrites",
    "successHeaders",
  ]);
  return {
    "request size": !!maxRequestBytes && `at most ${maxRequestBytes} bytes`,
    slashes: slashes && `repeated: ${slashes.repeated}, escaped: ${slashes.escaped}`,
    session: session && `by the ${session.type} ${session.name}`,
    "CORS origins": (cors ?? corsHeaders)?.origins.join(", "),
    "Location rewrites": describeReplacements(responseRewrites?.location),
    "cookie domain rewrites": describeReplacements(responseRewrites?.cookieDomain),
    "cookie path rewrites": describeReplacements(responseRewrites?.cookiePath),
    "headers of successes": describeChanges({
      add: successHeaders.map(({ name, template }) => ({ name, value: formatTemplate(template) })),
    }).join("; "),
    compression: compression?.encodings.join(", "),
    "error pages": errorPages?.flatMap(({ codes }) => codes).join(", "),
    "response headers": describeChanges(responseHeaders).join("; "),
    ...describeAsInIr(others),
    locked: Object.entries(groupBy(Object.entries(rule.locks ?? {}), ([, policy]) => policy))
      .map(([policy, locks]) => `${locks.map(([setting]) => setting).join(", ")} by TrafficPolicy ${policy}`)
      .join("; "),
  };
}

function describeReplacements(replacements: readonly Replacement[] = []): string {
  return replacements.map(({ from, to }) => `${from} to ${formatTemplate(to)}`).join("; ");
}

/** Shows settings that have no wording here under the names of their IR fields, so that a new one is never missed. */
function describeAsInIr(fields: object): Descriptions {
  return mapValues(fields, (value) => (typeof value === "string" ? value : JSON.stringify(value)));
}

function inWords<T>({ value, isDefault }: Defaulted<T>, describe: (value: T) => string): Defaulted<string> {
  return { value: describe(value), isDefault };
}

/** Describes a TCP proxy's idle timeout. The default is given in hours, as the docs give it. */
function describeTcpIdle(idleMs: Defaulted<number>): Defaulted<string> {
  const hours = idleMs.value / 3_600_000;
  const isInHours = idleMs.isDefault && hours > 0 && Number.isInteger(hours);
  return inWords(idleMs, (ms) => (isInHours ? `${hours}h` : describeTime(ms)));
}

function describeRetry({ attempts, codes, onReset }: Retry): string {
  return `${attempts}, if no backend got the request${onReset ? ", or on a reset" : ""}${codes.map((code) => `, or on ${code}`).join("")}`;
}

/** Describes the load balancing. A TCP proxy has no `hashKey`: it always hashes the client's address. */
function describeAlgorithm(algorithm: Algorithm, hashKey: HashKey | undefined): string {
  if (algorithm === "LeastRequest") return "least request";
  if (algorithm === "RoundRobin") return "round robin";
  const hashed = hashKey && "name" in hashKey ? `${hashKey.type} ${hashKey.name}` : "client's address";
  return `by a hash of the ${hashed}`;
}

/** Formats a duration in the largest unit that gives a whole number. A timeout of 0 is no timeout. */
function describeTime(ms: number): string {
  if (ms === 0) return "none";
  if (ms % 60_000 === 0) return `${ms / 60_000}m`;
  return ms % 1000 === 0 ? `${ms / 1000}s` : `${ms}ms`;
}
