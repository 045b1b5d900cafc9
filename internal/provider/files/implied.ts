// The objects that a cluster would already have, and that files may therefore leave out.
import type { GatewayClassSpec } from "../../../api/gateway/types.ts";
import { CONTROLLER_NAME, GATEWAY_GROUP } from "../../table/resources.ts";
import { idOf, type Manifest } from "./admission/admit.ts";

const DEFAULT_CLASS = "postern";

export function isOurClass(object: Manifest | undefined): boolean {
  return object?.kind === "GatewayClass" && (object.spec as GatewayClassSpec).controllerName === CONTROLLER_NAME;
}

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

/** Every namespace that is defined or lived in, with the label that the API server gives it. */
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

export function withImplied(objects: ReadonlyMap<string, Manifest>, classes: readonly string[]): Map<string, Manifest> {
  const all = new Map(objects);
  for (const object of [...impliedClasses(objects, classes), ...labelledNamespaces(objects)]) {
    all.set(idOf(object.kind, object.metadata.name), object);
  }
  return all;
}
