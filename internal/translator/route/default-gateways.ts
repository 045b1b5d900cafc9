// The Gateway API's default Gateways. A Gateway with `spec.defaultScope` is a parent of every route that asks for that
// scope in `spec.useDefaultGateways`. This file adds those parentRefs to a route's own, before the route is attached.
import type { HTTPRouteParentRef as ParentRef } from "../../../api/gateway/types.ts";
import { derive, type Read } from "../../collection/derive.ts";
import { Index } from "../../collection/index.ts";
import type { NamespacedName } from "../../object/ref.ts";
import { GATEWAY_GROUP } from "../../table/resources.ts";
import type { ProvidedTable } from "../../table/table.ts";

/** A Gateway that offers itself as a default, with the parentRef that would name it. */
export interface DefaultGateway {
  readonly scope: string;
  readonly ref: ParentRef;
}

/**
 * Indexes the default Gateways by their scope. The index follows the table, and a route that has looked a scope up with
 * `read.lookup` is translated again when that scope's Gateways change.
 */
export function defaultGatewayIndex(table: ProvidedTable): Index<DefaultGateway> {
  const defaults = derive("defaultGateways", table.gateways, ({ metadata: { namespace, name }, spec }) => {
    if (spec.defaultScope !== "All") return undefined;
    return { scope: spec.defaultScope, ref: { group: GATEWAY_GROUP, kind: "Gateway", namespace, name } };
  });
  return new Index<DefaultGateway>(defaults, ({ scope }) => scope);
}

/** Gives a route's own parentRefs, and then one for each default Gateway that it asks for and does not name itself. */
export function parentRefsOf(
  defaults: Index<DefaultGateway>,
  read: Read,
  route: NamespacedName,
  spec: { readonly parentRefs?: readonly ParentRef[]; readonly useDefaultGateways?: string },
): readonly ParentRef[] {
  const { parentRefs = [], useDefaultGateways } = spec;
  if (!useDefaultGateways) return parentRefs;
  const isAlreadyNamed = (ref: ParentRef): boolean =>
    parentRefs.some(
      ({ kind, namespace = route.namespace, name }) =>
        kind === ref.kind && namespace === ref.namespace && name === ref.name,
    );
  const defaultRefs = read.lookup(defaults, useDefaultGateways).map(({ ref }) => ref);
  return [...parentRefs, ...defaultRefs.filter((ref) => !isAlreadyNamed(ref))];
}
