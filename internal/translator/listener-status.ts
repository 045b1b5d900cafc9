import type { ProxyReport } from "../ir/report.ts";
import { GATEWAY_GROUP, type ObjectMeta } from "../table/resources.ts";
import { condition, type Condition, Problem, resolvedRefs, shortened, verdict } from "./conditions.ts";
import { type CheckedListener, isServable } from "./check-listener.ts";
import { portNameOf } from "./listeners.ts";

export interface ListenerStatus {
  readonly name: string;
  readonly supportedKinds: readonly { readonly group: string; readonly kind: string }[];
  readonly attachedRoutes: number;
  readonly conditions: readonly Condition[];
}

export const STARTING = new Problem("Pending", "The proxy is starting.");

/** The reasons for a proxy to be down that may pass by themselves. */
const WAITS = ["Pending", "AddressNotAssigned", "NoResources"];

/** The conditions of 64 listeners must fit in one object beside its spec, or the API server would refuse them all. */
const LISTENER_MESSAGE_LIMIT = 1500;

export interface ListenerState {
  readonly listener: CheckedListener;
  /** Why it is not accepted. */
  readonly refusal?: Problem;
  /** Why it cannot be served, accepted or not. */
  readonly invalid?: Problem;
  /** Why it is not being served now. */
  readonly unprogrammed?: Problem;
}

export function listenerState(
  listener: CheckedListener,
  report: ProxyReport | undefined,
  down: Problem | undefined,
): ListenerState {
  const port = report?.ports[portNameOf(listener)];
  const refusal =
    listener.refusal ?? (port?.state === "unavailable" ? new Problem("PortUnavailable", port.message) : undefined);
  const invalid = refusal ?? (isServable(listener) ? undefined : listener.unresolved);
  if (invalid)
    return { listener, refusal, invalid, unprogrammed: listener.conflict ?? new Problem("Invalid", invalid.message) };
  if (down)
    return { listener, unprogrammed: new Problem(WAITS.includes(down.reason) ? "Pending" : "Invalid", down.message) };
  return port?.state === "listening" ? { listener } : { listener, unprogrammed: STARTING };
}

export function listenerStatus(metadata: ObjectMeta, state: ListenerState, attachedRoutes: number): ListenerStatus {
  const { name, kinds } = state.listener;
  const supportedKinds = kinds.map((kind) => ({ group: GATEWAY_GROUP, kind }));
  const conditions = listenerConditions(metadata, state).map((each) => ({
    ...each,
    message: shortened(each.message, LISTENER_MESSAGE_LIMIT),
  }));
  return { name, supportedKinds, attachedRoutes, conditions };
}

function listenerConditions(metadata: ObjectMeta, { listener, refusal, unprogrammed }: ListenerState): Condition[] {
  const { overlap } = listener;
  return [
    verdict(metadata, "Accepted", refusal, "The listener is valid."),
    verdict(metadata, "Programmed", unprogrammed, "The listener is served."),
    resolvedRefs(metadata, listener.unresolved),
    ...(listener.conflict ? [condition(metadata, "Conflicted", "True", listener.conflict)] : []),
    ...(overlap ? [condition(metadata, "OverlappingTLSConfig", "True", overlap)] : []),
  ];
}

export function about({ name }: CheckedListener, reason: string, problem: Problem | undefined): Problem[] {
  return problem ? [new Problem(reason, `Listener ${name}: ${problem.message}`)] : [];
}
