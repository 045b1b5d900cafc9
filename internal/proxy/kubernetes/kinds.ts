import type { ApiResource, KubeObject } from "../../kube/object.ts";
import { MANAGED_BY } from "./names.ts";

function kind(group: string, version: string, name: string): ApiResource {
  const [labelSelector] = Object.entries(MANAGED_BY).map((label) => label.join("="));
  return { group, versions: [version], kind: name, plural: `${name.toLowerCase()}s`, namespaced: true, labelSelector };
}

/** The kinds that Postern makes for a Gateway. */
export const GENERATED = {
  ServiceAccount: kind("", "v1", "ServiceAccount"),
  ConfigMap: kind("", "v1", "ConfigMap"),
  Service: kind("", "v1", "Service"),
  Deployment: kind("apps", "v1", "Deployment"),
  DaemonSet: kind("apps", "v1", "DaemonSet"),
  HorizontalPodAutoscaler: kind("autoscaling", "v2", "HorizontalPodAutoscaler"),
  PodDisruptionBudget: kind("policy", "v1", "PodDisruptionBudget"),
};

export const POD = kind("", "v1", "Pod");

/** The budgets that Postern did not make. */
export const OTHER_BUDGETS: ApiResource = {
  ...GENERATED.PodDisruptionBudget,
  labelSelector: GENERATED.PodDisruptionBudget.labelSelector?.replace("=", "!="),
};

export type GeneratedKind = keyof typeof GENERATED;

export interface Generated extends KubeObject {
  readonly kind: GeneratedKind;
  readonly data?: Readonly<Record<string, string>>;
}

/** An object's key among those of all kinds. */
export function idOf(
  kindName: string,
  { namespace, name }: Pick<KubeObject["metadata"], "namespace" | "name">,
): string {
  return `${kindName} ${namespace}/${name}`;
}

export function apiVersionOf({ group, versions: [version] }: ApiResource): string {
  return group ? `${group}/${version}` : `${version}`;
}
