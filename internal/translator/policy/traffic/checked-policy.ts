// The first step for a TrafficPolicy: translates each of its settings and access rules, before any is merged with
// another policy's. Each is translated by itself, so that a mistake in one does not spoil the others.
import type { TrafficPolicySpec } from "../../../../api/v1alpha1/traffic-policy.ts";
import type { Collection } from "../../../collection/collection.ts";
import { derive, type Read } from "../../../collection/derive.ts";
import type { AccessRules } from "../../../ir/access-rules.ts";
import { Field } from "../../../object/field.ts";
import { Problem } from "../../../object/problem.ts";
import { type ObjectRef, refTo } from "../../../object/ref.ts";
import type { Resource, TrafficPolicy } from "../../../table/resources.ts";
import type { PolicyInputs } from "./references.ts";
import { ACCESS_TRANSLATORS } from "../access/rules.ts";
import { type SettingDependencies, type SettingContext, settingContext } from "./references.ts";
import { type PolicySettings, SETTING_ENTRIES } from "./settings/table.ts";

/** A field of a TrafficPolicy's spec that holds an access rule or another setting. */
export type SettingName = keyof typeof ACCESS_TRANSLATORS | keyof PolicySettings;

/** One translated field of a policy, with the backends and token issuers that it needs. */
export interface Setting extends Readonly<SettingDependencies> {
  readonly field: SettingName;
  /** The translated value, or the `Problem` that keeps the setting from being used. */
  readonly value: unknown;
}

/** A TrafficPolicy whose settings have been translated. */
export interface CheckedPolicy extends Resource<TrafficPolicySpec> {
  /** What its `targetRefs` name. selection.ts finds what its `targetSelectors` select. */
  readonly targets: readonly ObjectRef[];
  /** The fields that it sets, with its access rules first. */
  readonly settings: readonly Setting[];
  /** Why the policy cannot be read at all. It may have had access rules, so its targets fail closed. */
  readonly fault?: Problem;
}

export function isAccessRule(field: SettingName): field is keyof AccessRules {
  return field in ACCESS_TRANSLATORS;
}

/** Whether the policy locks this setting. */
export function isLockedBy({ spec }: CheckedPolicy, field: SettingName): boolean {
  return !!spec.locked?.some((name) => name === field);
}

const MALFORMED = "The policy does not fit its schema. Correct the mistakes in its file.";
const FAILED = "Postern failed on this policy. Its log has the cause; please report it.";

/**
 * Returns a `CheckedPolicy` for each TrafficPolicy, by "namespace/name". `derive` is a cached map over a collection
 * (see collection/collection.ts): a policy is translated again when it changes, or any Secret, backend or issuer that
 * it read.
 */
export function checkedPolicies(inputs: PolicyInputs): Collection<CheckedPolicy> {
  return derive(
    "checkedTrafficPolicies",
    inputs.table.trafficPolicies,
    (policy, read) =>
      // Only a policy from a file can be malformed, since an API server would have refused it.
      policy.malformed
        ? unreadablePolicy(policy, "Invalid", MALFORMED)
        : checkedPolicy(policy, translateSettings(inputs, read, policy)),
    // The fallback, for a policy whose translation throws.
    (policy) => unreadablePolicy(policy, "InternalError", FAILED),
  );
}

function checkedPolicy({ metadata, spec }: TrafficPolicy, settings: readonly Setting[]): CheckedPolicy {
  const targets = spec.targetRefs.map(({ kind, name, sectionName }) => ({
    kind,
    namespace: metadata.namespace,
    name,
    section: sectionName,
  }));
  return { metadata, spec, targets, settings };
}

/**
 * Returns a policy with no settings and a `fault`. Only its targets are known, so the fault is reported at that field.
 */
function unreadablePolicy(policy: TrafficPolicy, reason: string, message: string): CheckedPolicy {
  const field = Field.of(refTo("TrafficPolicy", policy.metadata), "spec", "targetRefs");
  return { ...checkedPolicy(policy, []), fault: new Problem(field, reason, message) };
}

type Translator = [field: SettingName, translate: (spec: never, context: SettingContext) => unknown];

/** Each field with its `translate` function. Access rules come first, in the order in which they run. */
const TRANSLATORS = [
  ...(Object.entries(ACCESS_TRANSLATORS) as Translator[]),
  ...SETTING_ENTRIES.map(([field, { translate }]): Translator => [field, translate]),
];

function translateSettings(inputs: PolicyInputs, read: Read, policy: TrafficPolicy): Setting[] {
  const settings: Setting[] = [];
  for (const [field, translate] of TRANSLATORS) {
    const spec = policy.spec[field];
    if (spec === undefined) continue;
    // The context fills `dependencies` as the setting resolves its references.
    const dependencies: SettingDependencies = { backends: [], unresolved: [], issuers: [] };
    const value = translate(spec as never, settingContext(inputs, read, policy, field, dependencies));
    settings.push({ field, value, ...dependencies });
  }
  return settings;
}
