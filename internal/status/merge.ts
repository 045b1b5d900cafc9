// Merges the status that Postern wants for an object into the status that is stored, for writer.ts. The API server
// replaces a status whole, so other controllers' conditions and entries have to be carried over. There is one function
// for each `StatusFormat` of table/kinds.ts.
import { isDeepStrictEqual } from "node:util";
import type { KubeObject } from "../kube/object.ts";
import type { StatusFormat } from "../table/kinds.ts";
import { CONTROLLER_NAME, MAX_POLICY_ANCESTORS } from "../table/resources.ts";
import type { GatewayClassStatus } from "../translator/status/class-status.ts";
import type { Condition } from "../translator/status/conditions.ts";
import { type GatewayStatus, ACCEPTED_MESSAGE_PREFIX, waitingStatus } from "../translator/status/gateway-status.ts";
import type { ListenerSetStatus } from "../translator/status/listener-set-status.ts";
import type { AncestorStatus } from "../translator/status/policy-status.ts";
import type { IngressStatus } from "../translator/status/ingress-status.ts";
import type { RouteStatus } from "../translator/status/route-status.ts";
import type { TrafficPolicyStatus } from "../translator/status/traffic-policy-status.ts";
import { mergeConditions, type StoredCondition } from "./conditions.ts";

/**
 * Returns the whole status that an object should have, or undefined to leave it as it is. `wanted` is undefined if
 * Postern has nothing to say of the object. `now` is the `lastTransitionTime` for conditions that change.
 */
export type Merge<Wanted> = (stored: KubeObject, wanted: Wanted | undefined, now: string) => object | undefined;

/** What the translator gives for each format of status. */
export interface WantedByFormat {
  readonly gatewayClass: GatewayClassStatus;
  readonly gateway: GatewayStatus;
  readonly listenerSet: ListenerSetStatus;
  readonly parents: RouteStatus;
  readonly ancestors: AncestorStatus;
  readonly trafficPolicy: TrafficPolicyStatus;
  readonly ingress: IngressStatus;
}

interface WithConditions {
  readonly conditions?: readonly StoredCondition[];
}

/** The stored status of a Gateway or a ListenerSet. */
interface StoredGatewayStatus extends WithConditions, Pick<GatewayStatus, "addresses"> {
  readonly listeners?: readonly (WithConditions & { readonly name: string })[];
}

/** One controller's entry in a route's `parents` or a policy's `ancestors`. */
interface Entry<Conditions> {
  readonly parentRef?: object;
  readonly ancestorRef?: object;
  readonly controllerName: string;
  readonly conditions: readonly Conditions[];
}

// The CRDs' limits on entries, for all controllers together.
const MAX_ROUTE_PARENTS = 32;
const MAX_XBACKEND_ANCESTORS = 32;

/** Merges the conditions of a GatewayClass. */
export const mergeClass: Merge<GatewayClassStatus> = ({ status }, wanted, now) => {
  if (!wanted) return undefined;
  const stored = status as WithConditions | undefined;
  return { ...wanted, conditions: mergeConditions(stored?.conditions, wanted.conditions, now) };
};

/** Merges the conditions of a ListenerSet and of each of its listeners. */
export const mergeListenerSet: Merge<ListenerSetStatus> = (object, translated, now) => {
  const wanted = translated ?? statusAfterLeaving(object);
  if (!wanted) return undefined;
  const stored = (object.status ?? {}) as StoredGatewayStatus;
  return {
    conditions: mergeConditions(stored.conditions, wanted.conditions, now),
    listeners: wanted.listeners.map((listener) => {
      const storedListener = stored.listeners?.find(({ name }) => name === listener.name);
      return { ...listener, conditions: mergeConditions(storedListener?.conditions, listener.conditions, now) };
    }),
  };
};

/** Merges a Gateway's status like a ListenerSet's. The stored addresses stay if the translator gives none. */
export const mergeGateway: Merge<GatewayStatus> = (object, translated, now) => {
  const wanted = translated ?? statusAfterLeaving(object);
  if (!wanted) return undefined;
  return {
    ...mergeListenerSet(object, wanted, now),
    addresses: wanted.addresses ?? (object.status as StoredGatewayStatus | undefined)?.addresses ?? [],
    attachedListenerSets: wanted.attachedListenerSets ?? 0,
  };
};

