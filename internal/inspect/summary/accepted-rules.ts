// Lists the rules whose routes have a good status, so that the commands can look for faults that no status reports.
import { type Origin, ruleNames } from "../../ir/http.ts";
import { Field } from "../../object/field.ts";
import { keyOf, type ObjectRef, refTo } from "../../object/ref.ts";
import { type AnyRoute, routesByKind } from "../../table/table.ts";
import { type Snapshot, valuesIn } from "../snapshot.ts";

const KINDS = ["HTTPRoute", "GRPCRoute", "TLSRoute", "TCPRoute", "UDPRoute"] as const;

interface AcceptedRule {
  readonly origin: Origin;
  /** Its place in `spec.rules`. */
  readonly field: Field;
  /** Whether it routes requests, and not connections or packets. */
  readonly isHttp: boolean;
  readonly written: {
    readonly name?: string;
    readonly backendRefs?: readonly { readonly weight: number }[];
    readonly filters?: readonly { readonly type: string }[];
  };
}

/** Lists the rules of the routes that are accepted in full. Any other route's status already says what is wrong. */
export function acceptedRules({ table, statuses }: Snapshot, only?: ObjectRef): AcceptedRule[] {
  return KINDS.filter((kind) => !only || kind === only.kind).flatMap((kind) => {
    const all = routesByKind(table)[kind];
    const routes = only ? [all.get(keyOf(only)) ?? []].flat() : valuesIn<AnyRoute>(all);
    return routes.flatMap(({ metadata, spec }) => {
      const conditions = statuses[kind].get(keyOf(metadata))?.parents.flatMap((parent) => parent.conditions) ?? [];
      const isAccepted =
        conditions.some(({ type, status }) => type === "Accepted" && status === "True") &&
        !conditions.some(({ type }) => type === "PartiallyInvalid");
      if (metadata.source || !isAccepted) return [];
      const names = ruleNames(spec.rules);
      return (spec.rules ?? []).map((written, index) => ({
        origin: { ...refTo(kind, metadata), section: names[index] as string },
        field: Field.of(refTo(kind, metadata), "spec", "rules", index),
        isHttp: kind === "HTTPRoute" || kind === "GRPCRoute",
        written,
      }));
    });
  });
}
