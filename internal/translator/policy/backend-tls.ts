// Translates the Gateway API's BackendTLSPolicy, which has proxies use TLS to a Service and says how to verify its
// certificate. The code that resolves a backendRef reads the result.
import { derive } from "../../collection/derive.ts";
import type { BackendTls } from "../../ir/backend.ts";
import { Field } from "../../object/field.ts";
import { type Problem, unsupported } from "../../object/problem.ts";
import { type ObjectRef, refTo, wholeObject } from "../../object/ref.ts";
import { EXPERIMENTAL_GROUP } from "../../table/resources.ts";
import type { Table } from "../../table/table.ts";
import { checkValidation } from "../tls/validation.ts";
import { Policies } from "./policies.ts";
import { targetsOf } from "./targets.ts";

/**
 * Returns all the BackendTLSPolicies, translated. The backends of an invalid one get no traffic, so that none goes in
 * the clear. `derive` is a cached map (see collection/collection.ts): a policy is translated again when it or its CA
 * certificates change.
 */
export function tlsPolicies(table: Table): Policies<BackendTls> {
  return new Policies(
    derive("tlsPolicies", table.backendTLSPolicies, ({ metadata, spec }, read) => {
      const policyRef = refTo("BackendTLSPolicy", metadata);
      const field = Field.of(policyRef, "spec");
      const { tls, unresolved } = checkValidation(table, read, policyRef, spec.validation, field.child("validation"));
      // An XBackend is not a supported target. It is still listed in `targets`, so that the invalid policy covers it.
      const xBackends = targetsOf(metadata, spec.targetRefs, { XBackend: EXPERIMENTAL_GROUP });
      const problem = findUnsupported(field, spec.options, xBackends);
      return {
        kind: policyRef.kind,
        metadata,
        targets: [...targetsOf(metadata, spec.targetRefs, { Service: "" }), ...xBackends.map(wholeObject)],
        value: problem ? problem.with({ reason: "Invalid" }) : tls,
        unresolved,
      };
    }),
  );
}

function findUnsupported(
  spec: Field,
  options: object | undefined,
  xBackends: readonly ObjectRef[],
): Problem | undefined {
  if (Object.keys(options ?? {}).length > 0) return unsupported(spec.child("options"), "spec.options");
  if (xBackends.length > 0)
    return unsupported(spec.child("targetRefs"), "An XBackend in spec.targetRefs", "Set its own spec.tls instead.");
  return undefined;
}
