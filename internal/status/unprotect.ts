// Takes the finalizer (see finalizer.ts) off Postern's GatewayClasses before Postern is uninstalled, since afterwards
// nothing would, and the classes could not be deleted. The chart's pre-delete hook runs this.
import { setTimeout as sleep } from "node:timers/promises";
import { hasStatus } from "../kube/api-error.ts";
import type { KubeClient } from "../kube/client.ts";
import { type ApiResource, type KubeObject, PODS } from "../kube/object.ts";
import type { NamespacedName } from "../object/ref.ts";
import { KINDS } from "../table/kinds.ts";
import { CONTROLLER_NAME, GATEWAY_GROUP } from "../table/resources.ts";
import { mergeFinalizers } from "./finalizer.ts";

/** The limit on each wait. Two attempts fit in the five minutes that Helm waits for a hook. */
const TIMEOUT_MS = 120_000;
const POLL_MS = 250;
const CLASS_VERSION = `${GATEWAY_GROUP}/v1`;

const DEPLOYMENTS: ApiResource = {
  group: "apps",
  versions: ["v1"],
  kind: "Deployment",
  plural: "deployments",
  namespaced: true,
};

const LIVE_PODS: ApiResource = {
  ...PODS,
  fieldSelector: "status.phase!=Failed,status.phase!=Succeeded",
  metadataOnly: true,
};

/**
 * Stops the controller's Deployment, which would put the finalizer back,
 * and then removes it from all of Postern's classes.
 */
export async function unprotectClasses(client: KubeClient, deployment: NamespacedName): Promise<void> {
  const labelSelector = await scaleToZero(client, deployment);
  if (labelSelector) {
    // A Deployment's status leaves out the pods that are still stopping.
    const pods = { ...LIVE_PODS, namespace: deployment.namespace, labelSelector };
    await pollUntil(
      `the pods of ${deployment.name} to stop`,
      async () => (await list(client, pods, "v1")).length === 0,
    );
  }
  await pollUntil("the finalizers to be removed", () => removeFinalizers(client));
}

/** Scales a Deployment to zero. Resolves with the label selector of its pods, or undefined if it does not exist. */
async function scaleToZero(client: KubeClient, metadata: NamespacedName): Promise<string | undefined> {
  try {
    const { spec } = await client.mergePatch(DEPLOYMENTS, { apiVersion: "apps/v1", metadata, spec: { replicas: 0 } });
    const { matchLabels } = (spec as { selector: { matchLabels: Record<string, string> } }).selector;
    return Object.entries(matchLabels)
      .map(([key, value]) => `${key}=${value}`)
      .join(",");
  } catch (error) {
    if (hasStatus(error, 404)) return undefined;
    throw error;
  }
}

/**
 * Removes the finalizer from each of Postern's classes. Resolves with false if a class changed meanwhile, so that the
 * caller must try again.
 */
async function removeFinalizers(client: KubeClient): Promise<boolean> {
  for (const gatewayClass of await list(client, KINDS.GatewayClass, CLASS_VERSION)) {
    const finalizers = mergeFinalizers(gatewayClass, false);
    if (!finalizers || (gatewayClass.spec as { controllerName: string }).controllerName !== CONTROLLER_NAME) continue;
    const { name, resourceVersion } = gatewayClass.metadata;
    const patch = { apiVersion: CLASS_VERSION, metadata: { name, resourceVersion, finalizers } };
    try {
      await client.mergePatch(KINDS.GatewayClass, patch);
    } catch (error) {
      if (hasStatus(error, 404, 409)) return false;
      throw error;
    }
  }
  return true;
}

function list(client: KubeClient, resource: ApiResource, apiVersion: string): Promise<KubeObject[]> {
  return client.listAll(resource, apiVersion, AbortSignal.timeout(TIMEOUT_MS));
}

async function pollUntil(what: string, done: () => Promise<boolean>): Promise<void> {
  const deadline = Date.now() + TIMEOUT_MS;
  while (!(await done())) {
    if (Date.now() > deadline) throw new Error(`Waited ${TIMEOUT_MS / 1000} s for ${what}.`);
    await sleep(POLL_MS);
  }
}
