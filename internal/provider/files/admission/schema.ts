// The OpenAPI schema of a kind, as a CRD has it, and two things that admission does with one: walk an object beside its
// schema, and fill in the defaults.
import type { FieldPath } from "../../../object/field.ts";

/** A CEL rule, from `x-kubernetes-validations`. */
export interface ValidationRule {
  readonly rule: string;
  readonly message: string;
  /** The field to blame, below the one that has the rule: ".name". */
  readonly fieldPath?: string;
}

/** A CRD's structural schema. The keywords that are not named here are read by ajv alone. */
export interface Schema {
  readonly properties?: Readonly<Record<string, Schema>>;
  readonly additionalProperties?: Schema;
  readonly items?: Schema;
  readonly default?: unknown;
  readonly "x-kubernetes-list-type"?: string;
  readonly "x-kubernetes-list-map-keys"?: readonly string[];
  readonly "x-kubernetes-validations"?: readonly ValidationRule[];
  readonly [keyword: string]: unknown;
}

/** A map of YAML or JSON, whose values have not been checked. */
export type Fields = Record<string, unknown>;

export function isFields(value: unknown): value is Fields {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** Returns the value at a path, or undefined if the path leads nowhere. */
export function valueAt(value: unknown, ...path: FieldPath): unknown {
  return path.reduce((parent, step) => (parent as Fields | null | undefined)?.[step], value);
}

/** Returns the text at a path. Empty text, or any other value, gives undefined. */
export function textAt(value: unknown, ...path: FieldPath): string | undefined {
  const found = valueAt(value, ...path);
  return typeof found === "string" && found !== "" ? found : undefined;
}

/** Returns the list at a path. A single value counts as a list of one. */
export function listAt(value: unknown, ...path: FieldPath): unknown[] {
  return [valueAt(value, ...path) ?? []].flat();
}

/** Yields a value and every value inside it, each with its path, whether or not a schema describes them. */
export function* descendants(value: unknown, path: FieldPath = []): Generator<[FieldPath, unknown]> {
  yield [path, value];
  const children = Array.isArray(value) ? value.entries() : isFields(value) ? Object.entries(value) : [];
  for (const [step, child] of children) yield* descendants(child, [...path, step]);
}

/** Returns the schema of one field of a map, or undefined if the map may not have that field. */
export function fieldSchema({ properties = {}, additionalProperties }: Schema, name: string): Schema | undefined {
  return Object.hasOwn(properties, name) ? properties[name] : additionalProperties;
}

/** One value inside an object, with the schema that describes it. */
export interface SchemaNode {
  readonly schema: Schema;
  readonly value: unknown;
  readonly path: FieldPath;
}

/**
 * Yields every value that the schema describes, parents first. Fields that the caller adds to a parent are visited too.
 */
export function* walk(schema: Schema, value: unknown, path: FieldPath = []): Generator<SchemaNode> {
  yield { schema, value, path };
  if (Array.isArray(value) && schema.items) {
    for (const [index, item] of value.entries()) yield* walk(schema.items, item, [...path, index]);
  } else if (isFields(value)) {
    for (const [name, field] of Object.entries(value)) {
      const described = fieldSchema(schema, name);
      if (described) yield* walk(described, field, [...path, name]);
    }
  }
}

/** Changes `object` in place: drops the known fields that are null, then fills in defaults. */
export function applyDefaults(root: Schema, object: Fields): void {
  for (const { schema, value } of walk(root, object)) {
    if (!isFields(value)) continue;
    for (const name of Object.keys(value)) {
      if (value[name] === null && fieldSchema(schema, name)) delete value[name];
    }
    for (const [name, field] of Object.entries(schema.properties ?? {})) {
      if (field.default !== undefined) value[name] ??= structuredClone(field.default);
    }
  }
}
