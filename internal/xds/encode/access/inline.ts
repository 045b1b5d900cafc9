// What the encoder of routes knows about the access rules that run *inline*, as HTTP filters that a route holds.
// placement.ts decides which rules those are, and route-filters.ts encodes them. The functions here are the facts about a
// virtual host on which the two must agree.
import { isDeepStrictEqual } from "node:util";
import type { AccessListener, Check } from "../../../ir/access.ts";
import type { VirtualHost } from "../../../ir/http.ts";
import type { GatewayWide } from "../../../ir/shaping.ts";
import { changesPath } from "../../../ir/slashes.ts";
import type { FilterGroup } from "../http/filter-group.ts";
import { GATEWAY_LIMITS, ROUTE_LIMITS } from "./chain-limits.ts";

/** The rules of one policy that are inline. */
export interface InlinePolicy extends AccessListener {
  /** The paths that the policy's other rules answer themselves, such as the callback of an OIDC login. */
  readonly ownPaths: readonly string[];
  /** The access listener that runs the policy's other rules after these, if it has any. */
  readonly rest?: Pick<Check, "name" | "kinds" | "identityHeaders">;
}

/** Inline rules by the name of their `Check`. A check that has no entry calls the access listener of its name. */
export type InlinePolicies = Readonly<Record<string, InlinePolicy>>;

/** What the policies on a whole Gateway set, with their inline rules. */
export interface PlacedGatewayWide extends GatewayWide {
  readonly inline?: InlinePolicies;
}

/** A virtual host, with the inline rules of every policy on it. */
export interface PlacedHost extends VirtualHost {
  readonly inline?: InlinePolicies;
  readonly gatewayWide?: PlacedGatewayWide;
}

/**
 * Whether a filter on the host can have a request matched again, after a listener's ExternalAuth filter or a change of its
 * slashes. Envoy takes a route's filters from the first match, so no access rule can be inline on such a host.
 */
export function matchesAgain({ auth, rules }: Pick<VirtualHost, "auth" | "rules">): boolean {
  return !!auth?.length || rules.some(({ slashes }) => slashes && changesPath(slashes));
}

/** Returns the checks after the Gateway's, or undefined if the list does not begin with exactly those. */
export function checksBeyondGateway(checks: readonly Check[], ofGateway: readonly Check[] = []): Check[] | undefined {
  return isDeepStrictEqual(checks.slice(0, ofGateway.length), ofGateway) ? checks.slice(ofGateway.length) : undefined;
}

/**
 * Returns the group of filters that can count each check's rate limits, by the check's name. A request meets
 * `GATEWAY_LIMITS` and then `ROUTE_LIMITS`, and each counts for the first policy that needs it.
 */
export function limitGroupsOf(checks: readonly Check[], ofGateway: readonly Check[] = []): Map<string, FilterGroup> {
  const groups = new Map<string, FilterGroup>();
  const [first, ...others] = checks.filter(({ kinds }) => kinds.includes("rateLimits"));
  const isOfGateway = ({ name }: Check): boolean => ofGateway.some((check) => check.name === name);
  if (first && isOfGateway(first)) groups.set(first.name, GATEWAY_LIMITS);
  const narrower = [first, ...others].find((check) => check && !isOfGateway(check));
  if (narrower) groups.set(narrower.name, ROUTE_LIMITS);
  return groups;
}
