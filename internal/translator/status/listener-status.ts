// Builds the status of one listener of a Gateway or a ListenerSet. It combines the problems that the translator found
// in the listener with the observed state of its port on the proxy (the `ProxyReport`). gateway-status.ts and
// listener-set-status.ts sum these statuses up for the whole object.
import type { ProxyReport } from "../../ir/report.ts";
import { combine, Problem } from "../../object/problem.ts";
import { GATEWAY_GROUP, type ObjectMeta } from "../../table/resources.ts";
import { type CheckedListener, isServable, listenerField } from "../gateway/check-listener.ts";
import { portNameOf } from "../gateway/listeners.ts";
import { condition, type Condition, type ConditionReason, resolvedRefs, shortened, trueUnless } from "./conditions.ts";

/** One entry of `status.listeners`. */
export interface ListenerStatus {
  readonly name: string;
  readonly supportedKinds: readonly { readonly group: string; readonly kind: string }[];
  readonly attachedRoutes: number;
  readonly conditions: readonly Condition[];
}

/** How far a listener has got towards being served. Each of the three problems below implies those after it. */
export interface ListenerState {
  readonly listener: CheckedListener;
  /** Why it is not accepted. */
  readonly refusal?: Problem;
  /** Why it cannot be served: it is not accepted, or it has no usable certificate. */
  readonly invalid?: Problem;
  /** Why it is not being served now. */
  readonly unprogrammed?: ConditionReason;
}

/** Why a valid listener is not programmed while its proxy does not yet listen on its port. */
export const PROXY_STARTING: ConditionReason = { reason: "Pending", message: "The proxy is starting." };

/** The reasons for a proxy to be down that may pass by themselves. */
const TRANSIENT_REASONS = ["Pending", "AddressNotAssigned", "NoResources"];

/**
 * The longest message of a listener's condition. The conditions of 64 listeners must fit in one object beside its spec,
 * or the API server would refuse the whole status.
 */
const LISTENER_MESSAGE_LIMIT = 1500;

/** Works out a listener's state. `outage` is why none of its Gateway's listeners is served, if that is so. */
export function listenerState(
  listener: CheckedListener,
  report: ProxyReport | undefined,
  outage: Problem | undefined,
): ListenerState {
  const port = report?.ports[portNameOf(listener)];
  const portUnavailable =
    port?.state === "unavailable" ? new Problem(listenerField(listener), "PortUnavailable", port.message) : undefined;
  const refusal = listener.refusal ?? portUnavailable;
  const invalid = refusal ?? (isServable(listener) ? undefined : listener.unresolved);
  if (invalid)
    return { listener, refusal, invalid, unprogrammed: listener.conflict ?? invalid.with({ reason: "Invalid" }) };
  if (outage) {
    const reason = TRANSIENT_REASONS.includes(outage.reason) ? "Pending" : "Invalid";
    return { listener, unprogrammed: outage.with({ reason }) };
  }
  return port?.state === "listening" ? { listener } : { listener, unprogrammed: PROXY_STARTING };
}

/** Gives a listener's status. `metadata` is that of its Gateway or ListenerSet. */
export function listenerStatus(metadata: ObjectMeta, state: ListenerState, attachedRoutes: number): ListenerStatus {
  const { name, kinds } = state.listener;
  const supportedKinds = kinds.map((kind) => ({ group: GATEWAY_GROUP, kind }));
  const conditions = listenerConditions(metadata, state).map((full) => ({
    ...full,
    message: shortened(full.message, LISTENER_MESSAGE_LIMIT),
  }));
  return { name, supportedKinds, attachedRoutes, conditions };
}

function listenerConditions(metadata: ObjectMeta, { listener, refusal, unprogrammed }: ListenerState): Condition[] {
  const conditions = [
    trueUnless(metadata, "Accepted", refusal, "The listener is valid."),
    trueUnless(metadata, "Programmed", unprogrammed, "The listener is served."),
    resolvedRefs(metadata, listener.unresolved),
  ];
  if (listener.conflict) conditions.push(condition(metadata, "Conflicted", "True", listener.conflict));
  if (listener.overlap) conditions.push(condition(metadata, "OverlappingTLSConfig", "True", listener.overlap));
  return conditions;
}

/** Sums up why some of an object's listeners cannot be served, for the object's own conditions. */
export function invalidListeners(states: readonly ListenerState[]): Problem | undefined {
  return combine(
    states.flatMap(({ listener, invalid }) => (invalid ? inListener(listener, "ListenersNotValid", invalid) : [])),
  );
}

/** Restates the invalid references of each listener that has any, for its Gateway's ResolvedRefs condition. */
export function unresolvedInListeners(listeners: readonly CheckedListener[]): Problem[] {
  return listeners.flatMap((listener) =>
    listener.unresolved ? inListener(listener, "ListenersNotResolved", listener.unresolved) : [],
  );
}

/** Restates a listener's problem for its Gateway or ListenerSet, with the listener's name in front. */
function inListener({ name }: CheckedListener, reason: string, problem: Problem): Problem {
  return problem.summarizedAs(`Listener ${name}: ${problem.message}`).with({ reason });
}
