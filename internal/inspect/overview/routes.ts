// Makes the overview's items for routes. Parents and backends are shown as they are written, so that one that is
// missing shows too. Listeners, matches and fixed answers come from the route's translation. The overview is what
// `postern status` and the dashboard show.
import { union, unionBy } from "es-toolkit";
import type { Collection } from "../../collection/collection.ts";
import type { Steps } from "../../collection/slices.ts";
import { type HttpRule, ruleNames } from "../../ir/http.ts";
import { keyOf, type ObjectRef, refTo, ROUTE_KIND_NAMES, type RouteKindName, titleOf } from "../../object/ref.ts";
import { routesByKind, type Table } from "../../table/table.ts";
import type { BackendRef } from "../../translator/backend/backends.ts";
import type { StreamRule } from "../../translator/route/stream/stream-route.ts";
import { problemIn } from "../../translator/status/conditions.ts";
import type { Translation } from "../../translator/translator.ts";
import { describeMatch, matchAsWritten } from "../explain/matching.ts";
import { originAsWritten, ruleNameOf, sourceOf } from "../ingress-names.ts";
import type { Snapshot } from "../snapshot.ts";
import type { ProblemNote } from "../summary/notes.ts";
import type { ItemProblems } from "./item-problems.ts";
import { listenerId, type RouteItem, type Rule } from "./model.ts";

interface SpecRule {
  readonly name?: string;
  readonly backendRefs?: readonly (BackendRef & { readonly weight: number })[];
}

/** A route as it is written, and as it is translated. */
export interface RouteVersions {
  readonly kind: RouteKindName;
  readonly key: string;
  readonly written: ValueOf<ReturnType<typeof routesByKind>[RouteKindName]>;
  /** Unset if none of Postern's Gateways is its parent. */
  readonly translated: ValueOf<Translation["routes"][RouteKindName]> | undefined;
}

type ValueOf<T> = T extends Collection<infer Value> ? Value : never;

/** Lists the routes that are translated or have a problem, which leaves out those of other controllers. */
export function routesIn(table: Table, translations: Translation["routes"], problems: ItemProblems): RouteVersions[] {
  return ROUTE_KIND_NAMES.flatMap((kind) =>
    [...routesByKind(table)[kind].entries()]
      .map(([key, written]) => ({ kind, key, written, translated: translations[kind].get(key) }))
      .filter(({ key, translated }) => translated || problems.has(`${kind} ${key}`)),
  );
}

/** The reasons of a route's condition which say that a policy closes it, or is not applied as it is written. */
const FAULTY_POLICY_REASONS = ["PolicyInvalid", "PolicyPending"];

/** Gives each route that a broken policy affects a problem of its own. `check` reports only the policy's. */
export function routesUnderFaultyPolicies({ table, statuses }: Snapshot): ProblemNote[] {
  return ROUTE_KIND_NAMES.flatMap((kind) =>
    [...statuses[kind].entries()].flatMap(([key, { parents }]) => {
      const faults = parents
        .flatMap(({ conditions }) => conditions)
        .filter(({ reason }) => FAULTY_POLICY_REASONS.includes(reason));
      const metadata = faults.length > 0 ? routesByKind(table)[kind].get(key)?.metadata : undefined;
      // An Ingress's own problems say that in its terms.
      if (!metadata || metadata.source) return [];
      const ref = refTo(kind, metadata);
      return faults.map((condition) => ({ ref, problem: problemIn(ref, condition) }));
    }),
  );
}

/**
 * Returns an item for each route, with its problems. All the routes that were made from one Ingress share its item. It yields
 * after each, so that other work can run.
 */
export function* routeItems(
  table: Table,
  routes: readonly RouteVersions[],
  problems: ItemProblems,
): Steps<RouteItem[]> {
  const items = new Map<string, RouteItem>();
  for (const { kind, key, written, translated } of routes) {
    const { metadata, spec } = written;
    const names = ruleNames(spec.rules);
    // `refusedOn` has the listeners on which the route was over its namespace's budget. If that left it no listener, it
    // keeps only rules that answer 500, and those are shown.
    const refusedRules = translated?.listeners.length === 0 ? translated.refusedOn?.[0]?.rules : undefined;
    const rules = refusedRules ?? translated?.rules ?? [];
    const { source } = metadata;
    const isWritten = (ref: ObjectRef): boolean => !source || !sourceOf(table, ref);
    const item: RouteItem = {
      ...(source ? problems.takeItem(source.kind, keyOf(source)) : problems.takeItem(kind, key)),
      hostnames: spec.hostnames ?? [],
      parents: (spec.parentRefs ?? [])
        .map((ref) => resolve(ref, metadata.namespace))
        .filter(isWritten)
        .map(titleOf),
      listeners: (translated?.listeners ?? [])
        .filter(({ origin }) => isWritten(origin))
        .map(({ origin }) => listenerId(titleOf(origin), origin.section)),
      rules: (spec.rules ?? []).map((rule, index) => {
        const section = names[index] as string;
        const described = describeRule(rule, section, metadata.namespace, rules);
        if (!source) return described;
        return { ...described, name: ruleNameOf(originAsWritten(table, { ...refTo(kind, metadata), section })) };
      }),
    };
    const earlier = items.get(item.id);
    items.set(item.id, earlier ? joined(earlier, item) : item);
    yield;
  }
  return [...items.values()];
}

function joined(first: RouteItem, second: RouteItem): RouteItem {
  return {
    ...first,
    hostnames: union(first.hostnames, second.hostnames),
    parents: union(first.parents, second.parents),
    listeners: union(first.listeners, second.listeners),
    rules: unionBy(first.rules, second.rules, (rule) => JSON.stringify(rule)),
  };
}

/** Returns the objects that the backendRefs of a route's rules name. */
export function backendRefsIn({ metadata, spec }: RouteVersions["written"]): ObjectRef[] {
  const rules: readonly SpecRule[] = spec.rules ?? [];
  return rules.flatMap(({ backendRefs = [] }) => backendRefs.map((ref) => resolve(ref, metadata.namespace)));
}

function resolve(
  { kind, namespace, name }: Pick<BackendRef, "kind" | "namespace" | "name">,
  routeNamespace: string,
): ObjectRef {
  return { kind, namespace: namespace ?? routeNamespace, name };
}

function describeRule(
  { backendRefs = [] }: SpecRule,
  name: string,
  namespace: string,
  translatedRules: readonly (HttpRule | StreamRule)[],
): Rule {
  // Translation gives one rule for each match, and `origin.section` is the name of the rule as written. The rules that
  // Postern adds for CORS (`preflight`), for HTTPS redirects (`insecure`) and for the paths of a login are not shown.
  const irRules = translatedRules
    .filter((rule) => "match" in rule)
    .filter(({ origin, match }) => origin.section === name && !match.preflight && !match.insecure)
    .filter(({ action }) => action.type !== "respond" || action.why !== "login");
  const action = irRules.at(-1)?.action;
  return {
    name,
    matches: [...new Set(irRules.map((rule) => describeMatch(matchAsWritten(rule))))],
    answer: action && "status" in action ? action.status : undefined,
    shares: backendRefs.map((ref) => ({
      backend: titleOf(resolve(ref, namespace)),
      port: ref.port,
      weight: ref.weight,
    })),
  };
}
