// The fields that a CRD defines and those that an object has, both as paths such as "jwt.claimHeaders.claim".
export interface Schema {
  readonly properties?: Readonly<Record<string, Schema>>;
  readonly items?: Schema;
}

export function fieldsDefined({ properties = {}, items }: Schema): string[] {
  if (items) return fieldsDefined(items);
  return Object.entries(properties).flatMap(([name, schema]) => [
    name,
    ...fieldsDefined(schema).map((path) => `${name}.${path}`),
  ]);
}

export function fieldsSet(value: unknown): string[] {
  if (Array.isArray(value)) return value.flatMap(fieldsSet);
  if (typeof value !== "object" || value === null) return [];
  return Object.entries(value).flatMap(([name, field]) => [name, ...fieldsSet(field).map((path) => `${name}.${path}`)]);
}
