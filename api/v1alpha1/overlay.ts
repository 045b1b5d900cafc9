// Merges one JSON value into another, much as a JSON merge patch does. This is how a Gateway's ProxyConfig is combined
// with its class's, and how `podPatch` is applied to the proxies' pod template.
type Fields = Readonly<Record<string, unknown>>;

function isFields(value: unknown): value is Fields {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/**
 * Returns `base` with `patch` applied. Objects merge field by field, and null removes a field. A list replaces a list,
 * unless `mergeLists` says otherwise.
 */
export function overlay<T>(
  base: T,
  patch: unknown,
  mergeLists = (_: unknown[], list: unknown[]): unknown[] => list,
): T {
  if (Array.isArray(base) && Array.isArray(patch)) return mergeLists(base, patch) as T;
  if (!isFields(base) || !isFields(patch)) return patch as T;
  const fields = new Map(Object.entries(base));
  for (const [name, value] of Object.entries(patch)) {
    if (value === null) fields.delete(name);
    else fields.set(name, overlay(fields.get(name), value, mergeLists));
  }
  return Object.fromEntries(fields) as T;
}

/**
 * A `mergeLists` that merges items by their `name`, as Kubernetes does containers and volumes. If any item has no name,
 * the patch's list replaces the other.
 */
export function byName(base: unknown[], patch: unknown[]): unknown[] {
  const items = new Map<unknown, unknown>();
  for (const item of [...base, ...patch]) {
    if (!isFields(item) || item["name"] === undefined) return patch;
    items.set(item["name"], overlay(items.get(item["name"]), item, byName));
  }
  return [...items.values()];
}
