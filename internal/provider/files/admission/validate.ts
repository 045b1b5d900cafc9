// Checks an object that already has its defaults against its schema, as an API server does with strict field
// validation. ajv checks the values, and this file adds what ajv lacks: unknown fields, and repeated items in sets and
// maps. It gives one problem for each cause.
import { Ajv, type DefinedError } from "ajv";
import { type FieldPath, formatField } from "../../../object/field.ts";
import { type ManifestProblem, manifestProblem } from "../file-problem.ts";
import { FORMATS, matches } from "./formats.ts";
import { brokenRules } from "./rules.ts";
import { type Fields, fieldSchema, isFields, type Schema, type SchemaNode, walk } from "./schema.ts";
import { closest } from "./spelling.ts";
import { describeSchemaError } from "./wording.ts";

/** A field that the schema does not have. */
export interface UnknownField {
  readonly path: FieldPath;
  /** The name of the field beside it that it probably misspells. */
  readonly suggestion?: string;
}

export interface Validation {
  /** These do not name their object yet. The caller adds that, once it knows from them whether the name is valid. */
  readonly problems: readonly ManifestProblem[];
  readonly unknownFields: readonly UnknownField[];
}

/** Compiles a pattern for ajv, which tells compiled patterns apart by their `toString`. */
const re2 = (pattern: string): { test(text: string): boolean; toString(): string } => ({
  test: (text) => matches(text, pattern),
  toString: () => pattern,
});

const ajv = new Ajv({
  allErrors: true,
  verbose: true,
  strict: false,
  strictNumbers: true,
  meta: false,
  validateSchema: false,
  code: { optimize: false, regExp: Object.assign(re2, { code: "re2" }) },
  formats: {
    ...Object.fromEntries(Object.entries(FORMATS).map(([name, { test }]) => [name, test])),
    int64: true,
    int32: { type: "number", validate: (value: number) => value >= -(2 ** 31) && value < 2 ** 31 },
  },
});

/** Reads the JSON pointer by which ajv names a field. */
function pathOf(error: DefinedError): FieldPath {
  const steps = error.instancePath.split("/").slice(1);
  const path = steps.map((step) =>
    /^\d+$/.test(step) ? Number(step) : step.replaceAll("~1", "/").replaceAll("~0", "~"),
  );
  const last = error.keyword === "required" ? error.params.missingProperty : error.propertyName;
  return last === undefined ? path : [...path, last];
}

/**
 * Drops the errors that only repeat another. A failed `oneOf` reports each alternative and then itself. Only a format
 * among the alternatives says what to fix, and then the `oneOf`'s own error adds nothing.
 */
function withoutRepeats(errors: readonly DefinedError[]): DefinedError[] {
  return errors
    .filter(({ keyword }) => keyword !== "propertyNames")
    .filter(({ keyword, schemaPath }) => keyword === "format" || !schemaPath.includes("/oneOf/"))
    .filter(
      ({ keyword, instancePath }, index, remaining) =>
        keyword !== "oneOf" || !remaining[index - 1]?.instancePath.startsWith(`${instancePath}/`),
    );
}

function wrongValues(schema: Schema, object: Fields): ManifestProblem[] {
  // ajv compiles a schema on first use, and keeps the result.
  const check = ajv.compile(schema);
  check(object);
  const errors = (check.errors ?? []) as DefinedError[];
  return withoutRepeats(errors).map((error) => manifestProblem(pathOf(error), "Invalid", describeSchemaError(error)));
}

function unknownFieldsAt({ schema, value, path }: SchemaNode): { field: UnknownField; problem: ManifestProblem }[] {
  if (!schema.properties || !isFields(value)) return [];
  const known = Object.keys(schema.properties);
  return Object.keys(value)
    .filter((name) => !fieldSchema(schema, name))
    .map((name) => {
      const field = { path: [...path, name], suggestion: closest(name, known) };
      const remedy = field.suggestion
        ? `did you mean ${field.suggestion}?`
        : `check its indentation, or use one of ${known.join(", ")}`;
      return { field, problem: manifestProblem(field.path, "UnknownField", `unknown field; ${remedy}`) };
    });
}

/** A list of the type "set" may not repeat an item, and one of the type "map" may not repeat an item's keys. */
function repeatedItemsAt({ schema, value, path }: SchemaNode): ManifestProblem[] {
  if (!Array.isArray(value) || (schema["x-kubernetes-list-type"] ?? "atomic") === "atomic") return [];
  const keys = schema["x-kubernetes-list-map-keys"];
  const firstIndex = new Map<string, number>();
  return value.flatMap((item: unknown, index) => {
    const parts = keys ? keys.map((key) => (isFields(item) ? item[key] : undefined)) : [item];
    if (parts.includes(undefined)) return [];
    const identity = JSON.stringify(parts);
    const first = firstIndex.get(identity) ?? index;
    firstIndex.set(identity, first);
    if (first === index) return [];
    const sameness = keys ? `has the same ${keys.join(" and ")} as` : "is the same as";
    return manifestProblem([...path, index], "Duplicate", `${sameness} item [${first}]; change or remove one of them`);
  });
}

/**
 * Returns everything that is wrong with an object. The schema's CEL rules are evaluated only if nothing else is wrong.
 */
export function validate(schema: Schema, object: Fields): Validation {
  const nodes = [...walk(schema, object)];
  const unknown = nodes.flatMap(unknownFieldsAt);
  const unknownFields = unknown.map(({ field }) => field);
  const problems = unknown.map(({ problem }) => problem);

  // A field is reported once, and one that is misspelt is not also reported as missing.
  const reported = new Set<string>();
  for (const { path, suggestion } of unknownFields)
    if (suggestion) reported.add(formatField(path.with(-1, suggestion)));
  for (const problem of [...wrongValues(schema, object), ...nodes.flatMap(repeatedItemsAt)]) {
    const field = formatField(problem.field);
    if (!reported.has(field)) problems.push(problem);
    reported.add(field);
  }
  return { problems: problems.length > 0 ? problems : brokenRules(schema, object), unknownFields };
}
