// Lets a Gateway in a file have `tls.frontendValidation` on a listener, which older CRDs had and today's schema lacks.
// Admitting the field lets the translator refuse that one listener. Refusing the whole Gateway would keep its last good
// version, which asks for no client certificate.
import type { Schema } from "./schema.ts";

/** Returns the schema by which objects of `kind` are admitted. */
export function withOlderFields(kind: string, schema: Schema): Schema {
  return kind === "Gateway" ? withAnyValueAt(schema, ["spec", "listeners", "tls", "frontendValidation"]) : schema;
}

/** Adds a field that may hold anything. `path` does not name the items of the lists that it passes through. */
function withAnyValueAt(schema: Schema, path: readonly string[]): Schema {
  const [field, ...rest] = path;
  if (field === undefined) return {};
  if (schema.items) return { ...schema, items: withAnyValueAt(schema.items, path) };
  const { properties = {} } = schema;
  return { ...schema, properties: { ...properties, [field]: withAnyValueAt(properties[field] ?? {}, rest) } };
}
