// Translates a Gateway API route of any kind into a `Route`. It attaches the route to its parents' listeners, works out
// which TrafficPolicies apply to each rule, and writes the route's status. The `RouteKind` translates the rules themselves.
//
// A rule's IR includes the policies that it inherits from its listener. So a route is translated once for each distinct
// set of policies among its listeners, and each result is a "variant". To "refuse" a rule is to report it in status,
// and to answer its requests with an error.
import { uniq, uniqBy } from "es-toolkit";
import type { Collection } from "../../collection/collection.ts";
import { derive, type Read } from "../../collection/derive.ts";
import type { Index } from "../../collection/index.ts";
import { interned } from "../../collection/interned.ts";
import { ruleNames } from "../../ir/http.ts";
import { keyIn } from "../../ir/keys.ts";
import { Field } from "../../object/field.ts";
import { Problem } from "../../object/problem.ts";
import { type ObjectRef, refTo, titleOf } from "../../object/ref.ts";
import { type Resource } from "../../table/resources.ts";
import type { BackendInputs } from "../backend/backends.ts";
import { tooManyVariants } from "../budget/variants.ts";
import type { Parent, ParentListener } from "../gateway/listeners.ts";
import { isWildcard } from "../host/hostnames.ts";
import type { Ownership } from "../ownership/ownership.ts";
import { keepOwned, ownershipWarnings } from "../ownership/routes.ts";
import {
  type EffectivePolicy,
  effectivePolicyOfRoute,
  type TargetPolicies,
  withNarrowerPolicy,
} from "../policy/traffic/effective-policy.ts";
import { type MissingRule, parentStatus, type RouteParentStatus, withWarnings } from "../status/route-status.ts";
import { attachToParents, type Attachment, listenersOf, type AttachmentSpec } from "./attachment.ts";
import { asksAllForCertificates, asksForCertificates } from "./client-certificates.ts";
import type { DefaultGateway } from "./default-gateways.ts";
import type { Route, Served } from "./routes.ts";
import { isValid, type RouteKind, type TranslatedRule, translateRule } from "./rules.ts";

/** The fields that the specs of all the Gateway API's route kinds share. */
export interface RouteSpec<SpecRule> extends AttachmentSpec {
  readonly rules?: readonly (SpecRule & { readonly name?: string })[];
}

/**
 * What the translation of a route may read. It reads no certificates, and endpoints only under a policy's `fallback`.
 * So changes to those translate no other route again.
 */
export interface RouteInputs extends BackendInputs {
  /** The Gateways and ListenerSets, by a key such as "Gateway default/web". */
  readonly parents: Collection<Parent>;
  readonly defaultGateways: Index<DefaultGateway>;
  readonly ownership: Ownership;
  /** The TrafficPolicies that target each object or its rules, by a key such as "HTTPRoute default/shop". */
  readonly targetPolicies: Collection<TargetPolicies>;
  /** The namespaces in which some TrafficPolicy targets a route. */
  readonly namespacesWithRoutePolicies: Collection<string>;
}

/** All the rules of a route, translated for the listeners that have one set of policies. */
interface Variant<Rule> {
  readonly listenerPolicy: EffectivePolicy | undefined;
  readonly rules: readonly TranslatedRule<Rule>[];
}

/**
 * Translates every object of one kind, and leaves out those that have no parent of ours. `derive` caches each result
 * until the route, or anything that it got through `read`, changes. If a translation throws, `derive` falls back on its
 * second function, which refuses every rule, so that the route's requests get an error and reach no other route.
 */
export function routeCollection<SpecRule, Rule>(
  inputs: RouteInputs,
  objects: Collection<Resource<RouteSpec<SpecRule>>>,
  kind: RouteKind<SpecRule, Rule>,
): Collection<Route<Rule>> {
  const kindAfterFailure = refusingEveryRule(kind, internalError);
  return derive(
    `translated${kind.name}s`,
    objects,
    (route, read) => translateRoute(inputs, read, kind, route),
    (route, read) => translateRoute(inputs, read, kindAfterFailure, route),
  );
}

function internalError(field: Field): Problem {
  return new Problem(field, "InternalError", `Postern failed on ${field}. Its log has the cause; please report it.`);
}

