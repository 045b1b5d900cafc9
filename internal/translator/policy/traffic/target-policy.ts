// Merges the TrafficPolicies that name one target (a Gateway, a listener, a route or a rule) into one `TargetPolicy`.
// The access rules of all of them apply. For any other field, the oldest policy that sets it wins (conflicts.ts). What
// a target inherits from less specific targets is added in the next step, which gives an `EffectivePolicy`.
import { Field } from "../../../object/field.ts";
import { Problem } from "../../../object/problem.ts";
import { isRoute, keyOf, type ObjectRef, refTo } from "../../../object/ref.ts";
import { type AccessListenerDefinition, translateAccessListener } from "./access-listeners.ts";
import { type CheckedPolicy, isAccessRule, isLockedBy, type Setting } from "./checked-policy.ts";
import { needsHttps, overriddenBy, winnersAmong } from "./conflicts.ts";
import type { PolicyFault, TargetPolicy } from "./effective-policy.ts";
import type { Lock } from "./locks.ts";
import { replacedHeaders } from "./settings/headers.ts";
import { failsAllClosed, failsHttpClosed } from "./settings/table.ts";

interface MergeResult {
  readonly targetPolicy: TargetPolicy;
  /** The listeners inside Envoy that run the policies' access rules. */
  readonly accessListeners: readonly AccessListenerDefinition[];
}

/** A policy, and those of its settings that apply to a target. */
interface AppliedPolicy {
  readonly policy: CheckedPolicy;
  readonly settings: readonly Setting[];
}

/** Merges `policies`, which are all those that name the target, oldest first. */
export function mergePoliciesOn(target: ObjectRef, policies: readonly CheckedPolicy[]): MergeResult {
  const winners = winnersAmong(policies);
  const applied = policies.map((policy) => ({
    policy,
    settings: policy.settings.filter(({ field }) => !overriddenBy(policy, field, winners)),
  }));
  const { targetPolicy, accessListeners } = merge(target, applied);

  const isRule = target.section !== undefined && isRoute(target);
  // While the route has no rule of that name, these parts of the rule's policies cover the whole route.
  const protections = isRule ? policies.flatMap((policy) => protectionOf(policy, target) ?? []) : undefined;
  // An idle timeout from a policy on the route is final: the timeouts of the route's rules do not raise it.
  const routeSetsIdle = isRoute(target) && targetPolicy.settings.timeouts?.idle !== undefined ? true : undefined;
  return { targetPolicy: { ...targetPolicy, protections, routeSetsIdle }, accessListeners };
}

/**
 * Returns the part of a policy that stays in force while its target is missing,
 * or undefined if it keeps no request out.
 */
export function protectionOf(policy: CheckedPolicy, target: ObjectRef): TargetPolicy | undefined {
  if (!isProtective(policy)) return undefined;
  const { targetPolicy } = merge(target, [{ policy, settings: protectiveSettings(policy) }]);
  // Clearing `skipsAs` turns `skipInheritedAccess` off, so the rules that get this protection skip no inherited check.
  return { ...targetPolicy, skipsAs: undefined };
}

/** Whether the policy keeps some requests out. One that cannot be read is assumed to. */
export function isProtective(policy: CheckedPolicy): boolean {
  return !!policy.fault || protectiveSettings(policy).length > 0;
}

/** Whether the policy's targets must fail closed if there is no room for the policy on them. */
export function isUnsafeToLeaveOut(policy: CheckedPolicy): boolean {
  return isProtective(policy) || !!policy.spec.locked;
}

/**
 * Returns the settings that keep requests out: the access rules, the redirect that keeps their credentials off plain
 * HTTP, and a `respond` that blocks a path with a 4xx.
 */
function protectiveSettings(policy: CheckedPolicy): Setting[] {
  const { statusCode = 0, lastResort } = policy.spec.respond ?? {};
  return policy.settings.filter(
    ({ field }) =>
      isAccessRule(field) ||
      (field === "httpsRedirect" && needsHttps(policy)) ||
      (field === "respond" && !lastResort && statusCode >= 400 && statusCode < 500),
  );
}

