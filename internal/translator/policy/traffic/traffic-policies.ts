// Builds the collections that the rest of the translator reads about TrafficPolicies. It translates each policy, groups
// the policies by the object that they target, limits how many one object may have, and merges those on each target.
// (`derive` is a cached map over a collection, and `expand` flattens lists into a keyed one; see
// collection/collection.ts.)
import type { Collection } from "../../../collection/collection.ts";
import { derive } from "../../../collection/derive.ts";
import { expand } from "../../../collection/expand.ts";
import { Field } from "../../../object/field.ts";
import { Problem } from "../../../object/problem.ts";
import { type ObjectRef, refTo, titleOf } from "../../../object/ref.ts";
import { type ObjectMeta, oldestFirst } from "../../../table/resources.ts";
import type { PolicyInputs } from "./references.ts";
import { policiesByObject, type PoliciesOnObject } from "../targets.ts";
import type { AccessListenerDefinition } from "./access-listeners.ts";
import { checkedPolicies, type CheckedPolicy } from "./checked-policy.ts";
import { type Winners, winnersAmong } from "./conflicts.ts";
import { NO_POLICY, type TargetPolicies, type TargetPolicy } from "./effective-policy.ts";
import { RouteSelection } from "./selection.ts";
import { isUnsafeToLeaveOut, mergePoliciesOn } from "./target-policy.ts";

/**
 * The most policies on one object and all its sections. It leaves room for `MAX_CHECKS` policies with access rules on
 * each of a Gateway's 64 listeners.
 */
export const MAX_POLICIES = 512;

/** Which of the policies on one object apply there. Status reads it to tell the other policies why they do not. */
interface ConflictOutcome {
  /** The winning policy for each field, by the name of a listener or rule. The empty name is for the whole object. */
  readonly winners: ReadonlyMap<string, Winners>;
  /** The oldest policy past `MAX_POLICIES`. Neither it nor any newer one applies to the object. */
  readonly firstLeftOut?: ObjectMeta;
}

export class TrafficPolicies {
  /** Each policy with its settings translated, by "namespace/name". */
  readonly all: Collection<CheckedPolicy>;
  /** The routes that policies select by their labels. */
  readonly selection: RouteSelection;
  /** The merged policies on each targeted object, by the object's title, such as "HTTPRoute default/web". */
  readonly layers: Collection<TargetPolicies>;
  /** Which policies apply on each targeted object, by the object's title. */
  readonly conflictOutcomes: Collection<ConflictOutcome>;
  /** The internal Envoy listeners that run the policies' access rules, by name. */
  readonly accessListeners: Collection<AccessListenerDefinition>;

  constructor(inputs: PolicyInputs) {
    this.all = checkedPolicies(inputs);
    this.selection = new RouteSelection(inputs.table, this.all);
    // Both collections are keyed by the targeted object's title,
    // so editing a policy reruns only the objects that it names.
    const admitted = derive("admittedPolicies", policiesByObject(this.all, this.selection.attachments), admitOldest);
    const merged = derive("settledTargets", admitted, ({ object, sections }) =>
      [...sections].map(([section, policies]) =>
        mergePoliciesOn({ ...object, section: section || undefined }, policies),
      ),
    );
    this.layers = derive("policyLayers", merged, (targets, read, title) => {
      const bySection = new Map(targets.map(({ targetPolicy }) => [targetPolicy.target.section ?? "", targetPolicy]));
      const { object, losesProtection } = read.get(admitted, title) as AdmittedPolicies;
      if (losesProtection) bySection.set("", refusingForTooManyPolicies(object, bySection.get("")));
      return bySection;
    });
    this.conflictOutcomes = derive("policyStandings", admitted, ({ sections, firstLeftOut }) => ({
      winners: new Map([...sections].map(([section, policies]) => [section, winnersAmong(policies)])),
      firstLeftOut,
    }));
    // A policy needs its access listeners even while it selects nothing, for the traffic of the routes that it selected.
    const unattached = derive("selectingPolicyListeners", this.selection.policies, (policy) => [
      mergePoliciesOn(refTo("TrafficPolicy", policy.metadata), [policy]),
    ]);
    this.accessListeners = expand(
      // The name is a value of the `stage` label of a metric, so it stays.
      "checkpointDefinitions",
      [merged, unattached],
      (targets) => targets.flatMap(({ accessListeners }) => accessListeners),
      ({ name }) => name,
    );
  }
}

/** The policies on one object, without those past `MAX_POLICIES`. */
interface AdmittedPolicies extends PoliciesOnObject<CheckedPolicy>, Pick<ConflictOutcome, "firstLeftOut"> {
  /** A policy that was left out would have kept requests out or locked a setting, so the whole object must fail closed. */
  readonly losesProtection?: boolean;
}

/** Keeps the oldest `MAX_POLICIES` of the policies on an object. */
function admitOldest({ object, sections }: PoliciesOnObject<CheckedPolicy>): AdmittedPolicies {
  const distinct = [...new Set([...sections.values()].flat())];
  if (distinct.length <= MAX_POLICIES) return { object, sections };

  const newest = distinct.sort((a, b) => oldestFirst(a.metadata, b.metadata)).slice(MAX_POLICIES);
  const leftOut = new Set(newest);
  const admitted = new Map<string, CheckedPolicy[]>();
  for (const [section, policies] of sections) {
    const kept = policies.filter((policy) => !leftOut.has(policy));
    if (kept.length > 0) admitted.set(section, kept);
  }
  return {
    object,
    sections: admitted,
    firstLeftOut: newest[0]?.metadata,
    losesProtection: newest.some(isUnsafeToLeaveOut),
  };
}

/** Adds a refusal to the policies on the whole object, so that no rule under it is served. */
function refusingForTooManyPolicies(
  object: ObjectRef,
  targetPolicy: TargetPolicy = { ...NO_POLICY, target: object },
): TargetPolicy {
  const refusal = new Problem(
    Field.of(object),
    "TooManyPolicies",
    `${titleOf(object)} has more than ${MAX_POLICIES} TrafficPolicies, and one of those that are left out keeps requests out or locks a setting. Merge or delete some of them.`,
  );
  return { ...targetPolicy, refusal, httpRefusal: refusal };
}
