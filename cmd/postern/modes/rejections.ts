import type { Logger } from "pino";
import { finalize, groupBy, map, mergeMap, type Subscription, throttleTime, timer } from "rxjs";
import { KubeClient } from "../../../internal/kube/client.ts";
import { type Warning, WarningWriter } from "../../../internal/status/events.ts";
import { type ProxyRejection, XdsServer } from "../../../internal/xds/server/server.ts";
import { verdictIn } from "../../../internal/xds/server/verdict.ts";

const QUIET_MS = 60_000;

/** Writes an Event for each rejection. Every proxy of a Gateway rejects the same thing, so repeats are left out for a while. */
export function reportRejections({ rejections }: XdsServer, client: KubeClient, log: Logger): Subscription {
  const writer = new WarningWriter(client, log);
  return rejections
    .pipe(
      map(warningOf),
      groupBy(({ object, cause }) => `${object} ${cause}`, { duration: () => timer(QUIET_MS) }),
      mergeMap((repeats) => repeats.pipe(throttleTime(QUIET_MS))),
      finalize(() => writer.stop()),
    )
    .subscribe((warning) => writer.add(warning));
}

function warningOf({ gateway, proxy, type, name, object, closed, reason }: ProxyRejection): Warning {
  const outcome = closed
    ? object
      ? "It lets no traffic through there until it is edited."
      : "A new match or hostname is left out."
    : "The proxy keeps what it had, and a new one stays unready. Undo the last change.";
  // The resource may have other tenants' rules.
  const verdict = verdictIn(reason) ?? "see Postern's log.";
  return {
    object: object ?? `Gateway ${gateway}`,
    reason: "RejectedByProxy",
    message: `Proxy ${proxy} of Gateway ${gateway} rejected ${object ? "this object in " : ""}its ${type} ${name}. ${outcome} Envoy said: ${verdict}`,
    cause: `${gateway} ${closed} ${verdict}`,
  };
}
