// Finds a rule's `fallback`. The IR has no trace of it while the rule's own backends have endpoints, so it is read from the
// policies.
import type { HttpRule } from "../../ir/http.ts";
import { keyOf } from "../../object/ref.ts";
import type { Table } from "../../table/table.ts";

/** Returns text such as "Service shop/sorry, port 80", and the headers that this backend gets. */
export function fallbackOf(
  table: Table,
  { policies = [], action }: Partial<HttpRule>,
): { readonly to: string; readonly headers?: readonly object[] } | undefined {
  if (action?.type !== "forward") return undefined;
  const narrowest = policies.map((key) => table.trafficPolicies.get(key)).findLast((policy) => policy?.spec.fallback);
  if (!narrowest?.spec.fallback) return undefined;
  const { backendRef, headers } = narrowest.spec.fallback;
  const { kind = "Service", namespace = narrowest.metadata.namespace, name, port } = backendRef;
  return { to: `${kind} ${keyOf({ namespace, name })}${port ? `, port ${port}` : ""}`, headers };
}
