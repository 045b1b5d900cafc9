// Finds the ReferenceGrants that converted objects need. What is made from an Ingress needs none while Postern serves it, since
// the controller's settings decide what it may name.
import { chunk, isPlainObject, uniqBy } from "es-toolkit";
import { groupBy } from "../../collection/group-by.ts";
import { KINDS } from "../../table/kinds.ts";
import type { KnownObject } from "./objects.ts";

interface Reference {
  readonly kind: string;
  readonly namespace: string;
  readonly name: string;
}

/** A ReferenceGrant without its name. */
export interface Grant {
  readonly namespace: string;
  readonly spec: object;
}

/** The most entries of a ReferenceGrant's `to`. */
const MAX_TARGETS = 16;

/** Returns the grants for each kind of object and each other namespace that it names. */
export function grantsFor(objects: readonly KnownObject[]): Grant[] {
  const crossing = objects.flatMap(({ kind, metadata: { namespace }, spec }) =>
    referencesIn(spec, "")
      .filter((to) => to.namespace !== namespace)
      .map((to) => ({ from: { group: KINDS[kind].group, kind, namespace }, to })),
  );
  const groups = groupBy(
    uniqBy(crossing, (each) => JSON.stringify(each)),
    ({ from, to }) => JSON.stringify([from, to.namespace]),
  );
  return [...groups.values()]
    .flatMap((group) => chunk(group, MAX_TARGETS))
    .map((group) => ({
      namespace: group[0]?.to.namespace ?? "",
      spec: { from: [group[0]?.from], to: group.map(({ to: { kind, name } }) => ({ group: "", kind, name })) },
    }));
}

/** Returns the references to Services, Secrets and ConfigMaps that name a namespace. */
function referencesIn(value: unknown, key: string): Reference[] {
  if (Array.isArray(value)) return value.flatMap((item: unknown) => referencesIn(item, key));
  if (!isPlainObject(value) || key.startsWith("parentRef")) return [];
  if (!/Refs?$/.test(key)) return Object.entries(value).flatMap(([name, field]) => referencesIn(field, name));
  const { kind = key.startsWith("backend") ? "Service" : "Secret", namespace, name = "" } = value as Partial<Reference>;
  const own = namespace ? [{ kind, namespace, name }] : [];
  // A rule's backendRef may have filters, which have references too.
  return [...own, ...referencesIn(value["filters"], "filters")];
}
