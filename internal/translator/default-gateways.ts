import { derive, type Read } from "../collection/derive.ts";
import { Index } from "../collection/index.ts";
import { GATEWAY_GROUP, type ObjectMeta } from "../table/resources.ts";
import type { Table } from "../table/table.ts";
import type { ParentRef } from "./attachment.ts";

export interface DefaultGateway {
  readonly scope: string;
  readonly ref: ParentRef;
}

export function defaultGatewayIndex(table: Table): Index<DefaultGateway> {
  const defaults = derive("defaultGateways", table.gateways, ({ metadata: { namespace, name }, spec }) =>
    spec.defaultScope === "All"
      ? { scope: spec.defaultScope, ref: { group: GATEWAY_GROUP, kind: "Gateway", namespace, name } }
      : undefined,
  );
  return new Index<DefaultGateway>(defaults, ({ scope }) => scope);
}

/** A route's own parentRefs, and one for each default Gateway that it asks for and does not name itself. */
export function parentRefsOf(
  defaults: Index<DefaultGateway>,
  read: Read,
  metadata: ObjectMeta,
  {
    parentRefs = [],
    useDefaultGateways,
  }: { readonly parentRefs?: readonly ParentRef[]; readonly useDefaultGateways?: string },
): readonly ParentRef[] {
  if (!useDefaultGateways) return parentRefs;
  const isNamed = (ref: ParentRef): boolean =>
    parentRefs.some(
      ({ kind, namespace = metadata.namespace, name }) =>
        kind === ref.kind && namespace === ref.namespace && name === ref.name,
    );
  return [
    ...parentRefs,
    ...read
      .lookup(defaults, useDefaultGateways)
      .map(({ ref }) => ref)
      .filter((ref) => !isNamed(ref)),
  ];
}
