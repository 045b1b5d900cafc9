// Lists the kinds of Kubernetes objects that Postern generates for proxies in pods, and the other kinds that it watches
// for them. Each has a label selector, so the watches bring only what concerns the proxies.
import type { ApiResource, KubeObject } from "../../kube/object.ts";
import { titleOf } from "../../object/ref.ts";
import { MANAGED_BY } from "./names.ts";

function managedBySelector(operator: "=" | "!="): string {
  return Object.entries(MANAGED_BY)
    .map((label) => label.join(operator))
    .join();
}

/** Describes the objects of one kind that have Postern's label. */
function managedKind(group: string, version: string, name: string): ApiResource {
  const labelSelector = managedBySelector("=");
  return { group, versions: [version], kind: name, plural: `${name.toLowerCase()}s`, namespaced: true, labelSelector };
}

/** The kinds that Postern makes for a Gateway. */
export const GENERATED = {
  ServiceAccount: managedKind("", "v1", "ServiceAccount"),
  ConfigMap: managedKind("", "v1", "ConfigMap"),
  Service: managedKind("", "v1", "Service"),
  Deployment: managedKind("apps", "v1", "Deployment"),
  DaemonSet: managedKind("apps", "v1", "DaemonSet"),
  HorizontalPodAutoscaler: managedKind("autoscaling", "v2", "HorizontalPodAutoscaler"),
  PodDisruptionBudget: managedKind("policy", "v1", "PodDisruptionBudget"),
};

/** The proxies' pods, which Postern watches and never writes. */
export const POD = managedKind("", "v1", "Pod");

/** The PodDisruptionBudgets that Postern did not make. */
export const OTHER_BUDGETS: ApiResource = {
  ...GENERATED.PodDisruptionBudget,
  labelSelector: managedBySelector("!="),
};

export type GeneratedKind = keyof typeof GENERATED;

/** An object that Postern generates. Only a ConfigMap has `data`. */
export interface Generated extends KubeObject {
  readonly kind: GeneratedKind;
  readonly data?: Readonly<Record<string, string>>;
}

/**
 * Names an object, as in "Service shop/main-postern". It is used in messages,
 * and as its key among objects of all kinds.
 */
export function objectTitle(
  kindName: string,
  { namespace, name }: Pick<KubeObject["metadata"], "namespace" | "name">,
): string {
  return titleOf({ kind: kindName, namespace, name });
}

/** Returns the `apiVersion` with which objects of the kind are written. */
export function apiVersionOf({ group, versions: [version] }: ApiResource): string {
  return group ? `${group}/${version}` : `${version}`;
}
