// Two helpers with which resources.ts builds its collections of xDS resources: one encodes every value of a collection,
// and the other merges collections. `stage` names the new collection, as in logs.
//
// A `Collection` is a keyed set of values that is updated incrementally (collection/collection.ts). `derive` is a
// cached map over one, so a value is encoded again only when it changes.
import type { Collection } from "../../collection/collection.ts";
import { derive } from "../../collection/derive.ts";
import { expand, type Sources } from "../../collection/expand.ts";
import { keyInGateway } from "../../ir/keys.ts";
import { Recovery, type RecoveryStrategy } from "../recovery.ts";
import { type Resource, versioned } from "../resource.ts";

/**
 * Makes a resource of each value in `source`, with the value's own name, unless `encode` returns nothing. `strategy` says how to encode a resource
 * again, failing closed, if a proxy rejects it.
 */
export function encodeEach<T extends Pick<Resource, "gateway" | "name">>(
  stage: string,
  source: Collection<T>,
  encode: (value: T) => Uint8Array | undefined,
  strategy?: RecoveryStrategy<T>,
): Collection<Resource> {
  return derive(stage, source, (value) => {
    const body = encode(value);
    if (!body) return undefined;
    const { gateway, name } = value;
    return { gateway, name, ...versioned(body), recovery: strategy && new Recovery(strategy, value) };
  });
}

/** Merges collections of resources of one type into one, keyed by Gateway and name. */
export function union(stage: string, sources: Sources<Resource>): Collection<Resource> {
  return expand(stage, sources, (resource) => [resource], keyInGateway);
}
