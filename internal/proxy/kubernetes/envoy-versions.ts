// Finds out which unsupported versions of Envoy a Gateway's pods run, so that its status can say so. A proxy tells its
// version only to the controller replica that it is connected to, and only the leader writes status. So that replica
// records the version in an annotation on the Gateway's ServiceAccount, where the leader reads it.
//
// `observed` has the cluster's generated objects and proxy pods. `derive` is a cached map over a collection, and
// computes an entry again when anything changes that it looked up through `read` (collection/collection.ts).
import type { V1DeploymentSpec } from "@kubernetes/client-node";
import { compact } from "es-toolkit";
import type { Logger } from "pino";
import type { Subscription } from "rxjs";
import type { Collection } from "../../collection/collection.ts";
import { derive, type Read } from "../../collection/derive.ts";
import { isSupportedEnvoy } from "../../ir/envoy-version.ts";
import type { Gateway } from "../../ir/gateway.ts";
import type { KubeClient } from "../../kube/client.ts";
import type { KubeObject } from "../../kube/object.ts";
import { WriteQueue } from "../../kube/write-queue.ts";
import type { NamespacedName } from "../../object/ref.ts";
import type { UnsupportedEnvoys } from "../envoy-versions.ts";
import { GENERATED, type GeneratedKind, objectTitle } from "./kinds.ts";
import { generatedName } from "./names.ts";
import { workloadKind } from "./objects/workload.ts";
import type { Observed, Pod } from "./observed.ts";

/**
 * The annotation that holds the record, as "POD RESTARTS VERSION". The record counts only while that pod exists and has
 * not restarted, so nobody has to remove it.
 */
const RECORD_ANNOTATION = "postern.dev/unsupported-envoy";
const RECORD_FORMAT = /^(\S+) (\d+) (\d+\.\d+\.\d+)$/;

/**
 * Matches an image that is named like Envoy's own, with a tag like one of its versions, as in envoy:distroless-v1.40.2.
 */
const VERSION_IN_IMAGE = /(?:^|\/)envoy(?:-contrib|-distroless)*:(?:[a-z]+-)*v?(1\.\d\d(?:\.\d+)?)(?![\d.])[^/]*$/;

/**
 * Returns the unsupported versions that the record and the image's tag show. The tag matters because an Envoy that is
 * too old to read its bootstrap never connects.
 */
export function unsupportedVersionsInPods(observed: Observed, read: Read, gateway: Gateway): string[] {
  const workload = gatewaysObject(observed, read, gateway, workloadKind(gateway))?.spec as V1DeploymentSpec | undefined;
  const container = workload?.template.spec?.containers.find(({ name }) => name === "envoy");
  const image = container?.image ?? gateway.config.image ?? "";
  const versions = [recordedVersion(observed, read, gateway), VERSION_IN_IMAGE.exec(image)?.[1]];
  return compact(versions).filter((version) => !isSupportedEnvoy(version));
}

/** A merge patch that adds the record to a ServiceAccount. */
type RecordPatch = KubeObject & { readonly metadata: NamespacedName };

/** Derives a patch for each Gateway that has an unsupported Envoy connected to this replica, and no record yet. */
export function missingVersionRecords(
  gateways: Collection<Gateway>,
  observed: Observed,
  unsupported: UnsupportedEnvoys,
): Collection<RecordPatch> {
  return derive("missingVersionRecords", gateways, (gateway, read, key) => {
    const [record] = unsupported.connectedTo(read, key).flatMap(({ proxy, version }) => {
      const pod = gatewaysPod(observed, read, gateway, proxy);
      return pod ? `${proxy} ${pod.restarts} ${version}` : [];
    });
    if (!record || !gatewaysObject(observed, read, gateway, "ServiceAccount")) return undefined;
    // One record is enough, and replicas that each wrote their own would never stop.
    if (recordedVersion(observed, read, gateway)) return undefined;
    return { apiVersion: "v1", metadata: { ...generatedName(gateway), annotations: { [RECORD_ANNOTATION]: record } } };
  });
}

/** Applies the patches, until the result is unsubscribed from. It runs on every replica, leader or not. */
export function writeVersionRecords(client: KubeClient, missing: Collection<RecordPatch>, log: Logger): Subscription {
  const queue = new WriteQueue({
    async write(gateway) {
      const patch = missing.get(gateway);
      if (patch) await client.mergePatch(GENERATED.ServiceAccount, patch);
    },
    onError: (gateway, error) =>
      log.warn({ gateway, error: String(error) }, "cannot record a proxy's unsupported version, and will retry"),
  });
  const subscription = missing.watch().subscribe((batch) => {
    for (const { key, value } of batch) if (value) queue.add(value.metadata, key);
  });
  subscription.add(() => queue.stop());
  return subscription;
}

/** Parses the annotation, and returns its version if the record still counts. */
function recordedVersion(observed: Observed, read: Read, gateway: Gateway): string | undefined {
  const account = gatewaysObject(observed, read, gateway, "ServiceAccount");
  const [, pod, restarts, version] = RECORD_FORMAT.exec(account?.metadata.annotations?.[RECORD_ANNOTATION] ?? "") ?? [];
  return pod && gatewaysPod(observed, read, gateway, pod)?.restarts === Number(restarts) ? version : undefined;
}

/** Returns the Gateway's generated object of this kind, unless the object of that name is another Gateway's. */
function gatewaysObject(observed: Observed, read: Read, gateway: Gateway, kind: GeneratedKind): KubeObject | undefined {
  const stored = read.get(observed.objects, objectTitle(kind, generatedName(gateway)));
  return stored?.gateway === gateway.name ? stored.object : undefined;
}

function gatewaysPod(observed: Observed, read: Read, gateway: Gateway, name: string): Pod | undefined {
  const pod = read.get(observed.pods, objectTitle("Pod", { ...generatedName(gateway), name }));
  return pod?.gateway === gateway.name ? pod : undefined;
}
