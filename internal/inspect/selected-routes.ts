// Lists the routes that a TrafficPolicy selects by their labels, for the commands.
import { SELECTABLE_KINDS } from "../../api/v1alpha1/traffic-policy/targets.ts";
import { groupBy } from "../collection/group-by.ts";
import { selectsRoute } from "../ir/label-selector.ts";
import { type ObjectRef, refTo } from "../object/ref.ts";
import type { Resource, TrafficPolicy } from "../table/resources.ts";
import { type AnyRoute, routesByKind, type Table } from "../table/table.ts";
import { valuesIn } from "./snapshot.ts";

/** Lists the routes that a policy selects. */
export type RouteSelector = (policy?: Resource<Pick<TrafficPolicy["spec"], "targetSelectors">>) => ObjectRef[];

/** Makes a `RouteSelector` for one question. It scans the routes once, when it first needs them. */
export function routeSelector(table: Table): RouteSelector {
  let byNamespace: ReadonlyMap<string, readonly (AnyRoute & { readonly kind: string })[]> | undefined;
  return (policy) => {
    if (!policy?.spec.targetSelectors) return [];
    byNamespace ??= groupBy(
      SELECTABLE_KINDS.flatMap((kind) => valuesIn(routesByKind(table)[kind]).map((route) => ({ ...route, kind }))),
      ({ metadata }) => metadata.namespace,
    );
    return (byNamespace.get(policy.metadata.namespace) ?? [])
      .filter(
        ({ kind, metadata, labels }) => !metadata.source && selectsRoute(policy.spec.targetSelectors, kind, labels),
      )
      .map(({ kind, metadata }) => refTo(kind, metadata));
  };
}
