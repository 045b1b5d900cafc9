// Writes one generated object, and never one that is someone else's.
import type { V1DeploymentSpec, V1ServiceSpec } from "@kubernetes/client-node";
import type { KubeClient } from "../../kube/client.ts";
import type { KubeObject } from "../../kube/object.ts";
import { GENERATED, type Generated, idOf } from "./kinds.ts";
import { gatewayOf } from "./names.ts";

const MANAGER = "postern";
/** Holds a Deployment's `replicas` once Postern no longer sets it, until someone scales it. */
const HANDOVER_MANAGER = `${MANAGER}-handover`;

export class NameTaken extends Error {}

/** Labels and owners get copied along with a manifest, and stripped by hand. The API server's record of who wrote it does not. */
function isOurs(stored: KubeObject, gateway: string | undefined): boolean {
  const applied = stored.metadata.managedFields?.some(({ manager }) => manager === MANAGER) ?? false;
  return applied && (gatewayOf(stored) ?? gateway) === gateway;
}

export async function applyObject(client: KubeClient, wanted: Generated, defaultReplicas?: number): Promise<void> {
  const resource = GENERATED[wanted.kind];
  let stored = await client.get(resource, wanted);
  // A restore from backup loses the record of who wrote it. Under the right name, this very Gateway as owner is enough.
  const isOwned = stored?.metadata.ownerReferences?.some(
    ({ uid, controller }) => controller && uid === wanted.metadata.ownerReferences?.[0]?.uid,
  );
  if (stored && !isOwned && !isOurs(stored, gatewayOf(wanted))) {
    const remedy = wanted.kind === "Service" ? "set service.name in a ProxyConfig" : "rename the Gateway";
    throw new NameTaken(
      `${idOf(wanted.kind, wanted.metadata)} exists and is not this Gateway's. Remove it, or ${remedy}.`,
    );
  }
  if (stored && wanted.kind === "Service") stored = await restorePorts(client, stored, wanted);
  if (wanted.kind === "Deployment" && defaultReplicas && takesDefault(stored, defaultReplicas))
    wanted = { ...wanted, spec: { replicas: defaultReplicas, ...(wanted.spec as object) } };
  if (stored && wanted.kind === "Deployment") stored = await handOverReplicas(client, stored, wanted);

  // The write fails if another object has taken the name meanwhile, or if it arrives after that of a later leader.
  const { uid, resourceVersion = "1" } = stored?.metadata ?? {};
  await client.apply(resource, { ...wanted, metadata: { ...wanted.metadata, uid, resourceVersion } }, MANAGER);
}

export async function deleteObject(client: KubeClient, object: Generated): Promise<void> {
  const resource = GENERATED[object.kind];
  const stored = await client.get(resource, object);
  if (stored && isOurs(stored, gatewayOf(object))) await client.delete(resource, stored);
}

/** Ports are keyed by number. One whose number was edited is the editor's now, and its name would clash with ours. */
async function restorePorts(client: KubeClient, stored: KubeObject, wanted: Generated): Promise<KubeObject> {
  const { ports: storedPorts = [] } = stored.spec as V1ServiceSpec;
  const { ports: wantedPorts = [] } = wanted.spec as V1ServiceSpec;
  const theirs = storedPorts.filter(
    ({ name = "", port }) => !/^(tcp|udp)-\d+$/.test(name) && !wantedPorts.some((each) => each.port === port),
  );
  const isWanted = ({ port, protocol }: (typeof storedPorts)[number]): boolean =>
    wantedPorts.some((each) => each.port === port && each.protocol === protocol);
  if (storedPorts.every((each) => theirs.includes(each) || isWanted(each))) return stored;

  const { namespace, name, resourceVersion } = stored.metadata;
  const patch = {
    apiVersion: "v1",
    metadata: { namespace, name, resourceVersion },
    spec: { ports: [...wantedPorts, ...theirs] },
  };
  return client.mergePatch(GENERATED.Service, patch);
}

function managersOfReplicas({ metadata: { managedFields = [] } }: KubeObject): (string | undefined)[] {
  return managedFields
    .filter(({ fieldsV1 }) => (fieldsV1 as { "f:spec"?: { "f:replicas"?: object } })["f:spec"]?.["f:replicas"])
    .map(({ manager }) => manager);
}

/** Whether a Deployment is new, or is smaller than the default though nobody else has scaled it. */
function takesDefault(stored: KubeObject | undefined, defaultReplicas: number): boolean {
  if (!stored) return true;
  const { replicas = 1 } = stored.spec as V1DeploymentSpec;
  const managers = managersOfReplicas(stored);
  // Kubernetes' own default has no manager, and the scaling of such a Deployment is not recorded either.
  if (managers.length === 0) return replicas === 1;
  return replicas < defaultReplicas && managers.every((each) => each === MANAGER || each === HANDOVER_MANAGER);
}

/** A field that its last manager gives up returns to its default, which would scale a fleet down to one. */
async function handOverReplicas(client: KubeClient, stored: KubeObject, wanted: Generated): Promise<KubeObject> {
  const { namespace, name, uid, resourceVersion } = stored.metadata;
  const owned = managersOfReplicas(stored).includes(MANAGER);
  if (!owned || (wanted.spec as V1DeploymentSpec).replicas !== undefined) return stored;
  const { replicas } = stored.spec as V1DeploymentSpec;
  return client.apply(
    GENERATED.Deployment,
    { apiVersion: "apps/v1", metadata: { namespace, name, uid, resourceVersion }, spec: { replicas } },
    HANDOVER_MANAGER,
  );
}
