import type { Collection } from "../../collection/collection.ts";
import type { Steps } from "../../collection/slices.ts";
import { describeMatch } from "../../explain/matching.ts";
import { type HttpRule, objectOf, ruleNames } from "../../ir/http.ts";
import { keyOf, ROUTE_KIND_NAMES, type RouteKindName } from "../../table/resources.ts";
import { routesOf, type Table } from "../../table/table.ts";
import type { BackendRef } from "../../translator/backends.ts";
import type { StreamRule } from "../../translator/stream/stream-route.ts";
import type { Translation } from "../../translator/translator.ts";
import type { Findings } from "./findings.ts";
import { listenerId, type RouteItem, type Rule } from "./model.ts";

interface SpecRule {
  readonly name?: string;
  readonly backendRefs?: readonly (BackendRef & { readonly weight: number })[];
}

/** A route as it is written, and as it is translated. */
export interface KnownRoute {
  readonly kind: RouteKindName;
  readonly key: string;
  readonly written: ValueOf<ReturnType<typeof routesOf>[RouteKindName]>;
  readonly route: ValueOf<Translation["routes"][RouteKindName]> | undefined;
}

type ValueOf<T> = T extends Collection<infer Value> ? Value : never;

/** Leaves out the routes of other controllers. */
export function routesIn(table: Table, translated: Translation["routes"], findings: Findings): KnownRoute[] {
  return ROUTE_KIND_NAMES.flatMap((kind) =>
    [...routesOf(table)[kind].entries()]
      .map(([key, written]) => ({ kind, key, written, route: translated[kind].get(key) }))
      .filter(({ key, route }) => route || findings.has(`${kind} ${key}`)),
  );
}

export function* routeItems(routes: readonly KnownRoute[], findings: Findings): Steps<RouteItem[]> {
  const items: RouteItem[] = [];
  for (const { kind, key, written, route } of routes) {
    const { metadata, spec } = written;
    const names = ruleNames(spec.rules);
    // A route that no Gateway has room for keeps only rules that answer 500.
    const rules = (route?.listeners.length === 0 && route.refusedOn?.[0]?.rules) || (route?.rules ?? []);
    items.push({
      ...findings.claim(kind, key),
      hostnames: spec.hostnames ?? [],
      parents: (spec.parentRefs ?? []).map((ref) => idOf(ref, metadata.namespace)),
      listeners: (route?.listeners ?? []).map(({ origin }) => listenerId(objectOf(origin), origin.section)),
      rules: (spec.rules ?? []).map((rule, index) => ruleOf(rule, names[index] as string, metadata.namespace, rules)),
    });
    yield;
  }
  return items;
}

function idOf({ kind, namespace, name }: Pick<BackendRef, "kind" | "namespace" | "name">, own: string): string {
  return `${kind} ${keyOf({ namespace: namespace ?? own, name })}`;
}

/** The shares are as written, so that one whose backend is missing shows too. */
function ruleOf(
  { backendRefs = [] }: SpecRule,
  name: string,
  namespace: string,
  translated: readonly (HttpRule | StreamRule)[],
): Rule {
  const own = translated.flatMap((rule) =>
    "match" in rule && rule.origin.section === name && !rule.match.preflight && !rule.match.insecure ? rule : [],
  );
  const action = own.at(-1)?.action;
  return {
    name,
    matches: [...new Set(own.map(({ match }) => describeMatch(match)))],
    answer: action && "status" in action ? action.status : undefined,
    shares: backendRefs.map((ref) => ({
      backend: idOf(ref, namespace),
      port: ref.port,
      weight: ref.weight,
    })),
  };
}
