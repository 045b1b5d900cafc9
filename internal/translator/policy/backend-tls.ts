import { derive } from "../../collection/derive.ts";
import type { BackendTls } from "../../ir/backend.ts";
import type { Table } from "../../table/table.ts";
import { Problem, unsupported } from "../conditions.ts";
import { checkValidation } from "../tls/validation.ts";
import { Policies, targetsOf } from "./policies.ts";

/** The backends of a policy that is refused get no traffic. */
export function tlsPolicies(table: Table): Policies<BackendTls> {
  return new Policies(
    derive("tlsPolicies", table.backendTLSPolicies, ({ metadata, spec }, read) => {
      const from = { kind: "BackendTLSPolicy", namespace: metadata.namespace };
      const { tls, unresolved } = checkValidation(table, read, from, spec.validation, "spec.validation");
      const hasOptions = Object.keys(spec.options ?? {}).length > 0;
      const value = hasOptions ? new Problem("Invalid", unsupported("spec.options").message) : tls;
      return { metadata, targets: targetsOf(metadata, spec.targetRefs, { Service: "" }), value, unresolved };
    }),
  );
}
