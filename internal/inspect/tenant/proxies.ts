// Narrows what a replica reports of its proxies, for the `postern status` and `postern wait` of a tenant, who may see only
// one namespace (scope.ts).
import { mapValues, pickBy } from "es-toolkit";
import type { SourceHealth } from "../../provider/source.ts";
import type { ProxyState } from "../../xds/server/proxy-state.ts";
import { BadQuestion } from "../explain/request.ts";
import type { Translating } from "../inputs.ts";
import type { Subject } from "../overview/build.ts";
import type { ReplicaView } from "../overview/fleet.ts";
import type { ProxyPod } from "../proxy-pods.ts";
import { parseReceivedTitleKey } from "../received-key.ts";
import type { Report, RolloutEndpoint } from "../rollout/report.ts";
import { parseReceivedTitle } from "../rollout/targets.ts";
import type { Snapshot } from "../snapshot.ts";
import { Scope } from "./scope.ts";
import { tenantView } from "./view.ts";

/** Stands for a message that may name anything in the cluster. */
const SEE_LOG = "Postern's log has the reason";

/** Keeps the proxies of the Gateways that the namespace uses. */
export function fleetForTenant({ table }: Snapshot, namespace: string, fleet: ReplicaView): ReplicaView {
  const scope = new Scope(namespace, table);
  const isVisible = ({ gateway }: { readonly gateway: string }): boolean => scope.seesParent("Gateway", gateway);
  return {
    streams: fleet.streams.filter(isVisible).map((stream) => visibleStream(scope, stream)),
    pods: fleet.pods.filter(isVisible).map((pod) => visiblePod(scope, pod)),
    health: healthForTenant(fleet.health),
  };
}

/** Why a pod cannot start may name images and nodes, so only its Gateway's namespace is told. */
function visiblePod(scope: Scope, pod: ProxyPod): ProxyPod {
  if (!pod.trouble || scope.ownsKey(pod.gateway)) return pod;
  return { ...pod, trouble: "It cannot start. The Gateway's owner can see why." };
}

/** Keeps the kinds, and not the reasons. */
export function healthForTenant({ unsynced, stale }: SourceHealth): SourceHealth {
  const kinds = (all: SourceHealth["stale"]): SourceHealth["stale"] =>
    all.map(({ kind }) => ({ kind, reason: SEE_LOG }));
  return { unsynced: kinds(unsynced), stale: kinds(stale) };
}

/** Reports on some objects of the namespace, and on the proxies that have them or had them. */
export function rolloutForTenant(
  subject: Subject & Translating,
  namespace: string,
  titles: readonly string[],
  { report, health }: { readonly report: RolloutEndpoint; readonly health: SourceHealth },
): Report {
  const scope = new Scope(namespace, subject.table);
  if (!titles.every((title) => scope.owns(parseReceivedTitle(title))))
    throw new BadQuestion(`you can wait only for objects of namespace ${namespace}`);

  const whole = report(titles, {
    view: { ...tenantView(subject, scope), operator: subject.operator },
    health: healthForTenant(health),
  });
  const { instance, revision, now } = whole;
  const objects = mapValues(whole.objects, ({ version, faults, pending, gateways, left, reliesOn }) => ({
    version,
    faults,
    pending,
    gateways: gateways.filter((gateway) => scope.seesParent("Gateway", gateway)),
    left: pickBy(left, (_, gateway) => scope.mayUse(subject.table, gateway)) as typeof left,
    reliesOn,
  }));
  const gateways = new Set(Object.values(objects).flatMap((each) => [...each.gateways, ...Object.keys(each.left)]));
  const isVisible = ({ gateway }: { readonly gateway: string }): boolean => gateways.has(gateway);
  return {
    instance,
    revision,
    now,
    objects,
    proxies: whole.proxies.filter(isVisible).map((stream) => visibleStream(scope, stream)),
    readyPods: whole.readyPods?.filter(isVisible),
    outages: pickBy(whole.outages, (_, gateway) => gateways.has(gateway)) as Report["outages"],
  };
}

/**
 * Keeps the rejections of the tenant's objects, and those of a whole listener or route configuration, which hold back
 * every tenant's changes. A resource's name may have a hostname in it, and Envoy's message may quote any part of one.
 */
function visibleStream(scope: Scope, stream: ProxyState): ProxyState {
  const { gateway, proxy, state, behindMs, revision } = stream;
  const rejections = stream.rejections.flatMap(({ type, object, closed, reason }) => {
    const name = "configuration";
    if (object && scope.ownsKey(parseReceivedTitleKey(object))) return { type, name, object, closed, reason };
    return !closed && (type === "listeners" || type === "routes") ? { type, name, closed, reason: SEE_LOG } : [];
  });
  const isOthersFault = state === "rejecting" && rejections.length === 0;
  return { gateway, proxy, state: isOthersFault ? "synced" : state, behindMs, revision, rejections };
}
