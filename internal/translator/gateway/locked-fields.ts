// Drops the fields of a tenant's ProxyConfig that the operator has named in `locked`. The Gateway then has the operator's
// value, or the default if the operator gives none. parameters.ts calls this while it merges a Gateway's ProxyConfigs.
import { isDeepStrictEqual } from "node:util";
import type { Config } from "../../ir/gateway.ts";

/** For some fields, another whose value could clear or change theirs, and which is therefore locked with them. */
const LOCKED_WITH: Readonly<Partial<Record<string, string>>> = {
  replicas: "autoscaling",
  autoscaling: "replicas",
  "clientAddress.trustedHops": "clientAddress.trustedRanges",
  "clientAddress.trustedRanges": "clientAddress.trustedHops",
  "tls.maxVersion": "tls.minVersion",
};

/** Gives the tenant's config without the locked fields, and the paths of those in which it asked for another value. */
export function withoutLocked(operator: Config, tenant: Config): { allowed: Config; overridden: string[] } {
  if (!operator.locked) return { allowed: tenant, overridden: [] };
  const paths = operator.locked.flatMap((path) => [path, LOCKED_WITH[path] ?? path]);
  const allowed = structuredClone(tenant);
  const overridden: string[] = [];
  // A field sorts before the fields inside it, so a message names only the outer one.
  for (const path of paths.sort()) {
    const names = path.split(".");
    if (!agrees(valueAt(allowed, names), valueAt(operator, names))) overridden.push(path);
    remove(allowed, names);
  }
  if (!allowed.accessLog?.otlp) remove(allowed, ["otlpOwner"]);
  return { allowed, overridden };
}

function valueAt(config: Config, names: readonly string[]): unknown {
  return names.reduce<unknown>((value, name) => (isFields(value) ? value[name] : undefined), config);
}

/** Whether all that the tenant sets has the operator's value. */
function agrees(tenant: unknown, operator: unknown): boolean {
  if (!isFields(tenant) || !isFields(operator)) return tenant === undefined || isDeepStrictEqual(tenant, operator);
  return Object.entries(tenant).every(([name, value]) => agrees(value, operator[name]));
}

/** Removes a field, and the objects that held nothing else: even an empty one may turn a feature on. */
function remove(fields: unknown, [name = "", ...rest]: readonly string[]): void {
  if (!isFields(fields)) return;
  const inner = fields[name];
  if (rest.length > 0) remove(inner, rest);
  if (rest.length === 0 || (isFields(inner) && Object.keys(inner).length === 0)) delete fields[name];
}

function isFields(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}
