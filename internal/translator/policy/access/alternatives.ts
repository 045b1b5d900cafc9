// Carries out a policy's `satisfy: Any`, under which one of several access rules is enough. Each of those rules gets an
// access listener (an internal Envoy listener) to itself, and the policy's own listener asks them in turn.
import { ALTERNATIVE_KINDS, type AccessRuleKind } from "../../../ir/access-rules.ts";
import { ALTERNATIVE_PREFIX, type AccessListener } from "../../../ir/access.ts";

/** An access listener before it is assigned to a Gateway. */
type Unplaced = Omit<AccessListener, "gateway">;

/** Returns the kinds of rule of which one is enough. It is empty unless there are several. */
export function alternativeKinds(satisfy: string | undefined, kinds: readonly AccessRuleKind[]): AccessRuleKind[] {
  const alternatives = kinds.filter((kind) => ALTERNATIVE_KINDS.includes(kind));
  return satisfy === "Any" && alternatives.length > 1 ? alternatives : [];
}

/**
 * Returns the access listener that runs one of a policy's rules alone. `identityHeaders` are those that this rule sets.
 */
export function alternativeListener(
  { name, policy, owner, stores, countedClaims, ...rules }: Unplaced,
  kind: AccessRuleKind,
  identityHeaders: readonly string[],
): Unplaced {
  return {
    name: `${ALTERNATIVE_PREFIX}${name}:${kind}`,
    policy,
    owner,
    stores,
    countedClaims,
    exemptPaths: [],
    identityHeaders,
    [kind]: rules[kind],
  };
}
