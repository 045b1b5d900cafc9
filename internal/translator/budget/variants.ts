// A route is translated once for each set of policies that its listeners have, and it can be weighed only after that.
// This bounds that work from the route's spec alone.
import { Problem } from "../conditions.ts";
import { OVER_BUDGET } from "./budget.ts";

const MAX_VARIANTS = 256;
/** Twice the most that the CRDs let one route have. */
const MAX_TRANSLATIONS = 4096;

interface Rule {
  readonly matches?: readonly unknown[];
  readonly backendRefs?: readonly unknown[];
}

export function tooManyVariants(spec: { readonly rules?: readonly object[] }, variants: number): Problem | undefined {
  const rules: readonly Rule[] = spec.rules ?? [];
  const size = rules.reduce((sum, rule) => sum + (rule.matches?.length || 1) * (rule.backendRefs?.length || 1), 0);
  const most = Math.min(MAX_VARIANTS, Math.floor(MAX_TRANSLATIONS / size));
  if (variants <= most) return undefined;
  const message =
    `spec.parentRefs lead to listeners with ${variants} different sets of TrafficPolicies, and the limit for a route of this size is ${most}. ` +
    "Split the route, or attach it to fewer listeners.";
  return new Problem(OVER_BUDGET, message);
}
