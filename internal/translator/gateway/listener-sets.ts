// Finds the ListenerSets that name a Gateway of ours as their parent, and says whether that Gateway allows each.
// gateways.ts merges the listeners of the allowed ones into the Gateway. The others only get a status that says why not.
//
// `derive` is a cached map over a collection: an entry is recomputed when its source, or anything that it got through
// `read`, changes (see collection/collection.ts).
import type { Collection } from "../../collection/collection.ts";
import { derive } from "../../collection/derive.ts";
import { keyOf, type ObjectRef, refTo, titleOf } from "../../object/ref.ts";
import { GATEWAY_GROUP } from "../../table/resources.ts";
import type { Table } from "../../table/table.ts";
import {
  effectivePolicyOfGateway,
  type TargetPolicies,
  withNarrowerPolicy,
} from "../policy/traffic/effective-policy.ts";
import { allowsNamespace } from "./allowed-namespaces.ts";
import type { GatewayOrSet } from "./listeners.ts";

/** A ListenerSet whose parent is a Gateway of ours. */
export interface CandidateSet extends GatewayOrSet {
  /** That Gateway. */
  readonly parent: ObjectRef;
  /** Whether the Gateway's `spec.allowedListeners` lets in the ListenerSet's namespace. */
  readonly allowed: boolean;
}

/**
 * Returns each such ListenerSet, with the TrafficPolicies on it and on its Gateway. `policiesByTarget` has the policies
 * on each object by section name, where "" stands for the whole object.
 */
export function listenerSetCollection(
  table: Table,
  policiesByTarget: Collection<TargetPolicies>,
): Collection<CandidateSet> {
  // ListenerSets read only this field of their Gateway, so that any other edit of the Gateway recomputes none of them.
  const allowedNamespaces = derive(
    "allowedListeners",
    table.gateways,
    ({ spec }) => spec.allowedListeners?.namespaces ?? { from: "None" },
  );

  return derive("listenerSets", table.listenerSets, ({ metadata, spec }, read): CandidateSet | undefined => {
    const { group, kind, namespace = metadata.namespace, name } = spec.parentRef;
    if (group !== GATEWAY_GROUP || kind !== "Gateway") return undefined;
    const parent = { kind, namespace, name };
    const gateway = keyOf(parent);
    const namespaces = read.get(allowedNamespaces, gateway);
    if (!namespaces) return undefined;

    const gatewayPolicy = effectivePolicyOfGateway(read.get(policiesByTarget, titleOf(parent))?.get(""));
    const targetPolicies = read.get(policiesByTarget, titleOf(refTo("ListenerSet", metadata)));
    return {
      kind: "ListenerSet",
      metadata,
      gateway,
      gatewayNamespace: namespace,
      listeners: spec.listeners,
      policy: withNarrowerPolicy(gatewayPolicy, targetPolicies?.get("")),
      targetPolicies,
      parent,
      // A ListenerSet that was made from an Ingress is always allowed, since the operator turned Ingresses on.
      allowed: !!metadata.source || allowsNamespace(table, read, namespaces, namespace, metadata.namespace),
    };
  });
}
