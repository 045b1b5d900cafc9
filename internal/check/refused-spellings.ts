// The hosts on which other spellings of protected requests get 400, because there is no room to check them.
import { valuesIn, type World } from "../explain/world.ts";
import { nameOf, type Origin } from "../ir/http.ts";

/** One warning for each host, at its first such rule, and at most one for a rule. */
export function refusedSpellings({ ir }: Pick<World, "ir">): { origin: Origin; message: string }[] {
  const found = new Map<string, { origin: Origin; message: string }>();
  for (const { hostname, rules } of valuesIn(ir.virtualHosts)) {
    const origin = rules.find(({ insteadOfCopy }) => insteadOfCopy)?.origin;
    if (!origin || found.has(nameOf(origin))) continue;
    const message =
      `On host ${hostname}, other spellings of protected requests, such as another case of the path, get 400 instead of being checked. ` +
      "The copies of rules that this would take are past their limit. Use fewer overlapping rules there, or ask the operator about budget.memoryMiB.";
    found.set(nameOf(origin), { origin, message });
  }
  return [...found.values()];
}