function merge(target: ObjectRef, applied: readonly AppliedPolicy[]): MergeResult {
  const access = applied.flatMap(({ policy, settings }) => {
    const accessRules = settings.filter(({ field }) => isAccessRule(field));
    return accessRules.length > 0 ? translateAccessListener(policy, accessRules, target) : [];
  });
  const usable = applied
    .flatMap(({ policy, settings }) => settings.map((setting) => ({ ...setting, policy })))
    .filter((setting) => !isAccessRule(setting.field) && !isBroken(setting));
  const locks = usable
    .filter(({ policy, field }) => isLockedBy(policy, field))
    .map(({ policy, field, value }) => ({ setting: field, policy: refToPolicy(policy), value }) as Lock);
  const skipping = applied.find(({ policy }) => policy.spec.skipInheritedAccess);
  const disablingRedirect = applied.find(({ settings }) =>
    settings.some(({ field, value }) => field === "httpsRedirect" && !value),
  );
  const targetPolicy: TargetPolicy = {
    target,
    policies: applied.filter(hasEffect).map(({ policy, settings }) => ({
      key: keyOf(policy.metadata),
      namespace: policy.metadata.namespace,
      fault: policy.fault ? "Invalid" : worstFault(settings, policy.spec.locked),
    })),
    // The access checks, one for each policy with access rules. One that has a rate limit by header goes last, since
    // another policy's access rule may set that header.
    guards: access
      .map(({ attachedCheck }) => attachedCheck)
      .sort((a, b) => Number(a.countsByHeader) - Number(b.countsByHeader)),
    settings: Object.fromEntries(usable.map(({ field, value }) => [field, value])),
    setBy: Object.fromEntries(usable.map(({ field, policy }) => [field, refToPolicy(policy)])),
    locks: locks.length > 0 ? locks : undefined,
    backends: usable.flatMap(({ backends }) => backends),
    forbiddenHeaders: applied.flatMap(headersOfBrokenChanges),
    // `refusal` stops routes of every kind, and `httpRefusal` only HTTP and gRPC routes.
    refusal: refusalAmong(applied, failsAllClosed),
    httpRefusal: refusalAmong(applied, failsHttpClosed),
    skipsAs: skipping?.policy.metadata.namespace,
    redirectDisabledBy: disablingRedirect && keyOf(disablingRedirect.policy.metadata),
  };
  return { targetPolicy, accessListeners: access.flatMap(({ accessListeners }) => accessListeners) };
}

function refToPolicy({ metadata }: CheckedPolicy): ObjectRef {
  return refTo("TrafficPolicy", metadata);
}

/** Whether the setting failed to translate. */
function isBroken({ value }: Setting): boolean {
  return value instanceof Problem;
}

function hasEffect({ policy, settings }: AppliedPolicy): boolean {
  return settings.length > 0 || !!policy.spec.skipInheritedAccess || !!policy.fault;
}

/**
 * Returns the headers that an invalid `requestHeaders` was to set or remove. They are still removed from requests,
 * since a backend may trust that clients cannot send them.
 */
function headersOfBrokenChanges({ policy, settings }: AppliedPolicy): string[] {
  const hasBrokenChanges = settings.some((setting) => setting.field === "requestHeaders" && isBroken(setting));
  return hasBrokenChanges ? replacedHeaders(policy.spec.requestHeaders) : [];
}

/**
 * Returns why the target's rules must be refused: a policy cannot be read, or has a broken setting that fails closed.
 * A broken access rule is not among these, since its access listener refuses the requests itself.
 */
function refusalAmong(applied: readonly AppliedPolicy[], failsClosed: typeof failsHttpClosed): Problem | undefined {
  const unusable = applied.find(
    ({ policy, settings }) =>
      policy.fault ?? settings.some((setting) => failsClosed(setting.field, policy.spec.locked) && isBroken(setting)),
  );
  if (!unusable) return undefined;
  const { metadata } = unusable.policy;
  return new Problem(
    Field.of(refTo("TrafficPolicy", metadata)),
    "PolicyInvalid",
    `TrafficPolicy ${keyOf(metadata)} cannot be used as it is. See its status.`,
  );
}

const WORST_FIRST: readonly PolicyFault[] = ["Invalid", "Pending", "Incomplete"];

function worstFault(settings: readonly Setting[], locked?: readonly string[]): PolicyFault | undefined {
  const faults = settings.map((setting) => faultOf(setting, locked));
  return WORST_FIRST.find((fault) => faults.includes(fault));
}

/**
 * Classifies a broken setting: "Pending" waits for OIDC discovery, "Invalid" fails closed,
 * and "Incomplete" is left out.
 */
function faultOf({ field, value }: Setting, locked?: readonly string[]): PolicyFault | undefined {
  if (!(value instanceof Problem)) return undefined;
  if (value.reason === "Pending") return "Pending";
  return isAccessRule(field) || failsHttpClosed(field, locked) ? "Invalid" : "Incomplete";
}
