import { NOW } from "../../collection/now.ts";
import type { Steps } from "../../collection/slices.ts";
import type { PoolTarget, Target } from "../../ir/backend.ts";
import type { Table } from "../../table/table.ts";
import { addressesOf } from "../../translator/endpoints.ts";
import type { Findings } from "./findings.ts";
import { type BackendItem, backendsOf, type Item, type RouteItem } from "./model.ts";
import type { KnownRoute } from "./routes.ts";

type Single = Exclude<Target, PoolTarget>;

/** One for each object that the routes send traffic to, whatever the port. */
export function* backendItems(
  table: Table,
  known: readonly KnownRoute[],
  routes: readonly RouteItem[],
  findings: Findings,
): Steps<BackendItem[]> {
  const resolved = new Map<string, Map<string, Single>>();
  for (const { route } of known) {
    for (const { name, target } of route?.backends ?? []) {
      if (target.type !== "pool")
        resolved.set(target.object, (resolved.get(target.object) ?? new Map()).set(name, target));
    }
    yield;
  }

  const items: BackendItem[] = [];
  for (const id of new Set(routes.flatMap(backendsOf))) {
    const [, kind = "", key = ""] = /^(\S+) (.*)$/s.exec(id) ?? [];
    items.push({
      ...findings.claim(kind, key, id),
      ...(yield* stateOf(table, kind, key, [...(resolved.get(id)?.values() ?? [])])),
    });
    yield;
  }
  return items;
}

function* stateOf(
  table: Table,
  kind: string,
  key: string,
  targets: readonly Single[],
): Steps<Omit<BackendItem, keyof Item>> {
  const [first] = targets;
  if (!first) {
    const isMissing = kind === "Service" ? !table.services.get(key) : kind === "XBackend" && !table.xBackends.get(key);
    return { state: isMissing ? "missing" : "unused" };
  }
  if (first.type === "dns") return { state: "resolved", hostname: `${first.hostname}:${first.port}` };
  // A pod counts once, on however many ports it is used.
  let readyEndpoints = 0;
  for (const target of targets) {
    readyEndpoints = Math.max(readyEndpoints, addressesOf(table, NOW, target).length);
    yield;
  }
  return { state: "resolved", readyEndpoints };
}
