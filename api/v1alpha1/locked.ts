// The schema of a ProxyConfig's `locked`, with which the operator keeps a Gateway's own ProxyConfig from setting chosen
// fields. Its values are the paths of the other fields' schemas, so the API server refuses a path that is mistyped.
// translator/gateway/locked-fields.ts enforces it.
import type { TArray, TProperties, TUnsafe } from "@sinclair/typebox";
import { choice, listOf } from "./schema.ts";

/** The fields whose parts depend on each other, so that they can be locked only as a whole. */
const WHOLE = ["autoscaling", "disruptionBudget", "accessLog.otlp", "hostnames", "listenerSets"];

/** Returns the schema for locking any of `fields`, or any field inside them. */
export function lockedFields(description: string, fields: TProperties): TArray<TUnsafe<string>> {
  return listOf(description, choice("A field's path.", pathsIn(fields, "")), 256);
}

function pathsIn(fields: TProperties, prefix: string): string[] {
  return Object.entries(fields).flatMap(([name, schema]) => {
    const path = prefix + name;
    const inner: TProperties = WHOLE.includes(path) ? {} : (schema["properties"] ?? {});
    return [path, ...pathsIn(inner, `${path}.`)];
  });
}
