import type { ProxyReport } from "../ir/report.ts";
import type { ObjectMeta } from "../table/resources.ts";
import { combine, condition, Problem, verdict } from "./conditions.ts";
import { type GatewayStatus, SIGNATURE } from "./gateway-status.ts";
import type { CheckedSet } from "./gateways.ts";
import { about, listenerState, listenerStatus } from "./listener-status.ts";

export type ListenerSetStatus = Pick<GatewayStatus, "conditions" | "listeners">;

export function notAllowedStatus(metadata: ObjectMeta, gateway: string): ListenerSetStatus {
  const message = `${SIGNATURE}cannot attach this ListenerSet: Gateway ${gateway} takes none from namespace ${metadata.namespace}. Widen its spec.allowedListeners.`;
  return {
    conditions: ["Accepted", "Programmed"].map((type) =>
      condition(metadata, type, "False", { reason: "NotAllowed", message }),
    ),
    listeners: [],
  };
}

export function listenerSetStatus(
  { metadata, listeners }: CheckedSet,
  report: ProxyReport | undefined,
  attachedRoutes: (listener: string) => number,
): ListenerSetStatus {
  const states = listeners.map((listener) => listenerState(listener, report, report?.problem));
  const usable = states.filter(({ invalid }) => !invalid);
  const invalid = combine(states.flatMap((state) => about(state.listener, "ListenersNotValid", state.invalid)));
  const refusal = usable.length === 0 ? invalid : undefined;
  const pending = usable.every(({ unprogrammed }) => unprogrammed) ? usable[0]?.unprogrammed : undefined;
  const message =
    `${SIGNATURE}${refusal ? "cannot accept" : invalid ? "serves part of" : "serves"} this ListenerSet. ${invalid?.message ?? ""}`.trim();

  return {
    conditions: [
      condition(metadata, "Accepted", refusal ? "False" : "True", { reason: invalid?.reason ?? "Accepted", message }),
      verdict(
        metadata,
        "Programmed",
        refusal ?? (pending && new Problem("Pending", pending.message)),
        "The ListenerSet is served.",
      ),
    ],
    listeners: states.map((state) => listenerStatus(metadata, state, listeners, attachedRoutes(state.listener.id))),
  };
}
