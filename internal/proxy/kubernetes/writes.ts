// Applies or deletes one generated object through the API server, for the reconciler. It uses server-side apply, so Postern
// owns only the fields that it sets. It reads the object first, and never touches one that is someone else's.
import type { V1DeploymentSpec, V1ServiceSpec } from "@kubernetes/client-node";
import type { KubeClient } from "../../kube/client.ts";
import type { KubeObject } from "../../kube/object.ts";
import { GENERATED, type Generated, objectTitle } from "./kinds.ts";
import { owningGatewayKey } from "./names.ts";

const FIELD_MANAGER = "postern";
/** The field manager that holds a Deployment's `replicas` once Postern no longer sets it, until someone scales it. */
const HANDOVER_MANAGER = `${FIELD_MANAGER}-handover`;

/** An object of the wanted name exists, and is not this Gateway's. The message has the remedy. */
export class NameTaken extends Error {}

/**
 * Whether Postern wrote the stored object for this Gateway. It goes by `managedFields`, because labels and owners get
 * copied along with a manifest, and stripped by hand.
 */
function isOurs(stored: KubeObject, gateway: string | undefined): boolean {
  const applied = stored.metadata.managedFields?.some(({ manager }) => manager === FIELD_MANAGER) ?? false;
  return applied && (owningGatewayKey(stored) ?? gateway) === gateway;
}

/**
 * Creates or updates the object. Rejects with `NameTaken` if someone else's has its name. `defaultReplicas` is the size
 * for a Deployment that nobody has scaled.
 */
export async function applyObject(client: KubeClient, wanted: Generated, defaultReplicas?: number): Promise<void> {
  const resource = GENERATED[wanted.kind];
  let stored = await client.get(resource, wanted);
  // A restore from backup loses `managedFields`. So an object of the right name also counts as Postern's if its
  // controlling owner has this Gateway's UID.
  const isOwnedByGateway = stored?.metadata.ownerReferences?.some(
    ({ uid, controller }) => controller && uid === wanted.metadata.ownerReferences?.[0]?.uid,
  );
  if (stored && !isOwnedByGateway && !isOurs(stored, owningGatewayKey(wanted))) {
    const remedy = wanted.kind === "Service" ? "set service.name in a ProxyConfig" : "rename the Gateway";
    throw new NameTaken(
      `${objectTitle(wanted.kind, wanted.metadata)} exists and is not this Gateway's. Remove it, or ${remedy}.`,
    );
  }
  if (stored && wanted.kind === "Service") stored = await restorePorts(client, stored, wanted);
  if (wanted.kind === "Deployment" && defaultReplicas && takesDefaultReplicas(stored, defaultReplicas))
    wanted = { ...wanted, spec: { replicas: defaultReplicas, ...(wanted.spec as object) } };
  if (stored && wanted.kind === "Deployment") stored = await handOverReplicas(client, stored, wanted);

  // The UID and the resourceVersion are preconditions: the write fails if another object has taken the name meanwhile,
  // or if a later leader has written first. For a new object, the resourceVersion "1" matches none that exists.
  const { uid, resourceVersion = "1" } = stored?.metadata ?? {};
  await client.apply(resource, { ...wanted, metadata: { ...wanted.metadata, uid, resourceVersion } }, FIELD_MANAGER);
}

/** Deletes the object, if it is still there and Postern wrote it. */
export async function deleteObject(client: KubeClient, object: Generated): Promise<void> {
  const resource = GENERATED[object.kind];
  const stored = await client.get(resource, object);
  if (stored && isOurs(stored, owningGatewayKey(object))) await client.delete(resource, stored);
}

/**
 * Undoes an edit to the number of one of Postern's ports in a Service, and returns the Service as it then is.
 * Server-side apply keys ports by number, so it would keep the edited port, which now has another field manager, and
 * add Postern's beside it under the same name, which is invalid.
 */
async function restorePorts(client: KubeClient, stored: KubeObject, wanted: Generated): Promise<KubeObject> {
  const { ports: storedPorts = [] } = stored.spec as V1ServiceSpec;
  const { ports: wantedPorts = [] } = wanted.spec as V1ServiceSpec;
  // Postern names its ports like "tcp-80", so a stored port with another name and another number was added by hand.
  const addedByOthers = storedPorts.filter(
    ({ name = "", port }) =>
      !/^(tcp|udp)-\d+$/.test(name) && !wantedPorts.some((wantedPort) => wantedPort.port === port),
  );
  const isWanted = ({ port, protocol }: (typeof storedPorts)[number]): boolean =>
    wantedPorts.some((wantedPort) => wantedPort.port === port && wantedPort.protocol === protocol);
  if (storedPorts.every((port) => addedByOthers.includes(port) || isWanted(port))) return stored;

  const { namespace, name, resourceVersion } = stored.metadata;
  const patch = {
    apiVersion: "v1",
    metadata: { namespace, name, resourceVersion },
    spec: { ports: [...wantedPorts, ...addedByOthers] },
  };
  return client.mergePatch(GENERATED.Service, patch);
}

/** Lists the field managers that own a Deployment's `spec.replicas`. */
function managersOfReplicas({ metadata: { managedFields = [] } }: KubeObject): (string | undefined)[] {
  return managedFields
    .filter(({ fieldsV1 }) => (fieldsV1 as { "f:spec"?: { "f:replicas"?: object } })["f:spec"]?.["f:replicas"])
    .map(({ manager }) => manager);
}

/** Whether a Deployment is new, or is smaller than the default though nobody else has scaled it. */
function takesDefaultReplicas(stored: KubeObject | undefined, defaultReplicas: number): boolean {
  if (!stored) return true;
  const { replicas = 1 } = stored.spec as V1DeploymentSpec;
  const managers = managersOfReplicas(stored);
  // Kubernetes' own default has no manager, and the scaling of such a Deployment is not recorded either.
  if (managers.length === 0) return replicas === 1;
  return (
    replicas < defaultReplicas && managers.every((manager) => manager === FIELD_MANAGER || manager === HANDOVER_MANAGER)
  );
}

/**
 * Passes `replicas` to another field manager before Postern stops setting it. A field that its last manager gives up
 * returns to its default, which would scale the proxies down to one.
 */
async function handOverReplicas(client: KubeClient, stored: KubeObject, wanted: Generated): Promise<KubeObject> {
  const { namespace, name, uid, resourceVersion } = stored.metadata;
  const owned = managersOfReplicas(stored).includes(FIELD_MANAGER);
  if (!owned || (wanted.spec as V1DeploymentSpec).replicas !== undefined) return stored;
  const { replicas } = stored.spec as V1DeploymentSpec;
  return client.apply(
    GENERATED.Deployment,
    { apiVersion: "apps/v1", metadata: { namespace, name, uid, resourceVersion }, spec: { replicas } },
    HANDOVER_MANAGER,
  );
}
