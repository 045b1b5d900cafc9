// Makes the overview's items for backends: one for each Service or XBackend that a route names, with whether it exists
// and how many ready endpoints it has. The overview is what `postern status` and the dashboard show. The generators
// yield only so that other work can run.
import type { Steps } from "../../collection/slices.ts";
import { UNTRACKED_READ } from "../../collection/untracked-read.ts";
import type { PoolTarget, Target } from "../../ir/backend.ts";
import { keyOf, type ObjectRef, titleOf } from "../../object/ref.ts";
import type { Table } from "../../table/table.ts";
import { addressesOf } from "../../translator/backend/endpoints.ts";
import type { ItemProblems } from "./item-problems.ts";
import type { BackendItem, Item } from "./model.ts";
import { backendRefsIn, type RouteVersions } from "./routes.ts";

/** Where a backendRef was resolved to. A pool, which is one Envoy cluster that mixes several of these, is left out. */
type SingleTarget = Exclude<Target, PoolTarget>;

/** Returns one item for each object that the routes name as a backend, on however many ports. */
export function* backendItems(
  table: Table,
  routes: readonly RouteVersions[],
  problems: ItemProblems,
): Steps<BackendItem[]> {
  const named = new Map<string, ObjectRef>();
  /** By the object's title, and then by the name of the IR's backend. */
  const resolved = new Map<string, Map<string, SingleTarget>>();
  for (const { written, translated } of routes) {
    for (const ref of backendRefsIn(written)) named.set(titleOf(ref), ref);
    for (const { name, target } of translated?.backends ?? []) {
      if (target.type === "pool") continue;
      const title = titleOf(target.ref);
      resolved.set(title, (resolved.get(title) ?? new Map()).set(name, target));
    }
    yield;
  }

  const items: BackendItem[] = [];
  for (const [title, ref] of named) {
    const targets = [...(resolved.get(title)?.values() ?? [])];
    items.push({ ...problems.takeItem(ref.kind, keyOf(ref)), ...(yield* backendState(table, ref, targets)) });
    yield;
  }
  return items;
}

function* backendState(
  table: Table,
  ref: ObjectRef,
  targets: readonly SingleTarget[],
): Steps<Omit<BackendItem, keyof Item>> {
  // The targets are the ports of one object, so they all have the same type.
  const [first] = targets;
  if (!first) return { state: isMissing(table, ref) ? "missing" : "unused" };
  if (first.type === "dns") return { state: "resolved", hostname: `${first.hostname}:${first.port}` };
  // The greatest count of any port is taken, not the sum, so that a pod counts once.
  let readyEndpoints = 0;
  for (const target of targets) {
    readyEndpoints = Math.max(readyEndpoints, addressesOf(table, UNTRACKED_READ, target).length);
    yield;
  }
  return { state: "resolved", readyEndpoints };
}

/** An object of a kind that Postern does not watch is not known to be missing. */
function isMissing(table: Table, ref: ObjectRef): boolean {
  if (ref.kind === "Service") return !table.services.get(keyOf(ref));
  return ref.kind === "XBackend" && !table.xBackends.get(keyOf(ref));
}
