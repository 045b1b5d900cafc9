// Merges the TrafficPolicies on each target. All their access rules apply. If two have any other setting, the oldest wins it.
import { CLOSING } from "../../../../api/v1alpha1/traffic-policy.ts";
import { BACKEND_FIELDS } from "../../../../api/v1alpha1/traffic-policy/backends.ts";
import type { Collection } from "../../../collection/collection.ts";
import { derive } from "../../../collection/derive.ts";
import { expand } from "../../../collection/expand.ts";
import { takesCredentials } from "../../../ir/checkpoint.ts";
import { keyOf, type ObjectMeta, oldestFirst } from "../../../table/resources.ts";
import type { BackendInputs } from "../../backends.ts";
import { Problem } from "../../conditions.ts";
import { type BySection, policiesByObject, type PolicyTarget } from "../targets.ts";
import { type CheckpointDefinition, checkpointOf } from "./checkpoints.ts";
import { checkedPolicies, type CheckedPolicy, type Field, isAccessRule, type Setting } from "./policy.ts";
import { replacedHeaders } from "./shaping.ts";
import { NOTHING, type PolicyFault, type Stack } from "./stack.ts";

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

/** For each setting that is not an access rule, the policy on one target whose value applies. */
type Winners = ReadonlyMap<Field, CheckedPolicy>;

/** How the policies on one object fared against each other. */
export interface Standings {
  /** By section. */
  readonly winners: ReadonlyMap<string, Winners>;
  /** The oldest policy for which the object has no room. Neither it nor any newer one applies there. */
  readonly firstLeftOut?: ObjectMeta;
}

/** On one object and all its sections. It is enough for the most checks that each of 64 listeners can have. */
export const MAX_POLICIES = 512;

export class TrafficPolicies {
  readonly all: Collection<CheckedPolicy>;
  /** By title, as in "HTTPRoute default/web". */
  readonly layers: Collection<Layers>;
  /** By title too. */
  readonly standings: Collection<Standings>;
  readonly checkpoints: Collection<CheckpointDefinition>;

  constructor(inputs: BackendInputs) {
    this.all = checkedPolicies(inputs);
    const admitted = derive("admittedPolicies", policiesByObject(this.all), withinLimit);
    const settled = derive("settledTargets", admitted, ({ sections }, _read, object) =>
      [...sections].map(([section, policies]) => settle({ object, section: section || undefined }, policies)),
    );
    this.layers = derive("policyLayers", settled, (all, read, object) => {
      const layers = new Map(all.map(({ section, layer }) => [section, layer]));
      return read.get(admitted, object)?.losesProtection ? layers.set("", closed(object, layers.get(""))) : layers;
    });
    this.standings = derive("policyStandings", admitted, ({ sections, firstLeftOut }) => ({
      winners: new Map([...sections].map(([section, policies]) => [section, winnersAmong(policies)])),
      firstLeftOut,
    }));
    this.checkpoints = expand(
      "checkpointDefinitions",
      [settled],
      (all) => all.flatMap(({ checkpoints }) => checkpoints),
      ({ name }) => name,
    );
  }
}

interface Admitted extends Pick<Standings, "firstLeftOut"> {
  readonly sections: BySection<CheckedPolicy>;
  /** A policy that was left out keeps requests out. */
  readonly losesProtection?: boolean;
}

function withinLimit(sections: BySection<CheckedPolicy>): Admitted {
  const all = [...new Set([...sections.values()].flat())];
  if (all.length <= MAX_POLICIES) return { sections };
  const leftOut = new Set(all.sort((a, b) => oldestFirst(a.metadata, b.metadata)).slice(MAX_POLICIES));
  const kept = [...sections].map(([name, policies]) => [name, policies.filter((each) => !leftOut.has(each))] as const);
  return {
    sections: new Map(kept.filter(([, policies]) => policies.length > 0)),
    firstLeftOut: all[MAX_POLICIES]?.metadata,
    losesProtection: [...leftOut].some(isProtective),
  };
}

function closed(object: string, layer: Layer = NOTHING): Layer {
  const refusal = new Problem(
    "TooManyPolicies",
    `${object} has more than ${MAX_POLICIES} TrafficPolicies, and one of those that are left out keeps requests out. Merge or delete some of them.`,
  );
  return { ...layer, refusal, httpRefusal: refusal };
}

/** Takes the policies on one target, oldest first. */
function winnersAmong(policies: readonly CheckedPolicy[]): Winners {
  const winners = new Map<Field, CheckedPolicy>();
  for (const policy of policies)
    for (const { field } of policy.settings)
      if (!isAccessRule(field) && !winners.has(field)) winners.set(field, policy);
  const securing = policies.find(needsHttps);
  return securing ? winners.set("httpsRedirect", securing) : winners;
}

/** The policy whose `field` applies in place of this one's. */
export function overriddenBy(policy: CheckedPolicy, field: Field, winners?: Winners): CheckedPolicy | undefined {
  const winner = winners?.get(field);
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
  if (!isProtective(policy)) return undefined;
  return { ...merge(target, [{ policy, won: protectiveSettings(policy) }]).layer, skipsAs: undefined };
}

export function isProtective(policy: CheckedPolicy): boolean {
  return !!policy.fault || protectiveSettings(policy).length > 0;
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
  const winners = winnersAmong(policies);
  const shares = policies.map((policy) => ({
    policy,
    won: policy.settings.filter(({ field }) => !overriddenBy(policy, field, winners)),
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
  return { layer, checkpoints: guarded.flatMap(({ checkpoints }) => checkpoints) };
}

function faultOf(settings: readonly Setting[]): PolicyFault | undefined {
  const faults = settings.flatMap(({ field, value }): PolicyFault[] => {
    if (!(value instanceof Problem)) return [];
    if (value.reason === "Pending") return ["Pending"];
    return [isAccessRule(field) || CLOSING.includes(field) ? "Invalid" : "Incomplete"];
  });
  return (["Invalid", "Pending", "Incomplete"] as const).find((each) => faults.includes(each));
}
