// Helpers for writing the schemas of Postern's own kinds with TypeBox. One schema gives a kind's TypeScript type, its
// CRD and the validation of files, so each helper makes only what a CRD's OpenAPI schema may hold. A `description` is
// shown to users.
import {
  type Static,
  type TArray,
  type TBoolean,
  type TInteger,
  type TObject,
  type TPartial,
  type TProperties,
  type TSchema,
  type TString,
  type TUnsafe,
  Type,
} from "@sinclair/typebox";

export const GROUP = "postern.dev";
export const VERSION = "v1alpha1";

/** CEL validation rules, each with the message for when it fails. */
type Rules = Readonly<Record<string, string>>;

function validations(rules: Rules): object {
  const list = Object.entries(rules).map(([rule, message]) => ({ rule, message }));
  return list.length > 0 ? { "x-kubernetes-validations": list } : {};
}

/** An object whose fields may all be left out. */
export function section<Fields extends TProperties>(
  description: string,
  fields: Fields,
  rules: Rules = {},
): TPartial<TObject<Fields>> {
  return Type.Partial(Type.Object(fields), { description, ...validations(rules) });
}

/** An object that must have the `required` fields. */
export function record<Required extends TProperties, Optional extends TProperties>(
  description: string,
  required: Required,
  optional: Optional,
  rules: Rules = {},
): TUnsafe<Static<TObject<Required>> & Partial<Static<TObject<Optional>>>> {
  const properties = { ...required, ...optional };
  return Type.Unsafe({
    description,
    type: "object",
    ...(Object.keys(required).length > 0 && { required: Object.keys(required) }),
    properties,
    ...validations(rules),
  });
}

/** A rule that allows at most one of the fields. */
export function atMostOne(...fields: readonly string[]): Rules {
  const count = fields.map((field) => `(has(self.${field}) ? 1 : 0)`).join(" + ");
  return { [`${count} <= 1`]: `set only one of ${fields.join(", ")}` };
}

/** A string that is not empty. */
export function text(description: string, maxLength: number, pattern?: string): TString {
  return Type.String({ description, minLength: 1, maxLength, ...(pattern && { pattern }) });
}

/** Adds CEL rules to a schema. */
export function satisfying<Schema extends TSchema>(schema: Schema, rules: Rules): Schema {
  return { ...schema, ...validations(rules) };
}

/** A boolean. */
export function toggle(description: string): TBoolean {
  return Type.Boolean({ description });
}

/** A list, which by default must not be empty. */
export function listOf<Item extends TSchema>(
  description: string,
  item: Item,
  maxItems: number,
  minItems = 1,
): TArray<Item> {
  return Type.Array(item, { description, ...(minItems > 0 && { minItems }), maxItems });
}

/** A duration in the Gateway API's format, such as 1m30s. */
export function duration(description: string): TString {
  return text(description, 28, "^([0-9]{1,5}(h|m|s|ms)){1,4}$");
}

/** A header's name, of letters, digits and hyphens. */
export function headerName(description: string): TString {
  return text(description, 256, "^[A-Za-z0-9-]+$");
}

/** A list of IP addresses and ranges. The translator checks their syntax. */
export function cidrs(description: string): TArray<TString> {
  return listOf(description, text("An IP address, or a range such as 10.0.0.0/8.", 49), 1024);
}

/** An absolute path with no query, and no character that would need an escape. */
export function path(description: string): TString {
  return text(description, 1024, "^(/[A-Za-z0-9._~-]*)+$");
}

/** Names another object. Without a namespace, it is in that of the object that names it. */
export interface Reference {
  readonly name: string;
  readonly namespace?: string;
}

const REFERENCE = {
  name: { name: text("Its name.", 253) },
  namespace: { namespace: text("Its namespace. Another namespace needs a ReferenceGrant.", 63) },
};

/** A reference to a Secret. */
export function secretRef(description: string): TUnsafe<Reference> {
  return record(description, REFERENCE.name, REFERENCE.namespace);
}

/** A reference to an object of one of `kinds`, by default the first. */
export function kindRef<const Kind extends string>(
  description: string,
  kinds: readonly [Kind, ...Kind[]],
): TUnsafe<Reference & { kind: Kind }> {
  const kind = { ...choice("Its kind.", kinds), default: kinds[0] };
  return Type.Unsafe(record(description, REFERENCE.name, { kind, ...REFERENCE.namespace }));
}

/** A reference to a port of a Service, or to an XBackend. */
export function backendRef(description: string): TUnsafe<Reference & { group: string; kind: string; port?: number }> {
  const optional = {
    group: Type.String({ description: "Its API group.", default: "", maxLength: 253 }),
    kind: { ...text("Service or XBackend.", 63), default: "Service" },
    ...REFERENCE.namespace,
    port: integer("A Service's port.", 1, 65535),
  };
  const rules = { "self.kind != 'Service' || has(self.port)": "a Service needs a port" };
  return Type.Unsafe(record(description, REFERENCE.name, optional, rules));
}

/** A string that is one of `values`. */
export function choice<const Value extends string>(description: string, values: readonly Value[]): TUnsafe<Value> {
  return Type.Unsafe({ description, type: "string", enum: values });
}

/** An HTTP status that is one of `values`. */
export function statusChoice<const Value extends number>(
  description: string,
  values: readonly Value[],
): TUnsafe<Value> {
  return Type.Unsafe({ description, type: "integer", enum: values });
}

/** A whole number within bounds, which are included. */
export function integer(description: string, minimum: number, maximum: number): TInteger {
  return Type.Integer({ description, minimum, maximum });
}

/** A whole number, or a string that matches `pattern`, like Kubernetes' IntOrString. */
export function intOrString(description: string, pattern: string): TUnsafe<number | string> {
  return Type.Unsafe({
    description,
    anyOf: [{ type: "integer" }, { type: "string" }],
    pattern,
    "x-kubernetes-int-or-string": true,
  });
}

/** An object with any keys, and values of one schema. */
export function mapOf<Value>(description: string, value: { static: Value }): TUnsafe<Record<string, Value>> {
  return Type.Unsafe({ description, type: "object", additionalProperties: value });
}

/**
 * An object of one of Kubernetes' own types. Spelling it out would make the CRD huge; the API server checks it where it
 * is used.
 */
export function opaque(description: string): TUnsafe<Record<string, unknown>> {
  return Type.Unsafe({ description, type: "object", "x-kubernetes-preserve-unknown-fields": true });
}
