import type { Collection } from "../collection/collection.ts";
import { derive } from "../collection/derive.ts";
import { Index } from "../collection/index.ts";
import type { KubeObject } from "../kube/object.ts";
import type { Provider } from "../provider/provider.ts";

const FINALIZER = "gateway-exists-finalizer.gateway.networking.k8s.io";

/** Whether each of our classes should carry the finalizer. With protection off none should, so none is left stuck. */
export function protectedClasses({ candidates, allGateways }: Provider, protect: boolean): Collection<boolean> {
  const gatewaysByClass = new Index(allGateways, ({ spec }) => spec.gatewayClassName);
  return derive("protectedClasses", candidates, (_, read, name) => protect && read.count(gatewaysByClass, name) > 0);
}

/** The finalizers that a class should have, or undefined to leave them as they are. */
export function mergeFinalizers({ metadata }: KubeObject, wanted: boolean | undefined): string[] | undefined {
  const { finalizers = [], deletionTimestamp } = metadata;
  if (wanted === undefined || wanted === finalizers.includes(FINALIZER)) return undefined;
  if (!wanted) return finalizers.filter((each) => each !== FINALIZER);
  // The API server takes no new finalizer on an object that is being deleted.
  return deletionTimestamp ? undefined : [...finalizers, FINALIZER];
}
