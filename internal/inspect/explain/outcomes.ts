// Works out where a traced request ends up if it passes its checks: at which backends and in which proportions, or with
// which answer from the proxy itself, and why. `explain` prints these outcomes, and `diff` compares them. A trace has a
// branch for the rule that takes the request, or several that each take a share. An action's `shares` are its weighted
// backends, and the status "closed" means that the connection is closed.
import { type Backend, objectTitles, type Target } from "../../ir/backend.ts";
import type { HttpRule, Origin, Respond, WeightedBackend } from "../../ir/http.ts";
import { keyIn } from "../../ir/keys.ts";
import type { TcpProxy } from "../../ir/stream.ts";
import { isRoute, keyOf, titleOf } from "../../object/ref.ts";
import { DISCARD_ENDPOINT } from "../../translator/backend/endpoints.ts";
import { CLOSED } from "../../translator/ingress/findings.ts";
import { sourceOf } from "../ingress-names.ts";
import type { Snapshot } from "../snapshot.ts";
import { problemMessagesFor } from "../status-lookup.ts";
import { answersOptions } from "./cors-headers.ts";
import { matches } from "./matching.ts";
import type { Answer } from "./reception.ts";
import type { Request } from "./request.ts";
import { fixedLocationOf, forwarded, type Forwarded, locationOf } from "./rewriting.ts";
import type { Trace } from "./trace.ts";

/**
 * One way in which the request can end. It has a `status` if the proxy answers,
 * and a `backend` if the request is for one.
 */
export interface Outcome extends Partial<Answer> {
  /** The percentage of such requests that end this way. */
  readonly percent: number;
  /** The Location header, for a redirect. */
  readonly location?: string;
  /** If the backend cannot take the request, the outcome has a `status` too. */
  readonly backend?: Destination;
  /** The request as the backend gets it. */
  readonly forwarded?: Forwarded;
}

/** A backend, as it is printed. */
interface Destination {
  /** As in "Service default/web, port 80". */
  readonly name: string;
  /** The titles of the Services or XBackends in `name`, for the dashboard. `postern explain` does not print them. */
  readonly objects?: readonly string[];
  readonly weight: number;
  readonly tls: boolean;
  /** The addresses that get traffic, with their ports. For an external backend, its hostname. */
  readonly endpoints: readonly string[];
}

/** Returns every way in which the request can end. The percentages add up to 100. */
export function outcomesOf(snapshot: Snapshot, trace: Trace): Outcome[] {
  const { listener, chain, answer, branches } = trace;
  // `answer` is set if the proxy answers before any route's rule, as with a 404.
  if (answer) return [{ percent: 100, ...answer }];
  if (chain?.type === "http")
    return branches.flatMap(({ rule, share }) =>
      ruleOutcomes(snapshot, trace, rule).map((outcome) => ({ ...outcome, percent: rounded(outcome.percent * share) })),
    );
  // A UDP listener has no filter chain, and a single backend.
  const shares = chain ? (tcpProxyOf(snapshot, trace)?.shares ?? []) : [{ backend: listener.udpBackend, weight: 1 }];
  const outcomes = backendOutcomes(snapshot, trace, shares, tcpProxyOf(snapshot, trace)?.origin, "closed");
  return outcomes.map((outcome) => ({
    ...outcome,
    percent: rounded(outcome.percent),
    ...(outcome.status && { status: "closed" }),
  }));
}

/** Returns where a TCP or TLS filter chain sends its connections, or undefined for any other chain. */
export function tcpProxyOf(
  { ir }: Pick<Snapshot, "ir">,
  { listener, chain }: Pick<Trace, "listener" | "chain">,
): TcpProxy | undefined {
  return chain && ir.tcpProxies.get(keyIn(listener.gateway, chain.name));
}

function ruleOutcomes(snapshot: Snapshot, trace: Trace, rule: HttpRule): Outcome[] {
  const { request, listener } = trace;
  const { action, origin, match } = rule;
  if (answersOptions(rule, request))
    return [{ percent: 100, status: 204, reason: "The proxy answers an allowed origin's OPTIONS itself, for CORS." }];
  if (action.type === "redirect") {
    const redirector = origin.kind === "Ingress" ? "The Ingress" : "A TrafficPolicy";
    const reason = match.insecure ? `${redirector} redirects this host to HTTPS.` : "The rule redirects.";
    return [{ percent: 100, status: action.status, reason, location: locationOf(rule, action, request) }];
  }
  if (action.type === "respond") {
    const reason = whyRuleAnswers(snapshot, rule, action, listener.gateway);
    const location = fixedLocationOf(rule, action, request);
    return [{ percent: 100, status: action.status, reason, ...(location && { location }) }];
  }
  // "disown" is for a Host outside the listener's hostname. The trace's `answer` has its 421 or 404.
  if (action.type === "disown") return [];
  if (answersPreflight(rule, request))
    return [{ percent: 100, status: 200, reason: "The proxy answers a CORS preflight itself." }];
  const statusIfInvalid = action.invalidStatus ?? (match.grpc || match.grpcWeb ? 503 : 500);
  return backendOutcomes(snapshot, trace, action.shares, origin, statusIfInvalid).map((outcome) =>
    outcome.status ? outcome : { ...outcome, forwarded: forwarded(rule, action, request) },
  );
}

/** Whether the request is a CORS preflight that the proxy answers for this rule, without a backend. */
export function answersPreflight({ cors, action }: HttpRule, request: Request): boolean {
  return (
    !!cors && action.type === "forward" && matches({ path: { type: "prefix", value: "" }, preflight: true }, request)
  );
}

