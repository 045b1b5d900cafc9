// The replica's side of `postern top`, `postern logs` and the dashboard's traffic: the admin API's `traffic` and `requests`. Each
// has only the proxies that are connected to this replica, and the asker adds up the replicas' answers.
import type { Steps } from "../../collection/slices.ts";
import { keyIn } from "../../ir/keys.ts";
import { ROUTE_KIND_NAMES } from "../../object/ref.ts";
import { routesByKind } from "../../table/table.ts";
import type { LoggedRequest } from "../../xds/logged-request.ts";
import { BadQuestion } from "../explain/request.ts";
import type { Subject } from "../overview/build.ts";
import { parseReceivedKey } from "../received-key.ts";
import type { Scope } from "../tenant/scope.ts";
import { failureOf } from "./causes.ts";
import { Describer } from "./describer.ts";
import { parseFilter, routeTest } from "./filter.ts";
import { type ReplicaRequests, type ReplicaTraffic, type RequestEntry, type Tally, WINDOW_MS } from "./model.ts";
import { now, type Recorder } from "./recorder.ts";

/** What an answer is made from. `tenant` is set for someone who may see only one namespace. */
export interface TrafficSources {
  readonly subject: Subject;
  readonly recorder: Recorder;
  readonly tenant?: Scope;
}

/** The most requests in one answer, and of one route's failures. */
const MOST = { requests: 2000, failures: 10 };

type Counting = {
  -readonly [Field in keyof Tally]: Tally[Field] extends object ? Record<string, number> : Tally[Field];
};

/** Tallies the window's requests that pass the query's filter. With `failuresOf`, it adds that route's last failures. */
export function* answerTraffic(sources: TrafficSources, query: URLSearchParams): Steps<ReplicaTraffic> {
  const { recorder } = sources;
  const { gateways, describer, passes } = parseQuery(sources, query);
  const coverage = recorder.watch(gateways);
  const seconds = new Map([...gateways].map((gateway) => [gateway, recorder.secondsOf(gateway)]));
  const tallies = new Map<string, Counting>();
  let isSampled = false;

  for (const { requests } of recorder.batchesAfter(now() - WINDOW_MS, gateways)) {
    for (const request of requests.filter(passes)) {
      const backend = describer.backendOf(request);
      const key = keyIn(request.route, backend ?? "");
      const { route, rule } = describer.ruleOf(request);
      const tally = tallies.get(key) ?? { route, rule, backend, ...noRequests() };
      tallies.set(key, tally);
      count(tally, request, request.weight / (seconds.get(request.gateway) ?? 1), describer);
      isSampled ||= request.weight > 1;
    }
    yield;
  }
  const route = query.get("failuresOf");
  const failures = route ? lastFailures(recorder.failures(gateways), route, describer) : [];
  return { ...coverage, tallies: [...tallies.values()], isSampled, failures };
}

function noRequests(): Counting {
  return { requests: 0, errors: 0, clientErrors: 0, durations: {}, errorCauses: {}, clientErrorCauses: {} };
}

function count(tally: Counting, request: LoggedRequest, perSecond: number, describer: Describer): void {
  const add = (counts: Record<string, number>, key: string | number): void => {
    counts[key] = (counts[key] ?? 0) + perSecond;
  };
  tally.requests += perSecond;
  // How long a WebSocket stayed open says nothing of latency.
  if (request.status !== "101") add(tally.durations, Number(Number(request.durationMs).toPrecision(2)));
  const failure = failureOf(request);
  if (!failure) return;
  tally[`${failure}s`] += perSecond;
  add(tally[`${failure}Causes`], describer.causeOf(request));
}

function lastFailures(
  byRule: readonly (readonly LoggedRequest[])[],
  route: string,
  describer: Describer,
): RequestEntry[] {
  return byRule
    .filter(([first]) => first && describer.ruleOf(first).route === route && describer.isVisible(first))
    .flat()
    .sort((a, b) => Number(b.startMs) - Number(a.startMs))
    .slice(0, MOST.failures)
    .map((request) => describer.entryOf(request));
}

/** Lists the requests that pass the query's filter, and came after the cursor in `after`. Without one, it lists none. */
export function* answerRequests(sources: TrafficSources, query: URLSearchParams): Steps<ReplicaRequests> {
  const { recorder } = sources;
  const { gateways, describer, passes } = parseQuery(sources, query);
  const coverage = recorder.watch(gateways);
  const cursor = now();
  const after = Number(query.get("after") ?? cursor);
  const matching: LoggedRequest[] = [];
  for (const { requests } of recorder.batchesAfter(after, gateways)) {
    matching.push(...requests.filter(passes));
    yield;
  }
  const gaps = [...coverage.gaps];
  if (cursor - after > WINDOW_MS) gaps.push("Some requests are left out, since they were not fetched in time.");
  if (matching.length > MOST.requests)
    gaps.push("Some requests are left out, since too many match. Narrow the filter.");
  const requests = matching.slice(-MOST.requests).map((request) => describer.entryOf(request));
  return { ...coverage, gaps, requests, cursor };
}

interface ParsedQuery {
  /** The keys of the Gateways to watch. */
  readonly gateways: ReadonlySet<string>;
  readonly describer: Describer;
  readonly passes: (request: LoggedRequest) => boolean;
}

function parseQuery({ subject, tenant }: TrafficSources, query: URLSearchParams): ParsedQuery {
  const served = Array.from(subject.ir.gateways.entries(), ([key]) => key)
    .filter((key) => !tenant || tenant.seesParent("Gateway", key))
    .sort();
  const name = query.get("gateway");
  const gateways = served.filter((key) => !name || key === name || parseReceivedKey(key).name === name);
  if (name && gateways.length === 0)
    throw new BadQuestion(`Postern serves no Gateway ${name}. It serves: ${served.slice(0, 10).join(", ") || "none"}`);
  // Only the first question is checked, so that a route can be deleted and created again while it is followed.
  if (query.has("isFirst")) requireRoutes(subject, tenant, query);
  const describer = new Describer(subject, tenant);
  return { gateways: new Set(gateways), describer, passes: parseFilter(query, describer) };
}

/** A misspelt route or namespace would look like one that gets no requests. */
function requireRoutes({ table }: Subject, tenant: Scope | undefined, query: URLSearchParams): void {
  const exists = (test: (kind: string, key: string) => boolean): boolean =>
    ROUTE_KIND_NAMES.some((kind) =>
      [...routesByKind(table)[kind].entries()].some(([key]) => tenant?.ownsKey(key) !== false && test(kind, key)),
    );
  for (const namespace of query.getAll("namespace")) {
    if (!exists((_, key) => parseReceivedKey(key).namespace === namespace))
      throw new BadQuestion(`there is no route in the namespace ${namespace}. Check its name`);
  }
  for (const text of query.getAll("route")) {
    const isNamed = routeTest(text);
    if (!exists((kind, key) => isNamed(`${kind} ${key}`)))
      throw new BadQuestion(`there is no route ${text}. Give it as NAME, NAMESPACE/NAME or KIND/NAME`);
  }
}
