// Translates what a rule of an HTTPRoute or a GRPCRoute does with the requests that it matches: its filters, backends,
// timeouts and session. The result is one or more branches, and rules.ts pairs each with each of the rule's matches.
//
// A branch becomes one Envoy route for each match. There are several only where a rule's backends need different route
// settings, and each then takes its backend's share of the requests.
import { isDeepStrictEqual } from "node:util";
import { sumBy } from "es-toolkit";
import type { HTTPRouteRule } from "../../../../api/gateway/types.ts";
import type { Backend } from "../../../ir/backend.ts";
import { type Forward, type HttpRule, MILLION, nameOf, type Session } from "../../../ir/http.ts";
import { Problem, unsupported } from "../../../object/problem.ts";
import { withRetriesLeftToRules } from "../../backend/backends.ts";
import { forwardFields } from "../../policy/traffic/settings/apply.ts";
import type { RuleContext } from "../rules.ts";
import type { FilterEffects } from "./filter.ts";
import { translateFilters } from "./filters.ts";
import { combineHeaderChanges } from "./header-changes.ts";
import { poolOf } from "./pool.ts";
import { affinitySession, translateSession } from "./session.ts";
import { permittedIdleMs, translateTiming } from "./timing.ts";
import { upgradeBackends } from "./upgrades.ts";

type RuleSpec = Omit<HTTPRouteRule, "matches">;

/**
 * What happens to a share of a rule's requests. Envoy draws one random number below a million for each request, and the
 * first branch whose `upTo` is above that number takes it. The last branch has no `upTo`.
 */
export type Branch = Omit<HttpRule, "origin" | "match"> & { readonly upTo?: number };

/** One of a rule's backendRefs, translated. */
interface Destination {
  /** Undefined if the reference is invalid. Its share of the requests then fails. */
  readonly backend?: Backend;
  readonly weight: number;
  /** Set if the backendRef has filters of its own: the combined effects of the rule's filters and then its own. */
  readonly filters?: FilterEffects;
}

/** What all the branches of a rule have in common. */
interface BranchInputs {
  readonly rule: RuleSpec;
  readonly context: RuleContext;
  /** The status of a branch that has no valid backend. */
  readonly errorStatus: 500 | 503;
  /** The session persistence that holds across all the rule's backends. */
  readonly session?: Session;
  /** The session from a TrafficPolicy's `cookieAffinity`, for backends that have no other. */
  readonly affinity?: Session;
}

/**
 * Returns one branch for all the rule's backends, unless some have filters or sessions of their own. An Envoy route has
 * one set of those, so each backend then gets a branch with its share of the requests.
 */
export function branchesOf(rule: RuleSpec, context: RuleContext, errorStatus: 500 | 503): Branch[] {
  const ownFilters = translateFilters(rule.filters, context.field, context);
  const { destinations: listedDestinations, ruleFilters } = withFallback(rule, ownFilters, context);
  const affinityCookie = context.policy?.settings.loadBalancing?.affinity;
  const affinity = affinityCookie && affinitySession(affinityCookie, nameOf(context.origin));
  const session = sessionOfRule(rule, context) ?? sessionOfAllBackends(listedDestinations, affinity);
  const destinations = session ? pooled(listedDestinations, rule, context) : listedDestinations;

  const inputs = { rule, context, errorStatus, session, affinity };
  const needsBranchPerBackend = destinations.some(({ filters, backend }) => filters ?? backend?.session);
  return needsBranchPerBackend
    ? branchForEach(destinations, ruleFilters, inputs)
    : [branchTo(destinations, ruleFilters, inputs)];
}

/**
 * A rule with retries of its own or of a policy uses a copy of each backend, whose cluster has no default retry policy.
 */
function retryVariant(rule: RuleSpec, { policy }: RuleContext): typeof withRetriesLeftToRules | undefined {
  return (rule.retry ?? policy?.settings.retry) && withRetriesLeftToRules;
}

/** Resolves a rule's backendRefs, and gives a policy's `fallback` the share of each that can take no request. */
function withFallback(
  rule: RuleSpec,
  ruleFilters: FilterEffects,
  context: RuleContext,
): { destinations: Destination[]; ruleFilters: FilterEffects } {
  const listed = translateBackendRefs(rule, ruleFilters, context);
  const fallback = context.policy?.settings.fallback;
  const isDown = ({ backend }: Destination): boolean => !backend || !context.hasEndpoints(backend);
  if (!fallback || !listed.some(isDown)) return { destinations: listed, ruleFilters };

  const field = context.field.printedAs(`The fallback of ${context.field}`);
  const backend = context.destination(fallback.ref, field, retryVariant(rule, context));
  if (!backend || !context.hasEndpoints(backend)) return { destinations: listed, ruleFilters };
  if (!listed.every(isDown))
    return { destinations: listed.map((each) => (isDown(each) ? { ...each, backend } : each)), ruleFilters };
  const requestHeaders = combineHeaderChanges(ruleFilters.requestHeaders, fallback.headers);
  return { destinations: [{ backend, weight: 1 }], ruleFilters: { ...ruleFilters, requestHeaders } };
}

/** Resolves a rule's backendRefs and their filters. One of weight 0 is checked like any other, and then left out. */
function translateBackendRefs(rule: RuleSpec, ruleFilters: FilterEffects, context: RuleContext): Destination[] {
  const destinations = (rule.backendRefs ?? []).map((ref, index) => {
    const field = context.field.child("backendRefs", index);
    const filters = ref.filters?.length ? translateFilters(ref.filters, field, context, ruleFilters) : undefined;
    const backend = context.destination(ref, field, retryVariant(rule, context));
    return { backend, weight: ref.weight, filters };
  });
  return destinations.filter(({ weight }) => weight > 0);
}

