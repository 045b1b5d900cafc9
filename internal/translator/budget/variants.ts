// Limits how often one route is translated. A route's rules include the TrafficPolicies of its listener, so it is
// translated once for each different set of policies on its listeners, and each result is a "variant". The budgets can
// weigh a route only after that work is done, so this limit is checked first, from the route's spec alone.
import { sumBy } from "es-toolkit";
import { Field } from "../../object/field.ts";
import { Problem } from "../../object/problem.ts";
import type { ObjectRef } from "../../object/ref.ts";
import { OVER_BUDGET } from "./budget.ts";

const MAX_VARIANTS = 256;
/** The most pairs of a match and a backend over all variants. It is twice the most that the CRDs let one route have. */
const MAX_TRANSLATIONS = 4096;

/** What the rules of all kinds of route have in common, as far as their size goes. */
interface SpecRule {
  readonly matches?: readonly unknown[];
  readonly backendRefs?: readonly unknown[];
}

/** Returns a problem if a route of this size may not have so many variants. */
export function tooManyVariants(
  route: ObjectRef,
  spec: { readonly rules?: readonly object[] },
  variants: number,
): Problem | undefined {
  const rules: readonly SpecRule[] = spec.rules ?? [];
  const size = sumBy(rules, ({ matches, backendRefs }) => (matches?.length || 1) * (backendRefs?.length || 1));
  const limit = Math.min(MAX_VARIANTS, Math.floor(MAX_TRANSLATIONS / size));
  if (variants <= limit) return undefined;
  const message =
    `spec.parentRefs lead to listeners with ${variants} different sets of TrafficPolicies, and the limit for a route of this size is ${limit}. ` +
    "Split the route, or attach it to fewer listeners.";
  return new Problem(Field.of(route, "spec", "parentRefs"), OVER_BUDGET, message);
}
