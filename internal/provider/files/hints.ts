// Explains why some valid objects in the manifest files will get no traffic: Postern does not serve their kind, or
// their GatewayClass is not its own. These are printed as hints, since nothing is wrong with the objects.
import type { GatewaySpec } from "../../../api/gateway/types.ts";
import { keyOf, titleOf } from "../../object/ref.ts";
import { KINDS } from "../../table/kinds.ts";
import { idOf, type Manifest } from "./admission/admit.ts";
import type { ForeignPolicy } from "./foreign-policy.ts";
import { isOurClass } from "./implied.ts";

/** How many objects one hint names. It counts the rest. */
const MAX_NAMED = 5;

function reasonToIgnore({ kind, spec }: Manifest, objects: ReadonlyMap<string, Manifest>): string | undefined {
  if (!(kind in KINDS)) return `Postern does not serve the kind ${kind}`;
  if (kind !== "Gateway") return undefined;
  const name = (spec as GatewaySpec).gatewayClassName;
  if (isOurClass(objects.get(idOf("GatewayClass", name)))) return undefined;
  return `the class ${name} is not Postern's; add --class ${name} to serve its Gateways`;
}

/** Returns one sentence for each policy, since any of them may be all that protects a route. */
export function foreignPolicyHints(policies: readonly ForeignPolicy[]): string[] {
  return policies.map(
    ({ ref }) =>
      `${titleOf(ref)} is ignored: it is another controller's, so any protection that it gives is lost; write it as a TrafficPolicy`,
  );
}

/** Returns one sentence for each reason why objects are ignored. */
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
