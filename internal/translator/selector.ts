import type { GatewaySelector } from "../../api/gateway/types.ts";
import type { Read } from "../collection/derive.ts";
import { selects } from "../ir/label-selector.ts";
import type { Table } from "../table/table.ts";

/** Whether an object in `home` takes routes or ListenerSets from `namespace`. */
export function admits(
  table: Table,
  read: Read,
  { from, selector }: { readonly from: string; readonly selector?: GatewaySelector },
  home: string,
  namespace: string,
): boolean {
  if (from === "Selector") return selects(selector, read.get(table.namespaces, namespace)?.labels ?? {});
  return from === "All" || (from === "Same" && namespace === home);
}
