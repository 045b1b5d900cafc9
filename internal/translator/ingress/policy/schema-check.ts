// Holds a policy that was made from annotations to the schema of TrafficPolicy, as an API server would. The rest of the
// translator relies on that schema, so no annotation may get a value past it.
import { Ajv, type ValidateFunction } from "ajv";
import { CLOSING, TrafficPolicySpec } from "../../../../api/v1alpha1/traffic-policy.ts";
import { ACCESS_FIELDS } from "../../../../api/v1alpha1/traffic-policy/access.ts";
import type { Annotation } from "../annotations/definition.ts";
import { ANNOTATIONS, type AnnotationName } from "../annotations/table.ts";
import type { PolicySpec } from "../drafts.ts";
import type { Findings } from "../findings.ts";

const validators = new Map<string, ValidateFunction>();

/** Compiling takes a few milliseconds for each field, so it waits until an Ingress uses the field. */
function validatorOf(field: string): ValidateFunction {
  const schema = (TrafficPolicySpec["properties"] as Record<string, object>)[field] ?? {};
  const validator = validators.get(field) ?? new Ajv({ strict: false, validateSchema: false }).compile(schema);
  validators.set(field, validator);
  return validator;
}

/** Returns the annotations among `names` that are translated to a field of a policy. */
export function annotationsBehind(field: string, names: readonly string[]): string[] {
  return names.filter((name) => (ANNOTATIONS[name as AnnotationName] as Annotation | undefined)?.becomes === field);
}

/**
 * Returns the policy without the fields that do not fit the schema. If such a field may guard a path, that is closed.
 * `source` is blamed for a field that none of the annotations is translated to.
 */
export function fittingSchema(
  policy: PolicySpec,
  annotations: readonly string[],
  findings: Findings,
  source = annotations.find((each) => each.endsWith("-snippet")),
): PolicySpec {
  const fitting = Object.entries(policy).filter(([field, value]) => {
    const validate = validatorOf(field);
    if (validate(value)) return true;
    const [name = source ?? field] = annotationsBehind(field, annotations);
    const [error] = validate.errors ?? [];
    const guards = field in ACCESS_FIELDS || CLOSING.includes(field) || field === "requestHeaders";
    findings[guards ? "close" : "ignore"](
      name,
      `comes to a value that Postern cannot take: ${field}${error?.instancePath} ${error?.message}.`,
    );
    return false;
  });
  return Object.fromEntries(fitting);
}
