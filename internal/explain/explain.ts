import { runAtOnce, type Steps } from "../collection/slices.ts";
import type { Origin } from "../ir/http.ts";
import { ANY_HOST } from "../translator/hostnames.ts";
import { certificateOf, type Presented } from "./certificate.ts";
import { type Verdict, verdictsOn } from "./checks.ts";
import { describeMatch, matches } from "./matching.ts";
import { type NearMiss, type NearMisses, nearMissesOf } from "./near-misses.ts";
import { type Outcome, outcomesOf, tcpProxyOf } from "./outcomes.ts";
import { BadQuestion, parseQuestion, type Question, type Request } from "./request.ts";
import { type Setting, settingsOf } from "./settings.ts";
import { type Trace, Tracer } from "./trace.ts";
import type { World } from "./world.ts";

/** docs/commands.md describes this, as `postern explain -o json` prints it. */
export interface Explanation {
  /** As in "GET https://example.com/". */
  readonly request: string;
  readonly gateway?: string;
  readonly listener?: Origin & { readonly port: number };
  readonly certificate?: Presented;
  readonly rule?: Origin & { readonly match?: string };
  /** A stricter rule whose checks apply too, since a backend could read the request as one of its own. */
  readonly readAs?: Origin;
  /** The TrafficPolicies that apply, widest first. */
  readonly policies: readonly string[];
  /** For each of those that applies while one of its targets is missing: what its status says of that. */
  readonly missingTargets?: Readonly<Record<string, string>>;
  readonly checks: readonly Verdict[];
  /** What becomes of the request if it passes those. */
  readonly outcomes: readonly Outcome[];
  readonly settings: readonly Setting[];
  readonly nearMisses: readonly NearMiss[];
  readonly moreNearMisses: number;
}

const NOTHING = { policies: [], checks: [], settings: [], nearMisses: [], moreNearMisses: 0 };

/** One for each Gateway that gets furthest with the request, since a URL does not say whose address it resolves to. */
export function explain(world: World, question: Question): Explanation[] {
  return runAtOnce(explaining(world, question));
}

/** The world may change between steps. All of an answer but its near misses is from one moment. */
export function* explaining(world: World, question: Question): Steps<Explanation[]> {
  const request = parseQuestion(question);
  const tracesBy = (tracer: Tracer): Trace[] => {
    const gateways = new Set(gatewaysFor(world, question, request));
    return tracer
      .listenersFor(request)
      .filter(({ gateway }) => gateways.has(gateway))
      .map((listener) => tracer.trace(listener, request));
  };

  // Compiling and running patterns is what takes time. `matches` remembers their results, so they are tried first.
  for (const { host, request: received } of tracesBy(new Tracer(world, () => []))) {
    for (const { match } of host?.rules ?? []) {
      if (matches(match, received) && !match.upTo) break;
      yield;
    }
    yield;
  }

  const tracer = new Tracer(world);
  const traces = tracesBy(tracer);
  if (traces.length === 0) {
    const reason = whyNoListener(world, gatewaysFor(world, question, request), request);
    return [{ ...NOTHING, request: describeRequest(request), outcomes: [{ percent: 100, status: "closed", reason }] }];
  }
  const furthest = Math.max(...traces.map(progressOf));
  const best = traces.filter((trace) => progressOf(trace) === furthest);
  const explanations = best.map((trace) => explanationOf(world, trace, request));
  const misses = yield* nearMissesOf(tracer, best);
  return explanations.map((each, index) => ({ ...each, ...(misses[index] as NearMisses) }));
}

function progressOf({ chain, host, answer }: Trace): number {
  const isNamed = (host?.hostname ?? chain?.serverName ?? ANY_HOST) !== ANY_HOST;
  return (answer ? 0 : 2) + Number(isNamed);
}

function explanationOf(world: World, trace: Trace, sent: Request): Omit<Explanation, keyof NearMisses> {
  const { listener, chain, host, answer } = trace;
  const taken = trace.branches[0]?.rule;
  const origin = answer ? undefined : (taken ?? tcpProxyOf(world, trace))?.origin;
  const place = host?.origin ?? chain?.origin;
  return {
    request: describeRequest(sent),
    gateway: listener.gateway,
    listener: place && { ...place, port: listener.port },
    certificate: certificateOf(world, trace),
    // The refusal of another spelling is no rule's own answer.
    rule:
      origin?.kind.endsWith("Route") && !(taken?.readAs && taken.action.type === "respond")
        ? { ...origin, match: taken && describeMatch(taken.match) }
        : undefined,
    readAs: taken?.action.type === "respond" ? undefined : taken?.readAs,
    policies: taken?.policies ?? [],
    missingTargets: missingTargetsOf(world, taken?.policies ?? []),
    checks: verdictsOn(world, trace),
    outcomes: outcomesOf(world, trace),
    settings: settingsOf(world, trace),
  };
}

function missingTargetsOf({ statuses }: World, policies: readonly string[]): Explanation["missingTargets"] {
  const notes = policies.flatMap((policy) => {
    const conditions = statuses.TrafficPolicy.get(policy)?.ancestors.flatMap((each) => each.conditions) ?? [];
    const message = conditions.find(({ reason }) => reason === "TargetNotFound")?.message;
    return message ? [[policy, message] as const] : [];
  });
  return notes.length > 0 ? Object.fromEntries(notes) : undefined;
}

/** The one that was named, or those that have the URL's address, or else all. */
function gatewaysFor({ table, statuses }: World, { gateway }: Question, { server }: Request): string[] {
  const all = Array.from(table.gateways.entries(), ([key]) => key).sort();
  if (!gateway) {
    const addressed = all.filter((key) => statuses.Gateway.get(key)?.addresses?.some(({ value }) => value === server));
    return addressed.length > 0 ? addressed : all;
  }
  const named = all.filter((key) => key === gateway || key.endsWith(`/${gateway}`));
  if (named.length === 0)
    throw new BadQuestion(`Postern serves no Gateway ${gateway}. It serves: ${all.slice(0, 10).join(", ") || "none"}`);
  return named;
}

function whyNoListener(world: World, gateways: readonly string[], { scheme, port }: Request): string {
  if (gateways.length === 0)
    return "Postern serves no Gateway. Check that one exists, and that its class is Postern's.";
  const listeners = gateways.flatMap((key) =>
    (world.table.gateways.get(key)?.spec.listeners ?? []).map((each) => ({ ...each, key })),
  );
  const faults = listeners
    .filter((each) => each.port === port && (each.protocol === "UDP") === (scheme === "udp"))
    .map(({ key, name }) => {
      const { conditions = [] } = world.statuses.Gateway.get(key)?.listeners.find((each) => each.name === name) ?? {};
      return `Listener ${name} of Gateway ${key} is not served. ${conditions.find(({ type }) => type === "Programmed")?.message ?? ""}`;
    });
  const ports = [...new Set(listeners.map((each) => `${each.port} (${each.protocol})`))].slice(0, 10).join(", ");
  return faults.join(" ") || `No listener has port ${port}. There are: ${ports}.`;
}

export function describeRequest({ scheme, server, port, method, authority, path, query }: Request): string {
  const address = `${scheme}://${server.includes(":") ? `[${server}]` : server}`;
  if (!scheme.startsWith("http")) return `${address}:${port}`;
  const origin = port === (scheme === "http" ? 80 : 443) ? address : `${address}:${port}`;
  return `${method} ${origin}${path}${query}${origin.endsWith(`//${authority}`) ? "" : `, with Host ${authority}`}`;
}