/** Returns a copy of `kind` that refuses each rule with the problem that `problemAt` gives. */
function refusingEveryRule<SpecRule, Rule>(
  kind: RouteKind<SpecRule, Rule>,
  problemAt: (field: Field) => Problem,
): RouteKind<SpecRule, Rule> {
  return {
    ...kind,
    translateRule(_, context) {
      context.refuse(problemAt(context.field));
      return [];
    },
  };
}

function translateRoute<SpecRule, Rule>(
  inputs: RouteInputs,
  read: Read,
  kind: RouteKind<SpecRule, Rule>,
  { metadata, spec }: Resource<RouteSpec<SpecRule>>,
): Route<Rule> | undefined {
  const route = refTo(kind.name, metadata);
  const asWritten = attachToParents(inputs, read, route, spec);
  if (asWritten.attachments.length === 0) return undefined;

  const ownPolicies = read.get(inputs.targetPolicies, titleOf(route));
  const missingRules = findMissingRules(ownPolicies, spec);
  const unattached = { route, listeners: [], spec, ownPolicies, missingRules, isGenerated: !!metadata.source };
  const { hostnames, attachments, notOwned } = keepOwned(inputs.ownership, read, asWritten, {
    route,
    metadata,
    isEmpty: spec.rules?.length === 0 && !!metadata.source,
    asksForCertificates: asksForCertificates(ownPolicies),
    ownRules: () =>
      translateVariants(inputs, read, kind, unattached, [undefined]).flatMap((each) => mergeRules(each).rules),
  });
  const listeners = uniq(attachments.flatMap(listenersOf));
  // Listeners that have the same policies share one translation, and most have none. A route that is attached to no
  // listener is still translated once, for its status.
  const listenerPolicies = listeners.length > 0 ? uniq(listeners.map(({ policy }) => policy)) : [undefined];
  const refusal =
    tooManyVariants(route, spec, listenerPolicies.length) ??
    asksAllForCertificates(route, hostnames, listeners, ownPolicies);
  const toTranslate = { ...unattached, listeners };
  let variants: Variant<Rule>[];
  if (refusal) {
    // Such a route is translated only once, with every rule refused.
    const refusingKind = refusingEveryRule(kind, () => refusal);
    variants = translateVariants(inputs, read, refusingKind, toTranslate, [undefined]);
  } else {
    variants = translateVariants(inputs, read, kind, toTranslate, listenerPolicies);
  }
  const allRules = variants.flatMap(({ rules }) => rules);

  /** Returns the status for one parent, which reports only on the variants that this parent's listeners serve. */
  function statusFor({ ref, listenersOrProblem }: Attachment): RouteParentStatus {
    if (listenersOrProblem instanceof Problem)
      return parentStatus(metadata, ref, allRules, missingRules, listenersOrProblem);
    if (variants.length === 1) return parentStatus(metadata, ref, allRules, missingRules);
    const rules = variants
      .filter(({ listenerPolicy }) => listenersOrProblem.some(({ policy }) => policy === listenerPolicy))
      .flatMap((variant) => variant.rules);
    return parentStatus(metadata, ref, rules, missingRules);
  }

  const served = variants.map(mergeRules);
  // The policies whose attempt to turn the HTTPS redirect off has no effect on this route.
  const keptRedirects = uniq(allRules.flatMap(({ policy }) => policy?.keptRedirects ?? []));
  const overridden = uniqBy(
    allRules.flatMap(({ policy }) => policy?.overridden ?? []),
    ({ object, message }) => keyIn(titleOf(object), message),
  );
  const trustedHeaders = allRules.flatMap((rule) => rule.trustedHeaders);
  // A wildcard route can affect which requests the policies on its namespace's other routes protect (see `Route`).
  const isBesideRoutePolicies =
    hostnames.some(isWildcard) && read.get(inputs.namespacesWithRoutePolicies, metadata.namespace);
  // All the listeners of one parent belong to the same Gateway.
  const gateways = attachments.map((attachment) => listenersOf(attachment)[0]?.gateway);
  const status = { parents: attachments.map(statusFor) };
  return {
    kind: kind.name,
    metadata,
    hostnames,
    listeners,
    // Most routes have one variant, so the first is stored inline, and `variants` is set only if there are more.
    ...(served[0] as Served<Rule>),
    besideRoutePolicies: isBesideRoutePolicies ? true : undefined,
    variants: served.length > 1 ? servedByListener(listeners, listenerPolicies, served) : undefined,
    valid: isValid(allRules),
    keptRedirects: keptRedirects.length > 0 ? keptRedirects : undefined,
    ...(overridden.length > 0 && { overridden }),
    trustedHeaders: trustedHeaders.length > 0 ? trustedHeaders : undefined,
    gateways,
    status: interned(withWarnings({ metadata, status, gateways }, ownershipWarnings(route, metadata, notOwned))),
  };
}

