// Finds, for a warning of `postern check`, the hosts that answer 400 to other spellings of protected requests, such as
// /Admin for a protected /admin. Normally the translator adds copies of rules that run the protected rule's checks on
// such requests. On these hosts, the memory budget had no room for the copies, so rules marked `insteadOfCopy` refuse
// the requests.
import { nameOf } from "../../ir/http.ts";
import { Field } from "../../object/field.ts";
import { Problem } from "../../object/problem.ts";
import { wholeObject } from "../../object/ref.ts";
import { sourceOf } from "../ingress-names.ts";
import { valuesIn, type Snapshot } from "../snapshot.ts";

/**
 * Returns one warning for each such host, about the route of its first rule that refuses. No rule gets more than one.
 */
export function refusedSpellings({ ir, table }: Pick<Snapshot, "ir" | "table">): Problem[] {
  const warnings = new Map<string, Problem>();
  for (const { hostname, rules } of valuesIn(ir.virtualHosts)) {
    const origin = rules.find(({ insteadOfCopy }) => insteadOfCopy)?.origin;
    if (!origin || warnings.has(nameOf(origin))) continue;
    const message =
      `On host ${hostname}, other spellings of protected requests, such as another case of the path, get 400 instead of being checked. ` +
      "The copies of rules that this would take are past their limit. Use fewer overlapping rules there, or ask the operator about budget.memoryMiB.";
    warnings.set(
      nameOf(origin),
      new Problem(Field.of(sourceOf(table, origin) ?? wholeObject(origin)), "SpellingsRefused", message, "warning"),
    );
  }
  return [...warnings.values()];
}
