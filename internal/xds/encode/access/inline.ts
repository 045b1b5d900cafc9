// What the encoder of routes knows about the access rules that run *inline*, as HTTP filters that a route holds.
// placement.ts decides which rules those are, and route-filters.ts encodes them. The functions here are the facts about a
// virtual host on which the two must agree.
import { takeWhile } from "es-toolkit";
import { beginsWith } from "../../../collection/equal.ts";
import type { AccessListener, Check } from "../../../ir/access.ts";
import type { HttpRule, VirtualHost } from "../../../ir/http.ts";
import type { GatewayWide } from "../../../ir/shaping.ts";
import { changesPath } from "../../../ir/slashes.ts";
import { GATEWAY_LIMITS, type LimitGroup, ROUTE_LIMITS } from "./chain-limits.ts";

/** The rules of one policy that are inline. */
export interface InlinePolicy extends AccessListener {
  /** The paths that the policy's other rules answer themselves, such as the callback of an OIDC login. */
  readonly ownPaths: readonly string[];
  /** The name of the access listener that checks the policy's IP list before these rules, if the list is not among them. */
  readonly ipList?: string;
  /** The access listener that runs the policy's other rules after these, if it has any. */
  readonly rest?: Pick<Check, "name" | "kinds" | "identityHeaders">;
}

/** Inline rules by the name of their `Check`. A check that has no entry calls the access listener of its name. */
export type InlinePolicies = Readonly<Record<string, InlinePolicy>>;

/** What the policies on a whole Gateway set, with their inline rules. */
export interface PlacedGatewayWide extends GatewayWide {
  readonly inline?: InlinePolicies;
}

/** A virtual host, with the inline rules that its routes hold (`checksInRoute`). */
export interface PlacedHost extends VirtualHost {
  readonly inline?: InlinePolicies;
}

/**
 * Whether a filter on the host can have a request matched again, after a listener's ExternalAuth filter or a change of its
 * slashes. Envoy takes a route's filters from the first match, so no access rule can be inline on such a host.
 */
export function matchesAgain({ auth, rules }: Pick<VirtualHost, "auth" | "rules">): boolean {
  return !!auth?.length || rules.some(({ slashes }) => slashes && changesPath(slashes));
}

/** Whether a rule's checks begin with exactly those of the policies on the whole Gateway, so that its route inherits them. */
export function inheritsGateway(checks: readonly Check[], ofGateway: readonly Check[]): boolean {
  return beginsWith(checks, ofGateway);
}

/** Returns the checks whose filters a rule's own route holds or replaces. */
export function checksInRoute(
  { checks }: HttpRule,
  { gatewayWide }: Pick<VirtualHost, "gatewayWide">,
): readonly Check[] {
  if (!checks) return [];
  const ofGateway = gatewayWide?.checks ?? [];
  return inheritsGateway(checks, ofGateway) ? checks.slice(ofGateway.length) : [...ofGateway, ...checks];
}

/**
 * Returns the group of filters that can count each check's rate limits, by the check's name. A request meets
 * `GATEWAY_LIMITS` and then `ROUTE_LIMITS`, and each counts for the first policy that needs it.
 */
export function limitGroupsOf(checks: readonly Check[], ofGateway: readonly Check[] = []): Map<string, LimitGroup> {
  const isOfGateway = ({ name }: Check): boolean => ofGateway.some((check) => check.name === name);
  const hasLimits = ({ kinds }: Check): boolean => kinds.includes("rateLimits");
  const wide = takeWhile(checks, isOfGateway).find(hasLimits);
  const narrow = checks.find((check) => hasLimits(check) && !isOfGateway(check));
  const groups = new Map<string, LimitGroup>();
  if (wide) groups.set(wide.name, GATEWAY_LIMITS);
  if (narrow) groups.set(narrow.name, ROUTE_LIMITS);
  return groups;
}
