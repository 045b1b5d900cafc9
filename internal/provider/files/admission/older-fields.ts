// A Gateway from older CRDs may have a listener with tls.frontendValidation. Admitting the field lets the translator
// refuse that one listener. Refusing the whole Gateway would keep its last good version, which asks for no certificate.
import type { Schema } from "./schema.ts";

export function withOlderFields(kind: string, schema: Schema): Schema {
  return kind === "Gateway" ? withAnyValueAt(schema, ["spec", "listeners", "tls", "frontendValidation"]) : schema;
}

function withAnyValueAt(schema: Schema, path: readonly string[]): Schema {
  const [field, ...rest] = path;
  if (field === undefined) return {};
  if (schema.items) return { ...schema, items: withAnyValueAt(schema.items, path) };
  const { properties = {} } = schema;
  return { ...schema, properties: { ...properties, [field]: withAnyValueAt(properties[field] ?? {}, rest) } };
}
