// The Kubernetes objects that `postern migrate` reads and writes. They are whole, and not trimmed as in the table, since some
// of those that it reads are printed again with a change.
import type { KubeObject } from "../../kube/object.ts";
import { keyOf, type NamespacedName } from "../../object/ref.ts";
import { type KindName, KINDS } from "../../table/kinds.ts";

/** An object of a kind that Postern reads. */
export interface KnownObject extends KubeObject {
  readonly kind: KindName;
}

/** Marks what `postern migrate` has written, so that a later run replaces it. Its value is the title of the source. */
export const SOURCE_ANNOTATION = "postern.dev/converted-from";

export function manifest(
  kind: KindName,
  { namespace, name }: NamespacedName,
  spec: unknown,
  annotations: Readonly<Record<string, string>> = {},
): KnownObject {
  const { group, versions } = KINDS[kind];
  const metadata = { name, namespace, ...(Object.keys(annotations).length > 0 && { annotations }) };
  return { apiVersion: [group, versions[0]].filter(Boolean).join("/"), kind, metadata, spec };
}

/** Returns a text such as "Ingress shop/web", which no other object has. */
export function idOf({ kind, metadata }: KnownObject): string {
  return `${kind} ${keyOf(metadata)}`;
}

export function nameOf({ metadata: { namespace = "", name } }: KubeObject): NamespacedName {
  return { namespace, name };
}

/** Returns the objects as they would be after `kubectl apply` of `applied`. One that existed keeps its age. */
export function withApplied(objects: readonly KnownObject[], applied: readonly KnownObject[]): KnownObject[] {
  const byId = new Map(objects.map((object) => [idOf(object), object]));
  const now = new Date().toISOString();
  for (const object of applied) {
    const old = byId.get(idOf(object));
    const creationTimestamp = old ? old.metadata.creationTimestamp : now;
    byId.set(idOf(object), { ...object, metadata: { ...object.metadata, creationTimestamp } });
  }
  return [...byId.values()];
}
