// Valid objects that will get no traffic, and why.
import type { GatewaySpec } from "../../../api/gateway/types.ts";
import { keyOf } from "../../table/resources.ts";
import { KINDS } from "../kinds.ts";
import { idOf, type Manifest } from "./admission/admit.ts";
import { isOurClass } from "./implied.ts";

const MAX_NAMED = 5;

function reasonToIgnore({ kind, spec }: Manifest, objects: ReadonlyMap<string, Manifest>): string | undefined {
  if (!(kind in KINDS)) return `Postern does not serve the kind ${kind}`;
  if (kind !== "Gateway") return undefined;
  const name = (spec as GatewaySpec).gatewayClassName;
  if (isOurClass(objects.get(idOf("GatewayClass", name)))) return undefined;
  return `the class ${name} is not Postern's; add --class ${name} to serve its Gateways`;
}

/** One hint for each reason. */
export function hintsFor(objects: ReadonlyMap<string, Manifest>): string[] {
  const ignored = new Map<string, { kind: string; keys: string[] }>();
  for (const object of objects.values()) {
    const reason = reasonToIgnore(object, objects);
    if (!reason) continue;
    const group = ignored.get(reason) ?? { kind: object.kind, keys: [] };
    group.keys.push(keyOf(object.metadata));
    ignored.set(reason, group);
  }
  return Array.from(ignored, ([reason, { kind, keys }]) => {
    const more = keys.length > MAX_NAMED ? ` and ${keys.length - MAX_NAMED} more` : "";
    return `${kind} ${keys.slice(0, MAX_NAMED).join(", ")}${more} ${keys.length > 1 ? "are" : "is"} ignored: ${reason}`;
  });
}
