// Decides which GatewayClasses carry the Gateway API's finalizer, which keeps a class from being deleted while Gateways
// use it. Postern sets it only with --protect-classes. writer.ts writes the result.
import type { Collection } from "../collection/collection.ts";
import { derive } from "../collection/derive.ts";
import { Index } from "../collection/index.ts";
import type { KubeObject } from "../kube/object.ts";
import type { Provider } from "../provider/provider.ts";

const FINALIZER = "gateway-exists-finalizer.gateway.networking.k8s.io";

/**
 * Returns, by class name, whether each class with Postern's `controllerName` (the `candidates`) should carry the
 * finalizer. With `protect` off none should, so that one left from earlier is removed. `derive` is a cached map (see
 * collection/collection.ts), which reruns for a class when its Gateways change.
 */
export function protectedClasses({ candidates, allGateways }: Provider, protect: boolean): Collection<boolean> {
  const gatewaysByClass = new Index(allGateways, ({ spec }) => spec.gatewayClassName);
  return derive("protectedClasses", candidates, (_, read, name) => protect && read.count(gatewaysByClass, name) > 0);
}

/** The whole list of finalizers that a class should have, or undefined to leave it as it is. */
export function mergeFinalizers({ metadata }: KubeObject, wanted: boolean | undefined): string[] | undefined {
  const { finalizers = [], deletionTimestamp } = metadata;
  if (wanted === undefined || wanted === finalizers.includes(FINALIZER)) return undefined;
  if (!wanted) return finalizers.filter((finalizer) => finalizer !== FINALIZER);
  // The API server takes no new finalizer on an object that is being deleted.
  return deletionTimestamp ? undefined : [...finalizers, FINALIZER];
}
