// Takes out of a spec what the API server would put in by default, so that it reads as a person would write it.
import { isPlainObject, mapValues, omitBy } from "es-toolkit";
import { GATEWAY_GROUP } from "../../table/resources.ts";

type Fields = Readonly<Record<string, unknown>>;

const SERVICE = { group: "", kind: "Service" };
const GATEWAY = { group: GATEWAY_GROUP, kind: "Gateway" };

/** The defaults of the objects under each key. */
const DEFAULTS: Readonly<Record<string, Fields>> = {
  parentRef: GATEWAY,
  parentRefs: GATEWAY,
  targetRefs: { group: GATEWAY_GROUP },
  backendRef: SERVICE,
  backendRefs: SERVICE,
  certificateRefs: { group: "", kind: "Secret" },
  headers: { type: "Exact" },
};

/** `namespace` is that of the object, which a reference need not repeat. */
export function tidy(value: unknown, namespace: string, key = ""): unknown {
  if (Array.isArray(value)) {
    // A weight means nothing without a second backend.
    const items = key === "backendRefs" && value.length === 1 ? [without(value[0] as Fields, { weight: 1 })] : value;
    return items.map((item: unknown) => tidy(item, namespace, key));
  }
  if (!isPlainObject(value)) return value;
  const defaults = Object.hasOwn(DEFAULTS, key) ? { ...DEFAULTS[key], namespace } : {};
  return mapValues(without(value, defaults), (field, name) => tidy(field, namespace, name));
}

function without(fields: Fields, defaults: Fields): Fields {
  return omitBy(fields, (value, name) => value === undefined || value === defaults[name]);
}
