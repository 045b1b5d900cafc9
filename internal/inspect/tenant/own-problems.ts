// Lists what is wrong with a tenant's objects on one side of its `postern diff`.
import { Field } from "../../object/field.ts";
import { Problem } from "../../object/problem.ts";
import { keyOf, type ObjectRef, refTo, ROUTE_KIND_NAMES, titleOf } from "../../object/ref.ts";
import type { Resource } from "../../table/resources.ts";
import { routesByKind } from "../../table/table.ts";
import type { Subject } from "../overview/build.ts";
import { type Reference, resolveReference } from "../rollout/gateways.ts";
import { notesNow, reportedProblem } from "../summary/notes.ts";
import type { Scope } from "./scope.ts";
import { changing } from "./view.ts";

/**
 * Returns the problems of the tenant's objects. A parent that the tenant may not see gets the same problem whether or not
 * it exists, since a diff can name any parent, and leaves no trace in the cluster.
 */
export function ownProblems(view: Subject, scope: Scope): Problem[] {
  const { table, provider } = view;
  const isHidden = (parent: ObjectRef): boolean =>
    ["Gateway", "ListenerSet"].includes(parent.kind) && !scope.seesParent(parent.kind, keyOf(parent));
  const problems: Problem[] = [];
  function addHidden(kind: string, { metadata }: Resource<unknown>, field: string, refs: readonly Reference[]): void {
    for (const parent of metadata.source ? [] : refs.map((ref) => resolveReference(metadata, ref)).filter(isHidden)) {
      const message = `spec.${field} names ${titleOf(parent)}, which is no ${parent.kind} of Postern's that allows namespace ${scope.namespace}. Correct the name, or ask its owner.`;
      problems.push(new Problem(Field.of(refTo(kind, metadata), "spec", field), "ParentNotFound", message));
    }
  }

  const statuses = { ...view.statuses };
  const routes = routesByKind(table);
  const { namespace } = scope;
  for (const kind of ROUTE_KIND_NAMES) {
    for (const route of scope.ownIn<Resource<{ parentRefs?: readonly Reference[] }>>(routes[kind]))
      addHidden(kind, route, "parentRefs", route.spec.parentRefs ?? []);
    statuses[kind] = changing(view.statuses[kind], (status) => ({
      ...status,
      parents: status.parents.filter(
        ({ parentRef }) => !isHidden(resolveReference({ namespace, name: "" }, parentRef)),
      ),
    }));
  }
  for (const set of scope.ownIn(table.listenerSets)) addHidden("ListenerSet", set, "parentRef", [set.spec.parentRef]);
  const orphanSets = new Set(problems.map(({ object }) => object.kind === "ListenerSet" && object.name));

  // Every parent outside the namespace is made to exist, so that only the problem above reports it.
  const existing = <T extends object>(collection: T & { get(key: string): unknown }): T =>
    Object.create(collection, {
      get: { value: (key: string) => collection.get(key) ?? (scope.ownsKey(key) ? undefined : {}) },
    }) as T;
  const notes = notesNow(
    Object.create(provider, { allGateways: { value: existing(provider.allGateways) } }) as typeof provider,
    { ...view, statuses, table: { ...table, listenerSets: existing(table.listenerSets) } },
    /* inFiles */ false,
  );
  for (const note of notes) {
    const { kind, name } = note.ref;
    // A Service's only problem is having no ready endpoints, and endpoints are no part of a diff.
    if (!("problem" in note) || !scope.owns(note.ref) || kind === "Service") continue;
    if (kind !== "ListenerSet" || !orphanSets.has(name)) problems.push(reportedProblem(note));
  }
  return problems;
}
