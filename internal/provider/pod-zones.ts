// Finds the zone of each Envoy pod, so that the xDS server can send it the endpoints for that zone. A pod cannot ask
// Kubernetes for its node's zone, but the EndpointSlices of the proxies' own Service have it,
// whether or not the pod is ready.
import { BehaviorSubject, distinctUntilChanged, map, type Observable } from "rxjs";
import type { Collection } from "../collection/collection.ts";
import { keyOf, type NamespacedName } from "../object/ref.ts";
import type { EndpointSlice } from "../table/resources.ts";

/** Returns a function that follows one pod's zone. It emits at once, with undefined until a slice lists the pod. */
export function podZones(slices: Collection<EndpointSlice>): (pod: NamespacedName) => Observable<string | undefined> {
  // Only the slices of a proxies' Service have `proxyZones`, which is the zone of each pod by "namespace/name".
  const zonesBySlice = new Map<string, ReadonlyMap<string, string>>();
  const changes = new BehaviorSubject<void>(undefined);
  slices.watch().subscribe((batch) => {
    const proxySliceChanges = batch.filter(({ key, value }) => value?.proxyZones ?? zonesBySlice.has(key));
    for (const { key, value } of proxySliceChanges) {
      if (value?.proxyZones) zonesBySlice.set(key, value.proxyZones);
      else zonesBySlice.delete(key);
    }
    if (proxySliceChanges.length > 0) changes.next();
  });

  return (pod) => {
    const key = keyOf(pod);
    return changes.pipe(
      map(() => [...zonesBySlice.values()].find((zones) => zones.has(key))?.get(key)),
      distinctUntilChanged(),
    );
  };
}
