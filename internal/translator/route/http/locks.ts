// Finds the fields and filters of an HTTPRoute or a GRPCRoute that a TrafficPolicy's lock overrides, for the route's
// status. timing.ts, apply-policy.ts and cors.ts do the overriding, and host/http/https-redirect.ts keeps
// plain HTTP away.
import { isDeepStrictEqual } from "node:util";
import type { HTTPRouteFilter, HTTPRouteRule } from "../../../../api/gateway/types.ts";
import { ACME_PREFIX, type HttpRule } from "../../../ir/http.ts";
import { Field } from "../../../object/field.ts";
import { Problem } from "../../../object/problem.ts";
import { wholeObject } from "../../../object/ref.ts";
import { locksCorsHeaders, withoutLockedChanges } from "../../policy/traffic/locked-headers.ts";
import { atMost, type Lock, LOCKED, overriddenByLock } from "../../policy/traffic/locks.ts";
import { timeoutMs } from "../../values/duration.ts";
import type { RuleLocation } from "../rules.ts";

type RuleSpec = Omit<HTTPRouteRule, "matches">;

/** Returns a problem for each thing that a lock overrides in a rule, which has become `translated`. */
export function overriddenByLocks(rule: RuleSpec, translated: readonly HttpRule[], location: RuleLocation): Problem[] {
  const { field, policy } = location;
  if (!policy?.locks) return [];
  const owners = [
    { filters: rule.filters, at: field },
    ...(rule.backendRefs ?? []).map(({ filters }, index) => ({ filters, at: field.child("backendRefs", index) })),
  ];
  const ofFields = policy.locks.flatMap((lock) => {
    const ofFilters = owners.flatMap(({ filters = [], at }) =>
      filters.flatMap((filter, index) => (filterBreaks(lock, filter) ? at.child("filters", index) : [])),
    );
    const ofTimeouts = timeoutsBreak(lock, rule) ? [field.child("timeouts")] : [];
    return [...ofFilters, ...ofTimeouts].map((at) => overriddenByLock(at, lock));
  });
  return [...ofFields, ...lacksHttps(translated, location)];
}

function filterBreaks(lock: Lock, { responseHeaderModifier, cors }: HTTPRouteFilter): boolean {
  if (cors) return locksCorsHeaders(lock);
  const changes = { set: [], add: [], remove: [], ...responseHeaderModifier };
  return !isDeepStrictEqual(changes, withoutLockedChanges(changes, lock));
}

/** A rule's timeouts also say how long its backend may be silent, so a bound on `idle` cuts them short too. */
function timeoutsBreak(lock: Lock, { timeouts }: RuleSpec): boolean {
  if (lock.setting !== "timeouts") return false;
  const bounds = [lock.value.request, lock.value.idle];
  return [timeouts?.request, timeouts?.backendRequest]
    .flatMap((duration) => timeoutMs(duration) ?? [])
    .some((ms) => bounds.some((bound) => atMost(ms, bound) !== ms));
}

/**
 * Whether a lock keeps plain HTTP from the rule even where there is no HTTPS to redirect to. A rule that itself
 * redirects to HTTPS needs no such help, unless a check of its own would get the request first.
 */
export function requiresHttps({ locks, httpsRedirect, action, auth, checks }: HttpRule): boolean {
  const redirectsAtOnce = action.type === "redirect" && action.scheme === "https" && !auth && !checks;
  return !!locks?.httpsRedirect && !!httpsRedirect && !redirectsAtOnce;
}

/**
 * Returns a warning if a route is attached to no HTTPS listener, and a lock keeps plain HTTP from its rules. A route
 * for ACME challenges is meant for plain HTTP, and gets those.
 */
function lacksHttps(rules: readonly HttpRule[], { origin, listeners }: RuleLocation): Problem[] {
  if (listeners.some(({ protocol }) => protocol === "HTTPS")) return [];
  const isChallenge = ({ match, httpsRedirect }: HttpRule): boolean =>
    !httpsRedirect?.includesAcme && `${match.path.value}/`.startsWith(ACME_PREFIX);
  const policy = rules.find((rule) => requiresHttps(rule) && !isChallenge(rule))?.locks?.httpsRedirect;
  if (!policy) return [];
  const message = `It is attached to no HTTPS listener, and gets no plain HTTP requests, since TrafficPolicy ${policy} locks httpsRedirect. Serve its hostnames on an HTTPS listener.`;
  return [new Problem(Field.of(wholeObject(origin), "spec", "parentRefs"), LOCKED, message, "warning")];
}