/**
 * Makes one branch for each destination. With the weights 1 and 3, the first branch takes the random numbers below
 * 250,000, and the second all others.
 */
function branchForEach(
  destinations: readonly Destination[],
  ruleFilters: FilterEffects,
  inputs: BranchInputs,
): Branch[] {
  const totalWeight = sumBy(destinations, ({ weight }) => weight);
  let weightSoFar = 0;
  return destinations.map((destination) => {
    const rangeStart = Math.ceil((weightSoFar / totalWeight) * MILLION);
    weightSoFar += destination.weight;
    const upTo = Math.ceil((weightSoFar / totalWeight) * MILLION);
    const filters = destination.filters ?? ruleFilters;
    // Envoy samples mirrors with the same random number that chose the branch, so the mirror's threshold is scaled into
    // the branch's range.
    const mirrors = filters.mirrors?.map((mirror) => ({
      ...mirror,
      perMillion: rangeStart + Math.round((mirror.perMillion / MILLION) * (upTo - rangeStart)),
    }));
    const branch = branchTo([destination], { ...filters, mirrors }, inputs);
    return { ...branch, upTo: weightSoFar < totalWeight ? upTo : undefined };
  });
}

/** Makes one branch. A redirect filter wins over a policy's fixed response, and that wins over forwarding. */
function branchTo(destinations: readonly Destination[], filters: FilterEffects, inputs: BranchInputs): Branch {
  // `rewrite` and `mirrors` belong in the forwarding action, so they are kept out of the rule's own fields.
  const { redirect, rewrite: _rewrite, mirrors: _mirrors, ...ruleFields } = filters;
  if (redirect) return { action: redirect, ...ruleFields };

  const respond = inputs.context.policy?.settings.respond;
  if (respond) {
    const { headers, ...action } = respond;
    return { action, ...ruleFields, responseHeaders: combineHeaderChanges(headers, ruleFields.responseHeaders) };
  }
  if (!destinations.some(({ backend }) => backend))
    return { action: { type: "respond", status: inputs.errorStatus }, ...ruleFields };

  // A backend with a session of its own has a branch to itself, so only the first destination can have one.
  const session = inputs.session ?? destinations[0]?.backend?.session ?? inputs.affinity;
  return { action: forwardTo(destinations, filters, !!session, inputs), session, ...ruleFields };
}

function forwardTo(
  destinations: readonly Destination[],
  { rewrite, mirrors }: FilterEffects,
  hasSession: boolean,
  { rule, context }: BranchInputs,
): Forward {
  const { path: policyRewrite, ...fromPolicy } = forwardFields(context.policy?.settings ?? {});
  return {
    type: "forward",
    shares: destinations.map(({ backend, weight }) => ({
      backend: backend?.name,
      baseName: backend?.baseName ?? backend?.name,
      weight,
      ...upgradeBackends(backend, hasSession, context),
    })),
    hostname: rewrite?.hostname,
    path: rewrite?.path ?? policyRewrite,
    mirrors,
    ...translateTiming(rule, context.policy),
    ...fromPolicy,
    leastIdleMs: permittedIdleMs(rule, context.policy),
    budgeted: destinations.some(({ backend }) => backend?.retryBudget) || undefined,
  };
}

/** Translates the rule's own `sessionPersistence`. An invalid one refuses the rule. */
function sessionOfRule({ sessionPersistence }: RuleSpec, context: RuleContext): Session | undefined {
  const session = sessionPersistence && translateSession(sessionPersistence, context.field, nameOf(context.origin));
  if (!(session instanceof Problem)) return session;
  context.refuse(session);
  return undefined;
}

/**
 * Returns the session that all the valid backends have, if they agree. A backend's own wins over a policy's `affinity`.
 */
function sessionOfAllBackends(
  destinations: readonly Destination[],
  affinity: Session | undefined,
): Session | undefined {
  const backends = destinations.flatMap(({ backend }) => backend ?? []);
  const [first, ...others] = backends.map(({ session }) => session ?? affinity);
  return others.every((other) => isDeepStrictEqual(other, first)) ? first : undefined;
}

/**
 * Replaces the valid backends with one pool (a single Envoy cluster, see pool.ts), so that a session holds across them.
 * An invalid backend stays out of the pool, so that only its share fails.
 */
function pooled(destinations: readonly Destination[], rule: RuleSpec, context: RuleContext): readonly Destination[] {
  const valid = destinations.flatMap(({ backend, ...rest }) => (backend ? { backend, ...rest } : []));
  if (valid.length < 2) return destinations;
  const pool = valid.some(({ filters }) => filters) ? undefined : poolOf(context.origin, valid);
  if (!pool) {
    const field = context.field.child("sessionPersistence");
    const what = `${field} over backends that are external, unlike in protocol or retry budget, or have TLS or filters`;
    // Only a rule that asks for the session itself is refused. A session from a backend's policy may be another team's
    // doing, and must not break this route.
    if (rule.sessionPersistence) context.refuse(unsupported(field, what, "Use one backend, or remove it."));
    return destinations;
  }
  context.use(pool);
  const invalid = destinations.filter(({ backend }) => !backend);
  return [{ backend: pool, weight: sumBy(valid, ({ weight }) => weight) }, ...invalid];
}
