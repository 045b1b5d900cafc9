import type { GatewaySelector } from "../../api/gateway/types.ts";
import type { Read } from "../collection/derive.ts";
import { selects } from "../ir/label-selector.ts";
import type { Table } from "../table/table.ts";
import { onceEach } from "./once-each.ts";

const NO_LABELS = {};

/** Nothing bounds a selector's size, and all the routes of a namespace get the same answer. */
const answersOf = onceEach((selector: GatewaySelector) =>
  onceEach((labels: Readonly<Record<string, string>>) => selects(selector, labels)),
);

/** Whether an object in `home` takes routes or ListenerSets from `namespace`. */
export function admits(
  table: Table,
  read: Read,
  { from, selector }: { readonly from: string; readonly selector?: GatewaySelector },
  home: string,
  namespace: string,
): boolean {
  if (from === "Selector")
    return !!selector && answersOf(selector)(read.get(table.namespaces, namespace)?.labels ?? NO_LABELS);
  return from === "All" || (from === "Same" && namespace === home);
}