/** What to say for each reason that the IR gives for an answer of the proxy's own. */
const RESPONSE_REASONS: Readonly<Record<NonNullable<Respond["why"]>, string>> = {
  fixed: "A TrafficPolicy gives a fixed response.",
  "last-resort": "No other rule for the hostname takes the request.",
  "ambiguous-path":
    "A backend could read the request as one for a protected rule, whose checks it would not have passed. Send it without escapes, dot segments, repeated slashes or a change of case.",
  "https-only":
    "A TrafficPolicy locks the redirect to HTTPS, and this host has no route on an HTTPS listener to redirect to.",
  login: "The path is part of a TrafficPolicy's login.",
  "lost-guard":
    "Another route of this namespace kept requests out, and its Gateway has no room for it. Its status says more.",
  "not-copied":
    "This route keeps requests out, and its namespace has no room to copy it into this hostname. Its status says more.",
  unguardable:
    "This rule's namespace has no room for the rules that would keep a stricter rule's requests from it. Its route's status says more.",
};

/** Says why the proxy answers a rule's requests itself. */
export function whyRuleAnswers(snapshot: Snapshot, rule: HttpRule, action: Respond, gateway: string): string {
  if (!action.why) return whyNoBackend(snapshot, rule.origin, gateway);
  return whyIngressAnswers(snapshot, rule, action) ?? RESPONSE_REASONS[action.why];
}

/** Says why a rule that was made from an Ingress gives a fixed response. Undefined for any other rule. */
function whyIngressAnswers(
  { table, statuses }: Snapshot,
  { origin }: HttpRule,
  { status, why }: Respond,
): string | undefined {
  const source = sourceOf(table, origin);
  if (!source || (why !== "fixed" && why !== "last-resort")) return undefined;
  const problems = source.kind === "Ingress" ? (statuses.Ingress.get(keyOf(source))?.problems ?? []) : [];
  const closings = problems.filter(({ reason }) => reason === CLOSED).map(({ message }) => message);
  if (status === 503 && closings.length > 0) return `The path is closed. ${closings.join(" ")}`;
  return why === "fixed" ? "The proxy answers this path itself." : undefined;
}

/** Says why some or all of a rule's requests have no backend to go to, in the words of its status. */
export function whyNoBackend(snapshot: Snapshot, origin: Origin | undefined, gateway: string): string {
  if (!origin || !isRoute(origin)) return "No route is attached for this.";
  return problemMessagesFor(snapshot, origin, gateway).join(" ") || "The rule has no backend with a weight above 0.";
}

/**
 * Returns an outcome for each weighted backend. `statusIfInvalid` is for the requests whose backendRef cannot be used.
 */
function backendOutcomes(
  snapshot: Snapshot,
  { listener: { gateway } }: Trace,
  shares: readonly WeightedBackend[],
  origin: Origin | undefined,
  statusIfInvalid: Answer["status"],
): Outcome[] {
  const total = shares.reduce((sum, { weight }) => sum + weight, 0);
  if (total === 0) return [{ percent: 100, status: statusIfInvalid, reason: whyNoBackend(snapshot, origin, gateway) }];
  return shares.map(({ backend: name = "", weight }) => {
    const percent = (100 * weight) / total;
    const resolved = snapshot.ir.backends.get(keyIn(gateway, name));
    if (!resolved) return { percent, status: statusIfInvalid, reason: whyNoBackend(snapshot, origin, gateway) };
    const backend = {
      name: describeTarget(resolved.target),
      objects: objectTitles(resolved.target),
      weight,
      tls: !!resolved.tls,
      endpoints: endpointsOf(snapshot, resolved),
    };
    if (resolved.tls === "refused") {
      const reason =
        "Its BackendTLSPolicy, or the Gateway's client certificate, cannot be used. Their status says why.";
      return { percent, backend, status: 503, reason };
    }
    return backend.endpoints.length > 0
      ? { percent, backend }
      : { percent, backend, status: 503, reason: "It has no ready endpoints." };
  });
}

/** Describes the backend that has this name in a Gateway's IR. */
export function nameOfBackend({ ir }: Snapshot, gateway: string, name: string): string {
  const backend = ir.backends.get(keyIn(gateway, name));
  return backend ? describeTarget(backend.target) : name;
}

/**
 * Returns text such as "Service default/web, port 80".
 * A pool is one Envoy cluster that mixes several weighted backends.
 */
export function describeTarget(target: Target): string {
  // The server at a policy's URL is the same whichever policy names it.
  if (target.type === "dns" && target.ref.kind === "TrafficPolicy") return `${target.hostname}:${target.port}`;
  if (target.type !== "pool")
    return "port" in target ? `${titleOf(target.ref)}, port ${target.port}` : titleOf(target.ref);
  const members = target.members.map(
    (member) => `${member.target ? describeTarget(member.target) : "an invalid backend"} (weight ${member.weight})`,
  );
  return members.join(" or ") || "no backend";
}

/** Lists a backend's addresses, without the discard endpoint to which a pool sends the share of an unusable member. */
function endpointsOf({ ir }: Snapshot, { name, target }: Backend): string[] {
  const addresses =
    target.type === "dns"
      ? [{ address: target.hostname, port: target.port }]
      : (ir.endpoints.get(name)?.addresses ?? []);
  return addresses
    .filter(({ address, port }) => address !== DISCARD_ENDPOINT.address || port !== DISCARD_ENDPOINT.port)
    .map(({ address, port }) => `${address.includes(":") ? `[${address}]` : address}:${port}`);
}

function rounded(percent: number): number {
  return Number(percent.toFixed(4));
}
