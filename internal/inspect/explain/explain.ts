// Answers `postern explain`: what would happen to one request? It traces the request through the IR of each Gateway
// that could get it, and gathers the listener, rule, checks, backends and settings that it meets, and the rules that it
// narrowly misses. No request is sent. The IR is the translator's output, from which Envoy's configuration is encoded.
import { runAtOnce, type Steps } from "../../collection/slices.ts";
import type { Origin } from "../../ir/http.ts";
import { type PrintedOrigin, printedOrigin } from "../../ir/printed.ts";
import { isRoute } from "../../object/ref.ts";
import { ANY_HOST, coveringHostnames } from "../../translator/host/hostnames.ts";
import { originAsWritten } from "../ingress-names.ts";
import type { Snapshot } from "../snapshot.ts";
import { type Cause, causesOf } from "./causes.ts";
import { certificateOf, type PresentedCertificate } from "./certificate.ts";
import { type CheckResult, checkResultsFor } from "./checks.ts";
import { describeMatch, matchAsWritten, matches } from "./matching.ts";
import type { NearMiss } from "./missed-rules.ts";
import { type NearMisses, nearMissesOf } from "./near-misses.ts";
import { type Outcome, outcomesOf, tcpProxyOf } from "./outcomes.ts";
import type { Answer } from "./reception.ts";
import { BadQuestion, parseQuestion, type Question, type Request } from "./request.ts";
import { type Setting, settingsOf } from "./settings.ts";
import { type Trace, Tracer } from "./trace.ts";
import { whyUnserved, writtenListeners } from "./unserved-listeners.ts";

/**
 * What one Gateway would do with the request. `postern explain -o json` prints this, and docs/commands.md describes it.
 */
export interface Explanation {
  /** As in "GET https://example.com/". */
  readonly request: string;
  readonly gateway?: string;
  readonly listener?: PrintedOrigin & { readonly port: number };
  readonly certificate?: PresentedCertificate;
  readonly rule?: PrintedOrigin & { readonly match?: string };
  /** A stricter rule whose checks apply too, since a backend could read the request as one of its own. */
  readonly readAs?: PrintedOrigin;
  /** The TrafficPolicies that apply, widest first. */
  readonly policies: readonly string[];
  /** For each of the policies that applies while one of its targets is missing, what its status says of that. */
  readonly missingTargets?: Readonly<Record<string, string>>;
  /** For a path of an Ingress, the annotations and the keys of the ConfigMap that apply. */
  readonly causes?: readonly Cause[];
  /** The access rules and rate limits that the request meets, in order. */
  readonly checks: readonly CheckResult[];
  /** What becomes of the request if it passes the checks. */
  readonly outcomes: readonly Outcome[];
  readonly settings: readonly Setting[];
  readonly nearMisses: readonly NearMiss[];
  /** How many near misses are not listed. */
  readonly moreNearMisses: number;
}

/** Limits an explanation to what a tenant may see (inspect/tenant). */
interface Restriction {
  /** The snapshot in which the traces are described, and near misses are looked for. */
  readonly view: Snapshot;
  readonly visibleTrace: (trace: Trace) => Trace;
  readonly whyNoListener: string;
}

const EMPTY_EXPLANATION = { policies: [], checks: [], settings: [], nearMisses: [], moreNearMisses: 0 };

/**
 * Returns an explanation for each Gateway that gets furthest with the request, since a URL does not say whose address
 * it resolves to. Throws `BadQuestion` if the URL, a header or the Gateway's name is invalid.
 */
export function explain(snapshot: Snapshot, question: Question): Explanation[] {
  return runAtOnce(explaining(snapshot, question));
}

/**
 * `explain` as a generator that yields where it may be paused, so that it does not block a controller's event loop. The
 * snapshot may change during a pause, but all of an answer except its near misses is from one moment.
 */
export function* explaining(snapshot: Snapshot, question: Question, restriction?: Restriction): Steps<Explanation[]> {
  const request = parseQuestion(question);
  const traceWith = (tracer: Tracer): Trace[] => {
    const gateways = new Set(gatewaysFor(snapshot, question, request));
    return tracer
      .listenersFor(request)
      .filter(({ gateway }) => gateways.has(gateway))
      .map((listener) => tracer.trace(listener, request));
  };

  // Compiling and running patterns is what takes time, and a trace cannot pause. So the patterns are first tried here,
  // one to a step. `matches` remembers their results, which makes the real trace below quick. This first tracer is
  // given no rules, so it only finds the virtual host and normalizes the request.
  for (const { host, request: received } of traceWith(new Tracer(snapshot, () => []))) {
    for (const { match } of host?.rules ?? []) {
      // A rule with `upTo` takes only a share of its requests, so later rules still matter.
      if (matches(match, received) && !match.upTo) break;
      yield;
    }
    yield;
  }

  const tracer = new Tracer(snapshot);
  const traces = traceWith(tracer).map((trace) => restriction?.visibleTrace(trace) ?? withUnserved(snapshot, trace));
  if (traces.length === 0) {
    const answer: Answer = restriction
      ? { status: "withheld", reason: restriction.whyNoListener }
      : { status: "closed", reason: whyNoListener(snapshot, gatewaysFor(snapshot, question, request), request) };
    return [{ ...EMPTY_EXPLANATION, request: describeRequest(request), outcomes: [{ percent: 100, ...answer }] }];
  }
  const greatestProgress = Math.max(...traces.map(progressOf));
  const best = traces.filter((trace) => progressOf(trace) === greatestProgress);
  const explanations = best.map((trace) => explanationOf(restriction?.view ?? snapshot, trace, request));
  const misses = yield* nearMissesOf(restriction ? new Tracer(restriction.view) : tracer, best);
  return explanations.map((explanation, index) => ({ ...explanation, ...(misses[index] as NearMisses) }));
}

