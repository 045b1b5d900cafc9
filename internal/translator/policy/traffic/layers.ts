// Merges the TrafficPolicies on each target. All their access rules apply. If two have any other setting, the oldest wins it.
import { CLOSING } from "../../../../api/v1alpha1/traffic-policy.ts";
import { BACKEND_FIELDS } from "../../../../api/v1alpha1/traffic-policy/backends.ts";
import type { Collection } from "../../../collection/collection.ts";
import { derive } from "../../../collection/derive.ts";
import { expand } from "../../../collection/expand.ts";
import { keyOf } from "../../../table/resources.ts";
import type { BackendInputs } from "../../backends.ts";
import { Problem } from "../../conditions.ts";
import { Attachments, type PolicyTarget } from "../targets.ts";
import { type CheckpointDefinition, checkpointOf } from "./checkpoints.ts";
import { checkedPolicies, type CheckedPolicy, type Field, isAccessRule, type Setting } from "./policy.ts";
import type { PolicyFault, Stack } from "./stack.ts";

/** The policies on one target. */
export interface Layer extends Stack {
  /** The namespace of the policies, if one of them has `skipInheritedAccess`. */
  readonly skipsAs?: string;
}

/** By section. The empty name is for the whole object. */
export type Layers = ReadonlyMap<string, Layer>;

export class TrafficPolicies extends Attachments<CheckedPolicy> {
  /** By title, as in "HTTPRoute default/web". */
  readonly layers: Collection<Layers>;
  readonly checkpoints: Collection<CheckpointDefinition>;

  constructor(inputs: BackendInputs) {
    super(checkedPolicies(inputs));
    const objects = expand("policyTargets", [this.byObject.source], ({ object }) => [object], String);
    const settled = derive("settledTargets", objects, (object, read) =>
      [...new Set(read.lookup(this.byObject, object).map(({ section }) => section))].map((section) =>
        settle({ object, section }, this.on(read, { object, section })),
      ),
    );
    this.layers = derive("policyLayers", settled, (all) => new Map(all.map(({ section, layer }) => [section, layer])));
    this.checkpoints = expand(
      "checkpointDefinitions",
      [settled],
      (all) => all.flatMap(({ checkpoints }) => checkpoints),
      ({ name }) => name,
    );
  }
}

/** The older policy whose `field` applies in place of this one's. `rivals` are the policies on one target, oldest first. */
export function overriddenBy(
  policy: CheckedPolicy,
  field: Field,
  rivals: readonly CheckedPolicy[],
): CheckedPolicy | undefined {
  if (isAccessRule(field)) return undefined;
  const oldest = rivals.find(({ settings }) => settings.some((each) => each.field === field));
  return oldest?.metadata.name === policy.metadata.name ? undefined : oldest;
}

function settle(
  { object, section }: PolicyTarget,
  policies: readonly CheckedPolicy[],
): { section: string; layer: Layer; checkpoints: CheckpointDefinition[] } {
  const shares = policies.map((policy) => ({
    policy,
    won: policy.settings.filter(({ field }) => !overriddenBy(policy, field, policies)),
  }));
  const guarded = shares.flatMap(({ policy, won }) => {
    const rules = won.filter(({ field }) => isAccessRule(field));
    return rules.length > 0 ? checkpointOf(policy, rules, { object, section }) : [];
  });
  const isBroken = ({ value }: Setting): boolean => value instanceof Problem;
  const usable = shares.flatMap(({ won }) => won).filter((each) => !isAccessRule(each.field) && !isBroken(each));
  function refusalFor(fields: readonly string[]): Problem | undefined {
    const { policy } =
      shares.find(
        (each) => each.policy.fault ?? each.won.some((setting) => fields.includes(setting.field) && isBroken(setting)),
      ) ?? {};
    return (
      policy &&
      new Problem("PolicyInvalid", `TrafficPolicy ${keyOf(policy.metadata)} cannot be used as it is. See its status.`)
    );
  }
  const layer: Layer = {
    policies: shares
      .filter(({ policy, won }) => won.length > 0 || policy.spec.skipInheritedAccess || policy.fault)
      .map(({ policy, won }) => ({
        key: keyOf(policy.metadata),
        fault: policy.fault ? "Invalid" : faultOf(won),
      })),
    guards: guarded.map(({ guard }) => guard).sort((a, b) => Number(a.countsByHeader) - Number(b.countsByHeader)),
    settings: Object.fromEntries(usable.map(({ field, value }) => [field, value])),
    backends: usable.flatMap(({ backends }) => backends),
    refusal: refusalFor(CLOSING.filter((field) => field in BACKEND_FIELDS)),
    httpRefusal: refusalFor(CLOSING),
    skipsAs: policies.find(({ spec }) => spec.skipInheritedAccess)?.metadata.namespace,
  };
  return { section: section ?? "", layer, checkpoints: guarded.map(({ checkpoint }) => checkpoint) };
}

function faultOf(settings: readonly Setting[]): PolicyFault | undefined {
  const faults = settings.flatMap(({ field, value }): PolicyFault[] => {
    if (!(value instanceof Problem)) return [];
    if (value.reason === "Pending") return ["Pending"];
    return [isAccessRule(field) || CLOSING.includes(field) ? "Invalid" : "Incomplete"];
  });
  return (["Invalid", "Pending", "Incomplete"] as const).find((each) => faults.includes(each));
}
