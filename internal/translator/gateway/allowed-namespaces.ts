// Decides whether a listener's `allowedRoutes.namespaces`, or a Gateway's `allowedListeners.namespaces`, lets in the
// routes or ListenerSets of a namespace, and whether a ProxyConfig's set of namespaces includes one.
import type { GatewaySelector } from "../../../api/gateway/types.ts";
import type { NamespaceSet } from "../../../api/v1alpha1/selectors.ts";
import type { Read } from "../../collection/derive.ts";
import { onceEach } from "../../collection/once-each.ts";
import { selects } from "../../ir/label-selector.ts";
import type { Table } from "../../table/table.ts";

/** The labels of a Namespace that is not in the table. It is one shared object, since the cache is by identity. */
const NO_LABELS = {};

/**
 * Whether a selector matches some labels, memoized by the identity of both (`onceEach`). A selector can be of any size,
 * and would otherwise be evaluated again for every route of a namespace.
 */
const cachedSelector = onceEach((selector: GatewaySelector) =>
  onceEach((labels: Readonly<Record<string, string>>) => selects(selector, labels)),
);

/** Whether a Gateway or ListenerSet in `parentNamespace` takes routes or ListenerSets from `namespace`. */
export function allowsNamespace(
  table: Pick<Table, "namespaces">,
  read: Read,
  { from, selector }: { readonly from: string; readonly selector?: GatewaySelector },
  parentNamespace: string,
  namespace: string,
): boolean {
  if (from === "All") return true;
  if (from === "Same") return namespace === parentNamespace;
  return from === "Selector" && includesNamespace(table, read, { selector }, namespace);
}

/** Whether the set names the namespace, or selects it by its labels. */
export function includesNamespace(
  table: Pick<Table, "namespaces">,
  read: Read,
  { names, selector }: NamespaceSet,
  namespace: string,
): boolean {
  if (names?.includes(namespace)) return true;
  return !!selector && cachedSelector(selector)(read.get(table.namespaces, namespace)?.labels ?? NO_LABELS);
}
