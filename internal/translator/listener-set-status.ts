import type { ProxyReport } from "../ir/report.ts";
import type { ObjectMeta } from "../table/resources.ts";
import { combine, condition, Problem, verdict } from "./conditions.ts";
import { type GatewayStatus, SIGNATURE } from "./gateway-status.ts";
import type { CheckedSet } from "./gateways.ts";
import { about, listenerState, listenerStatus } from "./listener-status.ts";

export type ListenerSetStatus = Pick<GatewayStatus, "conditions" | "listeners">;

export interface MergedSet extends CheckedSet {
  readonly parentAccepted: boolean;
}

export function notAllowedStatus(metadata: ObjectMeta, gateway: string): ListenerSetStatus {
  const why = `Gateway ${gateway} takes none from namespace ${metadata.namespace}. Widen its spec.allowedListeners.`;
  return detachedStatus(metadata, new Problem("NotAllowed", why));
}

export function detachedStatus(metadata: ObjectMeta, { reason, message: why }: Problem): ListenerSetStatus {
  const message = `${SIGNATURE}cannot attach this ListenerSet: ${why}`;
  return {
    conditions: ["Accepted", "Programmed"].map((type) => condition(metadata, type, "False", { reason, message })),
    listeners: [],
  };
}

export function listenerSetStatus(
  { metadata, gateway, listeners, parentAccepted }: MergedSet,
  report: ProxyReport | undefined,
  down: Problem | undefined,
  attachedRoutes: (listener: string) => number,
): ListenerSetStatus {
  const states = listeners.map((listener) => listenerState(listener, report, down));
  const usable = states.filter(({ invalid }) => !invalid);
  const invalid = combine(states.flatMap((state) => about(state.listener, "ListenersNotValid", state.invalid)));
  const orphaned = parentAccepted
    ? undefined
    : new Problem("ParentNotAccepted", `Gateway ${gateway} is not accepted. Its status says why.`);
  const fault = orphaned ?? invalid;
  const refusal = usable.length === 0 ? fault : orphaned;
  const pending = usable.every(({ unprogrammed }) => unprogrammed) ? usable[0]?.unprogrammed : undefined;
  const message =
    `${SIGNATURE}${refusal ? "cannot accept" : invalid ? "serves part of" : "serves"} this ListenerSet. ${fault?.message ?? ""}`.trim();

  return {
    conditions: [
      condition(metadata, "Accepted", refusal ? "False" : "True", { reason: fault?.reason ?? "Accepted", message }),
      verdict(
        metadata,
        "Programmed",
        // A Gateway that is not accepted may still be served, with its last valid settings.
        usable.length === 0
          ? invalid
          : pending && new Problem(orphaned ? "ParentNotProgrammed" : "Pending", (orphaned ?? pending).message),
        "The ListenerSet is served.",
      ),
    ],
    listeners: states.map((state) => listenerStatus(metadata, state, attachedRoutes(state.listener.id))),
  };
}
