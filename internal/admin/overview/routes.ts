import { describeMatch } from "../../explain/matching.ts";
import { type HttpRule, objectOf, ruleNames } from "../../ir/http.ts";
import { keyOf, ROUTE_KIND_NAMES } from "../../table/resources.ts";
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

/** Leaves out the routes of other controllers. */
export function routeItems(table: Table, translated: Translation["routes"], findings: Findings): RouteItem[] {
  return ROUTE_KIND_NAMES.flatMap((kind) =>
    [...routesOf(table)[kind].entries()].flatMap(([key, { metadata, spec }]) => {
      const route = translated[kind].get(key);
      if (!route && !findings.has(`${kind} ${key}`)) return [];
      const names = ruleNames(spec.rules);
      return {
        ...findings.claim(kind, key),
        hostnames: spec.hostnames ?? [],
        parents: (spec.parentRefs ?? []).map((ref) => idOf(ref, metadata.namespace)),
        listeners: (route?.listeners ?? []).map(({ origin }) => listenerId(objectOf(origin), origin.section)),
        rules: (spec.rules ?? []).map((rule, index) =>
          ruleOf(rule, names[index] as string, metadata.namespace, route?.rules ?? []),
        ),
      };
    }),
  );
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
