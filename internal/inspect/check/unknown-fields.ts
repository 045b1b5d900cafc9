// Tells which problems may not be real, because they rest on a field whose value is not known: one that has a variable,
// or that a Kustomize patch changes.
import type { FieldPath } from "../../object/field.ts";
import type { Problem } from "../../object/problem.ts";
import { isRoute, keyOf, type ObjectRef, titleOf } from "../../object/ref.ts";
import { textAt, valueAt } from "../../provider/files/admission/schema.ts";
import { ANY_ITEM, overlaps } from "../../provider/files/repository/changes.ts";
import { routesByKind, type Table } from "../../table/table.ts";

/** The unknown fields of each object, by its title. */
export type UnknownFields = ReadonlyMap<string, readonly FieldPath[]>;

/** The fields of its parents' listeners on which a route's problem with this reason depends. */
const LISTENER_FIELDS: Readonly<Record<string, readonly string[]>> = {
  NoMatchingParent: ["name", "port"],
  NotAllowedByListeners: ["protocol", "allowedRoutes"],
  NoMatchingListenerHostname: ["hostname"],
};

const LABELS = ["metadata", "labels"];

export function restsOnUnknownField({ object, field, reason }: Problem, unknown: UnknownFields, table: Table): boolean {
  if (unknown.size === 0) return false;
  const isUnknown = (title: string, path: FieldPath): boolean =>
    !!unknown.get(title)?.some((each) => overlaps(each, path));
  const title = titleOf(object);
  // A Service that does not exist is a mistake at any port.
  if (reason === "BackendNotFound" && namesMissingService(object, field, table))
    return ["name", "namespace"].some((part) => isUnknown(title, [...field, part]));
  // A problem with the whole object, or its whole spec, would overlap with any unknown field.
  if (field.length > 1 && isUnknown(title, field)) return true;
  if (field[1] === "targetSelectors") return [...unknown.keys()].some((each) => isUnknown(each, LABELS));
  if (!isRoute(object)) return false;

  if (reason === "Unreachable")
    return isUnknown(title, ["spec", "parentRefs"]) || isUnknown(title, ["spec", "hostnames"]);
  if (reason === "NotAllowedByListeners" && isUnknown(`Namespace ${object.namespace}`, LABELS)) return true;
  const parents = routesByKind(table)[object.kind].get(keyOf(object))?.spec.parentRefs ?? [];
  return parents.some(({ kind, namespace = object.namespace, name }) =>
    LISTENER_FIELDS[reason]?.some((listenerField) =>
      isUnknown(titleOf({ kind, namespace, name }), ["spec", "listeners", ANY_ITEM, listenerField]),
    ),
  );
}

/** Whether a field of a route is a backendRef to a Service that the table lacks. */
function namesMissingService(route: ObjectRef, field: FieldPath, table: Table): boolean {
  const backendRef = isRoute(route) ? valueAt(routesByKind(table)[route.kind].get(keyOf(route)), ...field) : undefined;
  const [name, namespace = route.namespace] = [textAt(backendRef, "name"), textAt(backendRef, "namespace")];
  return !!name && textAt(backendRef, "kind") === "Service" && !table.services.get(keyOf({ namespace, name }));
}
