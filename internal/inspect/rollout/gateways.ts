// Finds the Gateways whose configuration has a given route, policy or ListenerSet. Their proxies are those that
// `postern wait` waits for.
import { uniq } from "es-toolkit";
import { keyOf, type NamespacedName, type ObjectRef } from "../../object/ref.ts";
import { type ListenerSet, MAX_POLICY_ANCESTORS } from "../../table/resources.ts";
import type { ParentRef } from "../../translator/route/attachment.ts";
import type { AncestorStatus } from "../../translator/status/policy-status.ts";
import type { RouteStatus } from "../../translator/status/route-status.ts";
import { routeSelector } from "../selected-routes.ts";
import type { Snapshot } from "../snapshot.ts";
import type { Target } from "./targets.ts";

/** What says where an object is attached: the status of a route or a policy, or a ListenerSet itself. */
export type Attachment = RouteStatus | AncestorStatus | ListenerSet;

/** A reference to another object, as it is written in a spec or a status. */
export type Reference = Pick<ParentRef, "kind" | "namespace" | "name">;

/** Returns the object that a reference in the object `from` names. */
export function resolveReference(from: NamespacedName, reference: Reference): ObjectRef {
  const { kind = "Gateway", namespace = from.namespace, name } = reference;
  return { kind, namespace, name };
}

/** Returns the keys of the Gateways that have the object now. */
export function gatewaysOf(snapshot: Snapshot, target: Target): string[] {
  const { table, statuses } = snapshot;
  const { kind } = target;
  const key = keyOf(target);
  if (kind === "Gateway") return table.gateways.get(key) ? [key] : [];
  const attachment = kind === "ListenerSet" ? table.listenerSets.get(key) : statuses[kind].get(key);
  const listed = gatewaysInAttachment(snapshot, target, attachment);

  // `status.ancestors` has a limited length, but a TrafficPolicy also applies on the Gateways that did not fit. If the
  // list is full, the Gateways are found through the policy's targets as well.
  const isStatusFull = kind === "TrafficPolicy" && statuses[kind].get(key)?.ancestors.length === MAX_POLICY_ANCESTORS;
  const policy = isStatusFull ? table.trafficPolicies.get(key) : undefined;
  const targetRefs = [...(policy?.spec.targetRefs ?? []), ...routeSelector(table)(policy)];
  const ofTargets = targetRefs.flatMap((ref) => gatewaysOf(snapshot, resolveReference(target, ref) as Target));
  return uniq([...listed, ...ofTargets]);
}

/** Returns the keys of the Gateways that `attachment` names for `object`, directly or through a ListenerSet. */
export function gatewaysInAttachment(
  snapshot: Snapshot,
  object: NamespacedName,
  attachment: Attachment | undefined,
): string[] {
  if (!attachment) return [];
  return parentRefsIn(attachment).flatMap((ref) => {
    const parent = resolveReference(object, ref);
    if (parent.kind === "Gateway") return keyOf(parent);
    return parent.kind === "ListenerSet" ? gatewaysOf(snapshot, parent as Target) : [];
  });
}

function parentRefsIn(attachment: Attachment): readonly Reference[] {
  if ("spec" in attachment) return [attachment.spec.parentRef];
  if ("parents" in attachment) return attachment.parents.map(({ parentRef }) => parentRef);
  return attachment.ancestors.map(({ ancestorRef }) => ancestorRef);
}
