// Finds the near misses for `postern explain`: the routes and rules that someone might have expected to take a request,
// and why they did not. This file finds whole routes that are absent from the request's virtual host. missed-rules.ts
// finds the rules that are there, and lost. The generators yield only so that a controller can
// do other work in between.
import { groupBy } from "../../collection/group-by.ts";
import type { Steps } from "../../collection/slices.ts";
import { type ObjectRef, refTo, titleOf } from "../../object/ref.ts";
import { NGINX_PREFIX } from "../../table/ingress.ts";
import { compareText } from "../../table/resources.ts";
import { routesByKind } from "../../table/table.ts";
import { HOSTNAMES_LEFT_OUT } from "../../translator/budget/copies.ts";
import { coveringHostnames } from "../../translator/host/hostnames.ts";
import type { Condition } from "../../translator/status/conditions.ts";
import { sourceOf, whyNotServed } from "../ingress-names.ts";
import type { Snapshot } from "../snapshot.ts";
import { routeConditions, routeParents } from "../status-lookup.ts";
import { missedRules, type NearMiss, shadowedRules } from "./missed-rules.ts";
import { hostnameOf } from "./request.ts";
import type { Trace, Tracer } from "./trace.ts";

const MAX_NEAR_MISSES = 20;

export interface NearMisses {
  /** The nearest come first. */
  readonly nearMisses: readonly NearMiss[];
  /** How many more there are. */
  readonly moreNearMisses: number;
}

/** Returns the near misses of each trace. The traces are all of one request, on different Gateways. */
export function* nearMissesOf(tracer: Tracer, traces: readonly Trace[]): Steps<NearMisses[]> {
  const { snapshot } = tracer;
  // By hostname, since the traces of several Gateways usually share one.
  const candidates = new Map<string, Candidates>();
  const results: NearMisses[] = [];
  for (const trace of traces) {
    const { chain, host, request, listener } = trace;
    if (chain && chain.type !== "http") {
      results.push({ nearMisses: [], moreNearMisses: 0 });
      continue;
    }
    const hostname = hostnameOf(request);
    const { named, refusedOn } = candidates.get(hostname) ?? (yield* candidatesFor(snapshot, hostname));
    candidates.set(hostname, { named, refusedOn });

    const rules = host ? [...host.rules, ...shadowedRules(tracer, host)] : [];
    const present = new Set(rules.map(({ origin }) => titleOf(sourceOf(snapshot.table, origin) ?? origin)));
    const refused = (refusedOn.get(listener.gateway) ?? []).filter(({ title }) => !present.has(title));
    const ofRules = yield* missedRules(snapshot, trace, rules);
    // Thousands of routes may name the hostname, so those that are not shown are only counted. The count is of the
    // routes that name the hostname and have no rule on the host, plus the refused ones.
    const absent = named.size - [...present].filter((name) => named.has(name)).length + refused.length;
    const nearMisses = [...firstAbsent(named.values(), present), ...refused]
      .sort(byKindAndKey)
      .slice(0, MAX_NEAR_MISSES)
      .map((route): NearMiss => ({ name: route.title, reason: whyAbsent(snapshot, trace, route) }))
      .concat(ofRules)
      .slice(0, MAX_NEAR_MISSES);
    results.push({ nearMisses, moreNearMisses: absent + ofRules.length - nearMisses.length });
    yield;
  }
  return results;
}

/** A route, with its key and its title worked out once, since thousands may be sorted. */
interface ListedRoute extends ObjectRef {
  readonly key: string;
  readonly title: string;
}

/** The routes that are near misses if the request meets none of their rules. */
interface Candidates {
  /** The routes that name the hostname, sorted, by title. */
  readonly named: ReadonlyMap<string, ListedRoute>;
  /** By Gateway, the routes that name no hostname and that it refused, or left out of some hosts. */
  readonly refusedOn: ReadonlyMap<string, readonly ListedRoute[]>;
}

function* candidatesFor(snapshot: Snapshot, hostname: string): Steps<Candidates> {
  const hostnames = coveringHostnames(hostname);
  const named: ListedRoute[] = [];
  const refused: { gateway: string; route: ListedRoute }[] = [];
  for (const kind of ["HTTPRoute", "GRPCRoute"] as const) {
    const routes = [...routesByKind(snapshot.table)[kind].entries()];
    for (const [key, { metadata, spec }] of routes) {
      const route = { ...refTo(kind, metadata), key, title: `${kind} ${key}` };
      if (spec.hostnames?.some((written) => hostnames.includes(written))) named.push(route);
      const parents = spec.hostnames
        ? []
        : routeParents(snapshot, route).filter(({ conditions }) => conditions.some(isRefusal));
      for (const gateway of new Set(parents.map((parent) => parent.gateway))) refused.push({ gateway, route });
      yield;
    }
  }
  const ingresses = [...snapshot.table.ingresses.entries()];
  for (const [key, { metadata, rules, annotations }] of ingresses) {
    // A canary has no rules of its own, and shows among the causes of the path that it shares.
    const isCanary =
      annotations[`${NGINX_PREFIX}canary`] === "true" && !snapshot.statuses.Ingress.get(key)?.problems?.length;
    if (!isCanary && rules.some(({ host }) => hostnames.includes(host)))
      named.push({ ...refTo("Ingress", metadata), key, title: `Ingress ${key}` });
    yield;
  }
  const byGateway = groupBy(refused, ({ gateway }) => gateway);
  return {
    named: new Map(named.sort(byKindAndKey).map((route) => [route.title, route])),
    refusedOn: new Map(Array.from(byGateway, ([gateway, entries]) => [gateway, entries.map(({ route }) => route)])),
  };
}

/** Sorts Ingresses and HTTPRoutes before GRPCRoutes, which is why the kinds are compared in reverse, and then by key. */
function byKindAndKey(a: ListedRoute, b: ListedRoute): number {
  return compareText(b.kind, a.kind) || compareText(a.key, b.key);
}

/** Whether a route's condition says that the Gateway refused it, or left it out of some hosts. */
function isRefusal({ type, status }: Condition): boolean {
  return type === HOSTNAMES_LEFT_OUT || (type === "Accepted" && status === "False");
}

/** Returns as many of the routes that have no rule on the host as could be shown. */
function firstAbsent(routes: Iterable<ListedRoute>, present: ReadonlySet<string>): ListedRoute[] {
  const absent: ListedRoute[] = [];
  for (const route of routes) {
    if (!present.has(route.title)) absent.push(route);
    if (absent.length === MAX_NEAR_MISSES) break;
  }
  return absent;
}

function whyAbsent(snapshot: Snapshot, { listener: { gateway, port } }: Trace, route: ListedRoute): string {
  if (route.kind === "Ingress") {
    const { problems } = snapshot.statuses.Ingress.get(route.key) ?? {};
    if (!problems) return `It has the hostname, but ${whyNotServed(snapshot.table, route)}`;
    if (problems.length > 0) return problems.map(({ message }) => message).join(" ");
  }
  const conditions = routeConditions(snapshot, route, gateway);
  const refusal = conditions.find(isRefusal);
  if (refusal) return refusal.type === "Accepted" ? `It is not accepted. ${refusal.message}` : refusal.message;
  if (conditions.length > 0) return `It has the hostname, but not on the listener that takes it on port ${port}.`;
  return `It has the hostname, but its ${route.kind === "Ingress" ? "class does" : "parentRefs do"} not lead to Gateway ${gateway}.`;
}
