// Merges the TrafficPolicies on each target. All their access rules apply. If two have any other setting, the oldest wins it.
import { CLOSING } from "../../../../api/v1alpha1/traffic-policy.ts";
import { BACKEND_FIELDS } from "../../../../api/v1alpha1/traffic-policy/backends.ts";
import type { Collection } from "../../../collection/collection.ts";
import { derive } from "../../../collection/derive.ts";
import { expand } from "../../../collection/expand.ts";
import { takesCredentials } from "../../../ir/checkpoint.ts";
import { keyOf } from "../../../table/resources.ts";
import type { BackendInputs } from "../../backends.ts";
import { Problem } from "../../conditions.ts";
import { Attachments, type PolicyTarget } from "../targets.ts";
import { type CheckpointDefinition, checkpointOf } from "./checkpoints.ts";
import { checkedPolicies, type CheckedPolicy, type Field, isAccessRule, type Setting } from "./policy.ts";
import { replacedHeaders } from "./shaping.ts";
import type { PolicyFault, Stack } from "./stack.ts";

/** The policies on one target. */
export interface Layer extends Stack {
  /** The namespace of the policies, if one of them has `skipInheritedAccess`. */
  readonly skipsAs?: string;
  /** The policy that turns the HTTPS redirect off. */
  readonly redirectDisabledBy?: string;
  /** Of the policies on a rule: what covers the whole route while it has no rule of that name. */
  readonly protections?: readonly Layer[];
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

/** The policy whose `field` applies in place of this one's. `rivals` are the policies on one target, oldest first. */
export function overriddenBy(
  policy: CheckedPolicy,
  field: Field,
  rivals: readonly CheckedPolicy[],
): CheckedPolicy | undefined {
  if (isAccessRule(field)) return undefined;
  const candidates = rivals.filter(({ settings }) => settings.some((each) => each.field === field));
  const winner = (field === "httpsRedirect" && candidates.find(needsHttps)) || candidates[0];
  return winner?.metadata.name === policy.metadata.name ? undefined : winner;
}

/** Whether the policy both asks for credentials and redirects to HTTPS. No other policy may undo that redirect. */
export function needsHttps({ settings }: CheckedPolicy): boolean {
  return (
    takesCredentials(settings.map(({ field }) => field).filter(isAccessRule)) &&
    settings.some(({ field, value }) => field === "httpsRedirect" && value)
  );
}

/** The part of a policy that stays in force when its target is missing. Undefined if it keeps no request out. */
export function protectionOf(policy: CheckedPolicy, target: PolicyTarget): Layer | undefined {
  const won = protectiveSettings(policy);
  if (won.length === 0 && !policy.fault) return undefined;
  return { ...merge(target, [{ policy, won }]).layer, skipsAs: undefined };
}

/** Access rules, the redirect that keeps their credentials off plain HTTP, and a `respond` that blocks a path. */
function protectiveSettings(policy: CheckedPolicy): Setting[] {
  const { statusCode = 0 } = policy.spec.respond ?? {};
  return policy.settings.filter(
    ({ field }) =>
      isAccessRule(field) ||
      (field === "httpsRedirect" && needsHttps(policy)) ||
      (field === "respond" && statusCode >= 400 && statusCode < 500),
  );
}

/** Those of a policy's settings that apply to a target. */
interface Share {
  readonly policy: CheckedPolicy;
  readonly won: readonly Setting[];
}

interface Merged {
  readonly layer: Layer;
  readonly checkpoints: readonly CheckpointDefinition[];
}

function settle(target: PolicyTarget, policies: readonly CheckedPolicy[]): Merged & { section: string } {
  const shares = policies.map((policy) => ({
    policy,
    won: policy.settings.filter(({ field }) => !overriddenBy(policy, field, policies)),
  }));
  const { layer, checkpoints } = merge(target, shares);
  const isRule = target.section !== undefined && target.object.includes("Route ");
  const protections = isRule ? policies.flatMap((policy) => protectionOf(policy, target) ?? []) : undefined;
  return { section: target.section ?? "", layer: { ...layer, protections }, checkpoints };
}

function merge(target: PolicyTarget, shares: readonly Share[]): Merged {
  const guarded = shares.flatMap(({ policy, won }) => {
    const rules = won.filter(({ field }) => isAccessRule(field));
    return rules.length > 0 ? checkpointOf(policy, rules, target) : [];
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
  const optOut = shares.find(({ won }) => won.some(({ field, value }) => field === "httpsRedirect" && !value));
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
    reserved: shares.flatMap(({ policy, won }) =>
      won.some((each) => each.field === "requestHeaders" && isBroken(each))
        ? replacedHeaders(policy.spec.requestHeaders)
        : [],
    ),
    refusal: refusalFor(CLOSING.filter((field) => field in BACKEND_FIELDS)),
    httpRefusal: refusalFor(CLOSING),
    skipsAs: shares.find(({ policy }) => policy.spec.skipInheritedAccess)?.policy.metadata.namespace,
    redirectDisabledBy: optOut && keyOf(optOut.policy.metadata),
  };
  return { layer, checkpoints: guarded.map(({ checkpoint }) => checkpoint) };
}

function faultOf(settings: readonly Setting[]): PolicyFault | undefined {
  const faults = settings.flatMap(({ field, value }): PolicyFault[] => {
    if (!(value instanceof Problem)) return [];
    if (value.reason === "Pending") return ["Pending"];
    return [isAccessRule(field) || CLOSING.includes(field) ? "Invalid" : "Incomplete"];
  });
  return (["Invalid", "Pending", "Incomplete"] as const).find((each) => faults.includes(each));
}
