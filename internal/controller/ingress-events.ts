// Tells the owner of an Ingress what is wrong with it, in Kubernetes Events. An Ingress's status has no conditions.
import type { Logger } from "pino";
import { finalize, type Subscription } from "rxjs";
import type { Collection } from "../collection/collection.ts";
import type { KubeClient } from "../kube/client.ts";
import { WarningWriter } from "../status/events.ts";
import type { IngressStatus } from "../translator/status/ingress-status.ts";

/** One Ingress with very many problems must not flood the API server. */
const MAX_EVENTS_AT_ONCE = 10;

/** Writes an Event for each problem that is there now or comes later, until the result is unsubscribed from. */
export function reportIngressProblems(
  statuses: Collection<IngressStatus>,
  client: KubeClient,
  log: Logger,
): Subscription {
  const writer = new WarningWriter(client, log);
  return statuses
    .watch()
    .pipe(finalize(() => writer.stop()))
    .subscribe((batch) => {
      for (const { previous, value } of batch) {
        const known = new Set(previous?.problems?.map(({ message }) => message));
        const added = (value?.problems ?? []).filter(({ message }) => !known.has(message));
        for (const { object, reason, message } of added.slice(0, MAX_EVENTS_AT_ONCE))
          writer.add({ object, reason, message, cause: message });
      }
    });
}
