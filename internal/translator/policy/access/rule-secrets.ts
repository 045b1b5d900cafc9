// Says which Secrets a TrafficPolicy's access rules read, and in what format, worked out from the table of access rules
// in rules.ts. Commands that run without the real Secrets use this to describe them and to make up placeholders.
import type { TrafficPolicySpec } from "../../../../api/v1alpha1/traffic-policy.ts";
import { ACCESS_RULE_KINDS, type AccessRuleKind } from "../../../ir/access-rules.ts";
import type { NamespacedName } from "../../../object/ref.ts";
import type { Resource } from "../../../table/resources.ts";
import type { SecretFormat } from "../traffic/secret-data.ts";
import { USER_KEYS } from "./basic-auth.ts";
import { ACCESS_RULES } from "./rules.ts";

/** The format of each key of a Secret that some access rule reads. */
export const ACCESS_SECRET_FORMATS: readonly SecretFormat<unknown>[] = [
  ...ACCESS_RULE_KINDS.flatMap((kind) => ACCESS_RULES[kind].secret?.format ?? []),
  USER_KEYS,
];

/** The Secrets that a policy's access rules name, whether or not they exist. */
export function secretsNamedByPolicy(policy: Resource<TrafficPolicySpec>): NamespacedName[] {
  return ACCESS_RULE_KINDS.flatMap((kind) => secretNamedByRule(policy, kind) ?? []);
}

/**
 * Returns the Secret that one access rule names. Undefined if the policy has no rule of this kind,
 * or the rule reads no Secret.
 */
export function secretNamedByRule<Kind extends AccessRuleKind>(
  { metadata, spec }: Resource<TrafficPolicySpec>,
  kind: Kind,
): NamespacedName | undefined {
  const ruleSpec = spec[kind];
  const ref = ruleSpec ? ACCESS_RULES[kind].secret?.ref(ruleSpec) : undefined;
  if (!ref || (ref.kind ?? "Secret") !== "Secret") return undefined;
  return { namespace: ref.namespace ?? metadata.namespace, name: ref.name };
}
