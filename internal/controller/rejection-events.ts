// Turns each configuration that an Envoy rejected into a Kubernetes Event on the object at fault, so that the object's
// owner sees it in `kubectl describe`. It listens to the xDS server, and status/events.ts does the writing.
import type { Logger } from "pino";
import { filter, finalize, groupBy, map, mergeMap, type Subscription, throttleTime, timer } from "rxjs";
import type { Collection } from "../collection/collection.ts";
import type { Gateway } from "../ir/gateway.ts";
import type { KubeClient } from "../kube/client.ts";
import { titleOf } from "../object/ref.ts";
import { type WarningEvent, WarningWriter } from "../status/events.ts";
import { withoutQuotedResource } from "../xds/nack-reason.ts";
import type { ProxyRejection, XdsServer } from "../xds/server/server.ts";

/** Every proxy of a Gateway rejects the same thing, so repeats are left out for this long. */
const REPEAT_PAUSE_MS = 60_000;

/** Writes an Event for each rejection, until the result is unsubscribed from. */
export function reportRejections(
  { rejections }: XdsServer,
  gateways: Collection<Gateway>,
  client: KubeClient,
  log: Logger,
): Subscription {
  const writer = new WarningWriter(client, log);
  return rejections
    .pipe(
      map((rejection) => warningFor(rejection, gateways)),
      filter((warning) => warning !== undefined),
      // Throttle each object and cause separately. `duration` drops a group after the pause, so groups do not pile up.
      groupBy(({ object, cause }) => `${titleOf(object)} ${cause}`, { duration: () => timer(REPEAT_PAUSE_MS) }),
      mergeMap((repeats) => repeats.pipe(throttleTime(REPEAT_PAUSE_MS))),
      finalize(() => writer.stop()),
    )
    .subscribe((warning) => writer.add(warning));
}

/**
 * Returns the Event for a rejection. It goes on the object at fault (`ref`, whose title is `object`) if one was
 * identified, and otherwise on the Gateway. Undefined if that Gateway is gone.
 */
function warningFor(rejection: ProxyRejection, gateways: Collection<Gateway>): WarningEvent | undefined {
  const { gateway, proxy, type, name, object, ref, closed, reason } = rejection;
  const involved = ref ?? gateways.get(gateway)?.ref;
  if (!involved) return undefined;
  // The resource that Envoy quotes may hold the rules of other namespaces, so the quotation is removed.
  const envoySaid = withoutQuotedResource(reason) ?? "see Postern's log.";
  const rejected = `${object ? "this object in " : ""}its ${type} ${name}`;
  return {
    object: involved,
    reason: "RejectedByProxy",
    message: `Proxy ${proxy} of Gateway ${gateway} rejected ${rejected}. ${describeEffect(rejection)} Envoy said: ${envoySaid}`,
    // `cause` is not shown. Warnings with the same cause count as repeats.
    cause: `${gateway} ${closed} ${envoySaid}`,
  };
}

/**
 * Says what the rejection means for traffic. `closed` is true if the proxy took the resource without the part at fault.
 */
function describeEffect({ closed, object }: ProxyRejection): string {
  if (!closed) return "The proxy keeps what it had, and a new one stays unready. Undo the last change.";
  return object ? "It lets no traffic through there until it is edited." : "A new match or hostname is left out.";
}
