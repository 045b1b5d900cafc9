// Checks a defaulted object against its schema, with one fault for each cause.
import { Ajv, type DefinedError } from "ajv";
import { type Fault, type FieldPath, formatField } from "../mistake.ts";
import { FORMATS, matches } from "./formats.ts";
import { brokenRules } from "./rules.ts";
import { type Fields, fieldSchema, isFields, type Place, type Schema, walk } from "./schema.ts";
import { closest } from "./spelling.ts";
import { explain } from "./wording.ts";

// ajv tells compiled patterns apart by their `toString`.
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

function pathOf(error: DefinedError): FieldPath {
  const steps = error.instancePath.split("/").slice(1);
  const path = steps.map((step) =>
    /^\d+$/.test(step) ? Number(step) : step.replaceAll("~1", "/").replaceAll("~0", "~"),
  );
  const last = error.keyword === "required" ? error.params.missingProperty : error.propertyName;
  return last === undefined ? path : [...path, last];
}

/** A failed `oneOf` reports each alternative and then itself. Only a format among them says what to fix. */
function withoutEchoes(errors: readonly DefinedError[]): DefinedError[] {
  return errors
    .filter(({ keyword }) => keyword !== "propertyNames")
    .filter(({ keyword, schemaPath }) => keyword === "format" || !schemaPath.includes("/oneOf/"))
    .filter(
      ({ keyword, instancePath }, i, rest) =>
        keyword !== "oneOf" || !rest[i - 1]?.instancePath.startsWith(`${instancePath}/`),
    );
}

function wrongValues(schema: Schema, object: Fields): Fault[] {
  // ajv compiles a schema on first use, and keeps the result.
  const fits = ajv.compile(schema);
  fits(object);
  const errors = (fits.errors ?? []) as DefinedError[];
  return withoutEchoes(errors).map((error) => ({ path: pathOf(error), message: explain(error) }));
}

function unknownFields({ schema, value, path }: Place): Fault[] {
  if (!schema.properties || !isFields(value)) return [];
  const known = Object.keys(schema.properties);
  return Object.keys(value)
    .filter((name) => !fieldSchema(schema, name))
    .map((name) => {
      const meant = closest(name, known);
      const remedy = meant ? `did you mean ${meant}?` : `check its indentation, or use one of ${known.join(", ")}`;
      return {
        path: [...path, name],
        message: `unknown field; ${remedy}`,
        unknown: { meant: meant ? [...path, meant] : undefined },
      };
    });
}

function repeatedItems({ schema, value, path }: Place): Fault[] {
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
    return [{ path: [...path, index], message: `${sameness} item [${first}]; change or remove one of them` }];
  });
}

export function validate(schema: Schema, object: Fields): Fault[] {
  const places = [...walk(schema, object)];
  const faults = places.flatMap(unknownFields);
  // A misspelt field is not also reported as missing.
  const blamed = new Set(faults.flatMap(({ unknown }) => (unknown?.meant ? [formatField(unknown.meant)] : [])));
  for (const fault of [...wrongValues(schema, object), ...places.flatMap(repeatedItems)]) {
    if (!blamed.has(formatField(fault.path))) faults.push(fault);
    blamed.add(formatField(fault.path));
  }
  return faults.length > 0 ? faults : brokenRules(schema, object);
}
