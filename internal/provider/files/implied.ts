// Adds to the objects of the manifest files those that a cluster would already have, so that files may leave them out:
// a GatewayClass for Postern, and the Namespaces.
import type { GatewayClassSpec } from "../../../api/gateway/types.ts";
import { CONTROLLER_NAME, GATEWAY_GROUP } from "../../table/resources.ts";
import { idOf, type Manifest } from "./admission/admit.ts";

const DEFAULT_CLASS = "postern";

/** Whether the object is a GatewayClass that names Postern's controller. */
export function isOurClass(object: Manifest | undefined): boolean {
  return object?.kind === "GatewayClass" && (object.spec as GatewayClassSpec).controllerName === CONTROLLER_NAME;
}

/** Returns each `wanted` class that the files do not give to Postern, and the default class if they give it none. */
function impliedClasses(objects: ReadonlyMap<string, Manifest>, wanted: readonly string[]): Manifest[] {
  const needsDefault = !objects.has(idOf("GatewayClass", DEFAULT_CLASS)) && ![...objects.values()].some(isOurClass);
  return [...wanted, ...(needsDefault ? [DEFAULT_CLASS] : [])]
    .filter((name) => !isOurClass(objects.get(idOf("GatewayClass", name))))
    .map((name) => ({
      apiVersion: `${GATEWAY_GROUP}/v1`,
      kind: "GatewayClass",
      metadata: { name },
      spec: { controllerName: CONTROLLER_NAME },
    }));
}

/** Returns every namespace that is defined or has an object in it, with the label that the API server gives it. */
function labelledNamespaces(objects: ReadonlyMap<string, Manifest>): Manifest[] {
  const names = [...objects.values()].flatMap(({ kind, metadata }) =>
    kind === "Namespace" ? metadata.name : (metadata.namespace ?? []),
  );
  return Array.from(new Set(names), (name) => {
    const defined = objects.get(idOf("Namespace", name))?.metadata;
    const labels = { ...defined?.labels, "kubernetes.io/metadata.name": name };
    return { apiVersion: "v1", kind: "Namespace", metadata: { ...defined, name, labels } };
  });
}

/**
 * Returns `objects`, which are keyed by `idOf`, with the implied GatewayClasses and Namespaces added. `classes` names
 * the GatewayClasses to serve as Postern's own, whatever the files say of them.
 */
export function withImplied(objects: ReadonlyMap<string, Manifest>, classes: readonly string[]): Map<string, Manifest> {
  const all = new Map(objects);
  for (const object of [...impliedClasses(objects, classes), ...labelledNamespaces(objects)]) {
    all.set(idOf(object.kind, object.metadata.name), object);
  }
  return all;
}