/** Finds the policies whose `sectionName` names a rule that the route does not have. */
function findMissingRules(ownPolicies: TargetPolicies | undefined, spec: RouteSpec<unknown>): MissingRule[] {
  return [...(ownPolicies ?? [])]
    .filter(([section]) => section !== "" && !spec.rules?.some((rule) => rule.name === section))
    .map(([name, attached]) => ({ name, attached }));
}

interface RouteToTranslate<SpecRule> {
  readonly route: ObjectRef;
  /** All the listeners that it is attached to. */
  readonly listeners: readonly ParentListener[];
  readonly spec: RouteSpec<SpecRule>;
  /** The policies that target the route or its rules. */
  readonly ownPolicies: TargetPolicies | undefined;
  readonly missingRules: readonly MissingRule[];
  readonly isGenerated: boolean;
}

/** Translates all the rules once for each entry of `listenerPolicies`. */
function translateVariants<SpecRule, Rule>(
  inputs: RouteInputs,
  read: Read,
  kind: RouteKind<SpecRule, Rule>,
  { route, listeners, spec, ownPolicies, missingRules, isGenerated }: RouteToTranslate<SpecRule>,
  listenerPolicies: readonly (EffectivePolicy | undefined)[],
): Variant<Rule>[] {
  const sectionNames = ruleNames(spec.rules);
  // If a policy names a rule that is missing, that rule may have been renamed to any of the others. So the policy's
  // access rules (its `protections`) apply to them all. They are added last, so that no rule's own policy can opt out.
  const protections = missingRules.flatMap(({ attached }) => attached.protections ?? []);

  return listenerPolicies.map((listenerPolicy) => {
    const routePolicy = effectivePolicyOfRoute(listenerPolicy, listenerPolicies, ownPolicies);
    const rules = (spec.rules ?? []).map((rule, index) => {
      const rulePolicy = rule.name ? withNarrowerPolicy(routePolicy, ownPolicies?.get(rule.name)) : routePolicy;
      const field = Field.of(route, "spec", "rules", index);
      return translateRule(inputs, read, kind, rule, {
        listeners,
        origin: {
          kind: route.kind,
          namespace: route.namespace,
          name: route.name,
          section: sectionNames[index] as string,
        },
        index,
        isGenerated,
        field: kind.describeRule ? field.printedAs(kind.describeRule(rule)) : field,
        policy: protections.reduce(withNarrowerPolicy, rulePolicy),
      });
    });
    return { listenerPolicy, rules };
  });
}

function mergeRules<Rule>(variant: Variant<Rule>): Served<Rule> {
  return {
    // `slice` drops the room for 16 more items that `flatMap` leaves.
    rules: variant.rules.flatMap(({ rules }) => rules).slice(),
    backends: uniq(variant.rules.flatMap(({ backends }) => backends)),
  };
}

/** Maps each listener to its variant. `served` has an entry for each of `listenerPolicies`, in the same order. */
function servedByListener<Rule>(
  listeners: readonly ParentListener[],
  listenerPolicies: readonly (EffectivePolicy | undefined)[],
  served: readonly Served<Rule>[],
): Map<string, Served<Rule>> {
  return new Map(
    listeners.map(({ gateway, id, policy }) => [
      keyIn(gateway, id),
      served[listenerPolicies.indexOf(policy)] as Served<Rule>,
    ]),
  );
}
