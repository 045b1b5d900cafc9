// Writes the status of a ListenerSet: its Accepted and Programmed conditions, and the status of each of its listeners.
// Those depend on its Gateway too, which must allow it, be accepted, and have a proxy that runs.
import type { ProxyReport } from "../../ir/report.ts";
import { Field } from "../../object/field.ts";
import { Problem } from "../../object/problem.ts";
import { type ObjectRef, refTo, titleOf } from "../../object/ref.ts";
import type { ObjectMeta } from "../../table/resources.ts";
import type { CheckedSet } from "../gateway/gateways.ts";
import { condition, type Condition, type ConditionReason, trueUnless } from "./conditions.ts";
import { type GatewayStatus, ACCEPTED_MESSAGE_PREFIX } from "./gateway-status.ts";
import { invalidListeners, type ListenerState, listenerState, listenerStatus } from "./listener-status.ts";

/** The status of a ListenerSet. */
export type ListenerSetStatus = Pick<GatewayStatus, "conditions" | "listeners">;

/** A ListenerSet whose listeners have been merged into its Gateway's. */
export interface MergedSet extends CheckedSet {
  /** False if the Gateway has an invalid address or parametersRef. */
  readonly parentAccepted: boolean;
}

/** What the two conditions of a merged ListenerSet are made from. */
interface SetState {
  /** The states of its listeners that can be served. */
  readonly usable: readonly ListenerState[];
  /** Why the others cannot. */
  readonly invalid: Problem | undefined;
  readonly parentNotAccepted: Problem | undefined;
}

/** Gives the status of a ListenerSet from a namespace that its Gateway does not allow. */
export function notAllowedStatus(metadata: ObjectMeta, gateway: ObjectRef): ListenerSetStatus {
  const message = `${titleOf(gateway)} takes none from namespace ${metadata.namespace}. Widen its spec.allowedListeners.`;
  return detachedStatus(metadata, new Problem(Field.of(gateway, "spec", "allowedListeners"), "NotAllowed", message));
}

/** Gives the status of a ListenerSet that is not attached to its Gateway at all. */
export function detachedStatus(metadata: ObjectMeta, cause: Problem): ListenerSetStatus {
  // The prefix marks the status as Postern's, so that it can be cleared later (see gateway-status.ts).
  const problem = cause.with({ message: `${ACCEPTED_MESSAGE_PREFIX}cannot attach this ListenerSet: ${cause.message}` });
  return {
    conditions: ["Accepted", "Programmed"].map((type) => condition(metadata, type, "False", problem)),
    listeners: [],
  };
}

/**
 * Returns the status of an attached ListenerSet. `report` is the observed state of its Gateway's proxy, and `outage` is
 * why that serves no listener at all, if so.
 */
export function listenerSetStatus(
  { metadata, gateway, listeners, parentAccepted }: MergedSet,
  report: ProxyReport | undefined,
  outage: Problem | undefined,
  countRoutes: (listenerId: string) => number,
): ListenerSetStatus {
  const states = listeners.map((listener) => listenerState(listener, report, outage));
  const setState: SetState = {
    usable: states.filter(({ invalid }) => !invalid),
    invalid: invalidListeners(states),
    parentNotAccepted: parentAccepted ? undefined : parentNotAcceptedProblem(metadata, gateway),
  };
  return {
    conditions: [
      acceptedCondition(metadata, setState),
      trueUnless(metadata, "Programmed", whyNotProgrammed(setState), "The ListenerSet is served."),
    ],
    listeners: states.map((state) => listenerStatus(metadata, state, countRoutes(state.listener.id))),
  };
}

function parentNotAcceptedProblem(metadata: ObjectMeta, gateway: string): Problem {
  const message = `Gateway ${gateway} is not accepted. Its status says why.`;
  return new Problem(Field.of(refTo("ListenerSet", metadata)), "ParentNotAccepted", message);
}

/** A ListenerSet is accepted if its Gateway is, and at least one of its listeners can be served. */
function acceptedCondition(metadata: ObjectMeta, { usable, invalid, parentNotAccepted }: SetState): Condition {
  const problem = parentNotAccepted ?? invalid;
  if (!problem)
    return trueUnless(metadata, "Accepted", undefined, `${ACCEPTED_MESSAGE_PREFIX}serves this ListenerSet.`);
  const isAccepted = !parentNotAccepted && usable.length > 0;
  const verdict = isAccepted ? "serves part of" : "cannot accept";
  const message = `${ACCEPTED_MESSAGE_PREFIX}${verdict} this ListenerSet. ${problem.message}`.trim();
  return condition(metadata, "Accepted", isAccepted ? "True" : "False", problem.with({ message }));
}

/** Returns why the ListenerSet is not programmed, or undefined as soon as one of its listeners is. */
function whyNotProgrammed({ usable, invalid, parentNotAccepted }: SetState): ConditionReason | undefined {
  const [first] = usable;
  if (!first) return invalid;
  // This is checked before `parentNotAccepted`, since such a Gateway may still be served with its last valid config.
  if (!first.unprogrammed || usable.some(({ unprogrammed }) => !unprogrammed)) return undefined;
  if (parentNotAccepted) return parentNotAccepted.with({ reason: "ParentNotProgrammed" });
  return { reason: "Pending", message: first.unprogrammed.message };
}
