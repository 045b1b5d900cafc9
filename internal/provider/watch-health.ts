// Turns a reflector's successes and failures into the health of its kind, for kubernetes.ts. That health decides
// whether Postern is ready, and its reasons appear in the log and in the answer to the readiness probe.
import type { Logger } from "pino";
import { ApiError } from "../kube/api-error.ts";
import type { ApiResource } from "../kube/object.ts";
import type { ReflectorEvent } from "../kube/reflector.ts";
import type { UnreadableKind, SourceHealth } from "./source.ts";

/**
 * The state of one watch. It is "unsynced" until its first complete list. From then on it is "current", "absent" while
 * the API server does not serve the kind, or "stale" while the watch fails.
 */
export type KindHealth =
  | { readonly kind: string; readonly state: "current" | "absent" }
  | { readonly kind: string; readonly state: "unsynced" | "stale"; readonly reason: string };

/** The state of a watch after its reflector has reported a success or a failure. */
export function nextHealth(
  { kind, state }: KindHealth,
  event: Exclude<ReflectorEvent, { type: "changes" }>,
  resource: ApiResource,
): KindHealth {
  if (event.type === "current") return { kind, state: event.served ? "current" : "absent" };
  return { kind, state: state === "unsynced" ? "unsynced" : "stale", reason: describeFailure(event.error, resource) };
}

/** Lists the kinds that are unsynced and those that are stale. */
export function summarizeHealth(kinds: readonly KindHealth[]): SourceHealth {
  const unsynced: UnreadableKind[] = [];
  const stale: UnreadableKind[] = [];
  for (const health of kinds) {
    if (health.state === "unsynced") unsynced.push({ kind: health.kind, reason: health.reason });
    if (health.state === "stale") stale.push({ kind: health.kind, reason: health.reason });
  }
  return { unsynced, stale };
}

/** Says why a list or a watch failed, with the remedy where one is known. */
function describeFailure(error: NodeJS.ErrnoException, { group, plural, namespace }: ApiResource): string {
  // Failing to connect to each of a host's addresses gives an error with a code and no message.
  if (!(error instanceof ApiError)) return `cannot read from the API server: ${error.message || error.code}`;
  const name = group ? `${plural}.${group}` : plural;
  switch (error.status) {
    case 401:
      return "the API server does not accept Postern's credentials; renew them";
    case 403:
      return `${error.message}; grant list and watch on ${name} with ${namespace ? `a Role in ${namespace}` : "a ClusterRole"}`;
    default:
      return `the API server answered ${error.status}: ${error.message}`;
  }
}

/** Logs that a watch's state has changed. */
export function logTransition(log: Logger, before: KindHealth, now: KindHealth): void {
  const { kind } = now;
  switch (now.state) {
    case "unsynced":
      return log.warn({ kind, reason: now.reason }, "cannot read a kind, and serves nothing until it can");
    case "stale":
      return log.warn({ kind, reason: now.reason }, "cannot follow a kind, and serves what was last read");
    case "absent":
      return log.warn({ kind }, "a kind counts as empty until its CRD is installed");
    case "current":
      return log[before.state === "unsynced" ? "debug" : "info"]({ kind }, "following a kind");
  }
}
