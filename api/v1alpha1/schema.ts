// The parts from which Postern's own kinds are defined. One definition gives the types, the CRD and the validation.
import { type TInteger, type TObject, type TPartial, type TProperties, type TUnsafe, Type } from "@sinclair/typebox";

export const GROUP = "postern.dev";
export const VERSION = "v1alpha1";

/** An object whose fields may all be left out. Each rule is CEL, with the message for when it fails. */
export function section<Fields extends TProperties>(
  description: string,
  fields: Fields,
  rules: Readonly<Record<string, string>> = {},
): TPartial<TObject<Fields>> {
  const validations = Object.entries(rules).map(([rule, message]) => ({ rule, message }));
  return Type.Partial(Type.Object(fields), {
    description,
    ...(validations.length > 0 && { "x-kubernetes-validations": validations }),
  });
}

export function choice<const Value extends string>(description: string, values: readonly Value[]): TUnsafe<Value> {
  return Type.Unsafe({ description, type: "string", enum: values });
}

export function integer(description: string, minimum: number, maximum: number): TInteger {
  return Type.Integer({ description, minimum, maximum });
}

export function intOrString(description: string, pattern: string): TUnsafe<number | string> {
  return Type.Unsafe({
    description,
    anyOf: [{ type: "integer" }, { type: "string" }],
    pattern,
    "x-kubernetes-int-or-string": true,
  });
}

export function mapOf<Value>(description: string, value: { static: Value }): TUnsafe<Record<string, Value>> {
  return Type.Unsafe({ description, type: "object", additionalProperties: value });
}

/** A type of Kubernetes' own. Spelling it out would make the CRD huge; the API server checks it where it is used. */
export function opaque(description: string): TUnsafe<Record<string, unknown>> {
  return Type.Unsafe({ description, type: "object", "x-kubernetes-preserve-unknown-fields": true });
}