/** If the request found no listener on its port, adds why those that were meant for it are not served. */
function withUnserved(snapshot: Snapshot, trace: Trace): Trace {
  const { listener, chain, host, answer, request } = trace;
  if (!answer || !(chain ? !host && answer.status === 404 : answer.status === "closed")) return trace;
  const meant = writtenListeners(snapshot, [listener.gateway]).filter(({ hostname = ANY_HOST }) =>
    coveringHostnames(request.server).includes(hostname),
  );
  const reason = whyUnserved(meant, request);
  return reason ? { ...trace, answer: { ...answer, reason } } : trace;
}

/**
 * Scores how far a Gateway got. Reaching a rule (no `answer` from the proxy) counts most, and then having a hostname
 * for the request.
 */
function progressOf({ chain, host, answer }: Trace): number {
  const isNamed = (host?.hostname ?? chain?.serverName ?? ANY_HOST) !== ANY_HOST;
  return (answer ? 0 : 2) + Number(isNamed);
}

function explanationOf(snapshot: Snapshot, trace: Trace, sent: Request): Omit<Explanation, keyof NearMisses> {
  const { listener, chain, host, answer } = trace;
  const taken = trace.branches[0]?.rule;
  const origin = answer ? undefined : (taken ?? tcpProxyOf(snapshot, trace))?.origin;
  const listenerOrigin = host?.origin ?? chain?.origin;
  // A rule with `readAs` is generated for other spellings of a protected request, such as /%61dmin for /admin. If it
  // refuses the request, that answer is not shown as a route's rule.
  const refusesSpelling = !!taken?.readAs && taken.action.type === "respond";
  const isRoutesRule = origin !== undefined && isRoute(origin) && !refusesSpelling;
  const { table } = snapshot;
  const printed = (each: Origin): PrintedOrigin => printedOrigin(originAsWritten(table, each));
  // The policies that were made from an Ingress show as its annotations.
  const policies = (taken?.policies ?? []).filter((key) => !table.trafficPolicies.get(key)?.metadata.source);
  const causes = taken && isRoutesRule ? causesOf(table, taken) : [];
  return {
    request: describeRequest(sent),
    gateway: listener.gateway,
    listener: listenerOrigin && { ...printed(listenerOrigin), port: listener.port },
    certificate: certificateOf(snapshot, trace),
    rule: isRoutesRule ? { ...printed(origin), match: taken && describeMatch(matchAsWritten(taken)) } : undefined,
    readAs: taken?.readAs && !refusesSpelling ? printed(taken.readAs) : undefined,
    policies,
    missingTargets: missingTargetsOf(snapshot, policies),
    causes: causes.length > 0 ? causes : undefined,
    checks: checkResultsFor(snapshot, trace),
    outcomes: outcomesOf(snapshot, trace),
    settings: settingsOf(snapshot, trace),
  };
}

function missingTargetsOf({ statuses }: Snapshot, policies: readonly string[]): Explanation["missingTargets"] {
  const notes = policies.flatMap((policy) => {
    const conditions = statuses.TrafficPolicy.get(policy)?.ancestors.flatMap((ancestor) => ancestor.conditions) ?? [];
    const message = conditions.find(({ reason }) => reason === "TargetNotFound")?.message;
    return message ? [[policy, message] as const] : [];
  });
  return notes.length > 0 ? Object.fromEntries(notes) : undefined;
}

/**
 * Returns the keys of the Gateways to ask: those that the question names,
 * or those that have the URL's address, or else all.
 */
function gatewaysFor({ table, statuses }: Snapshot, { gateway }: Question, { server }: Request): string[] {
  const keys = Array.from(table.gateways.entries(), ([key]) => key).sort();
  if (!gateway) {
    const addressed = keys.filter((key) => statuses.Gateway.get(key)?.addresses?.some(({ value }) => value === server));
    return addressed.length > 0 ? addressed : keys;
  }
  const named = keys.filter((key) => key === gateway || table.gateways.get(key)?.metadata.name === gateway);
  if (named.length === 0)
    throw new BadQuestion(`Postern serves no Gateway ${gateway}. It serves: ${keys.slice(0, 10).join(", ") || "none"}`);
  return named;
}

function whyNoListener(snapshot: Snapshot, gateways: readonly string[], request: Request): string {
  if (gateways.length === 0)
    return "Postern serves no Gateway. Check that one exists, and that its class is Postern's.";
  const listeners = writtenListeners(snapshot, gateways);
  const ports = [...new Set(listeners.map((listener) => `${listener.port} (${listener.protocol})`))]
    .slice(0, 10)
    .join(", ");
  return whyUnserved(listeners, request) || `No listener has port ${request.port}. There are: ${ports}.`;
}

/** Returns text such as "GET https://example.com/path", or "tcp://example.com:5432". */
function describeRequest({ scheme, server, port, method, authority, path, query }: Request): string {
  const address = `${scheme}://${server.includes(":") ? `[${server}]` : server}`;
  if (!scheme.startsWith("http")) return `${address}:${port}`;
  const origin = port === (scheme === "http" ? 80 : 443) ? address : `${address}:${port}`;
  const hostRemark = origin.endsWith(`//${authority}`) ? "" : `, with Host ${authority}`;
  return `${method} ${origin}${path}${query}${hostRemark}`;
}