/**
 * The status for a Gateway or ListenerSet that Postern no longer serves, but that still shows Postern's status.
 * Undefined if the stored status is someone else's.
 *
 * This has to read a message, which other code never does to learn a fact. These two kinds name no controller in their status, and
 * have no other field that could carry a mark, so Postern begins its `Accepted` message with `ACCEPTED_MESSAGE_PREFIX`.
 * The mark has to be stored, since the object may have stopped being Postern's while Postern was down. The result lacks
 * the mark, so it is written only once.
 */
function statusAfterLeaving({ metadata: { generation = 1 }, status }: KubeObject): GatewayStatus | undefined {
  const accepted = (status as WithConditions | undefined)?.conditions?.find(({ type }) => type === "Accepted");
  if (!accepted?.message.startsWith(ACCEPTED_MESSAGE_PREFIX)) return undefined;
  return waitingStatus(
    { generation },
    "Waiting for a controller: the Gateway or its class was deleted or changed. Use a Gateway whose spec.gatewayClassName is an accepted class.",
  );
}

/** Merges Postern's entries into a route's `status.parents`. */
export const mergeRoute: Merge<RouteStatus> = (object, wanted, now) =>
  mergeEntries(object, "parents", MAX_ROUTE_PARENTS, wanted?.parents, now);

/** Merges Postern's entries into the `status.ancestors` of a Gateway API policy or an XBackend. */
export const mergePolicy: Merge<AncestorStatus> = (object, wanted, now) => {
  const limit = object.kind === "XBackend" ? MAX_XBACKEND_ANCESTORS : MAX_POLICY_ANCESTORS;
  return mergeEntries(object, "ancestors", limit, wanted?.ancestors, now);
};

/** No other controller writes a TrafficPolicy's status, so it gets just the wanted entries, in the wanted order. */
const mergeTrafficPolicy: Merge<TrafficPolicyStatus> = ({ status }, wanted, now) => {
  if (!wanted) return undefined;
  const { ancestors: stored = [] } = (status ?? {}) as { ancestors?: readonly Entry<StoredCondition>[] };
  const ancestors = wanted.ancestors.map((entry) => {
    const storedEntry = stored.find(({ ancestorRef }) => isDeepStrictEqual(ancestorRef, entry.ancestorRef));
    return { ...entry, conditions: mergeConditions(storedEntry?.conditions, entry.conditions, now) };
  });
  return { ...wanted, ancestors };
};

/** The merge function for each format of status. */
export const MERGES: { readonly [Format in StatusFormat]: Merge<WantedByFormat[Format]> } = {
  gatewayClass: mergeClass,
  gateway: mergeGateway,
  listenerSet: mergeListenerSet,
  parents: mergeRoute,
  ancestors: mergePolicy,
  trafficPolicy: mergeTrafficPolicy,
  // The field has no owner, so it is left alone unless the operator has asked Postern to write it.
  ingress: (_, wanted) => wanted?.loadBalancer && { loadBalancer: wanted.loadBalancer },
};

/**
 * Merges a list that several controllers share. Every entry that stays keeps its place. Postern's entries are updated,
 * or dropped if they are no longer wanted, and its new ones go last, as far as `limit` leaves room.
 */
function mergeEntries(
  { status }: KubeObject,
  field: "parents" | "ancestors",
  limit: number,
  wanted: readonly Entry<Condition>[] | undefined = [],
  now: string,
): object | undefined {
  const stored = (status as Record<string, readonly Entry<StoredCondition>[]> | undefined)?.[field] ?? [];
  if (wanted.length === 0 && !stored.some(({ controllerName }) => controllerName === CONTROLLER_NAME)) return undefined;

  const merged: Entry<StoredCondition>[] = [];
  const unplaced = new Set(wanted);
  for (const storedEntry of stored) {
    if (storedEntry.controllerName !== CONTROLLER_NAME) {
      merged.push(storedEntry);
      continue;
    }
    const storedRef = storedEntry.parentRef ?? storedEntry.ancestorRef;
    const entry = [...unplaced].find(({ parentRef, ancestorRef }) =>
      isDeepStrictEqual(parentRef ?? ancestorRef, storedRef),
    );
    if (!entry) continue;
    unplaced.delete(entry);
    merged.push({ ...entry, conditions: mergeConditions(storedEntry.conditions, entry.conditions, now) });
  }
  for (const entry of unplaced) merged.push({ ...entry, conditions: mergeConditions([], entry.conditions, now) });
  return { [field]: merged.slice(0, limit) };
}
