// A rule as one host has it, for the steps that compare a host's rules by their access control.
import { restricts } from "../../ir/checkpoint.ts";
import { checksOf, type HttpRule, objectOf, type ValueMatch, type VirtualHost } from "../../ir/http.ts";
import type { ObjectMeta } from "../../table/resources.ts";
import type { HostRoute } from "../hosts.ts";

export interface HostRule {
  readonly rule: HttpRule;
  /** The redirect to HTTPS that goes just before it, so that it asks for no credentials in the clear. */
  readonly httpsRedirect?: HttpRule;
  readonly route: ObjectMeta;
  /** The route's own hostname that covers this host. */
  readonly hostname: string;
  readonly isFallback: boolean;
  /** The route's namespace, and those of the rule's backends. */
  readonly namespaces: readonly string[];
  readonly requirements: readonly Requirement[];
}

export interface PlacedRule extends HostRule {
  /** In the host's list. */
  readonly position: number;
}

/** Something that a rule demands of a request. */
export interface Requirement {
  /** Equal for two rules that demand the same. */
  readonly id: string;
  /** Left out for an ExternalAuth filter or a fixed refusal. */
  readonly policy?: string;
  /** False for rate limits, which keep nobody out altogether. */
  readonly restricts: boolean;
}

type Host = Pick<VirtualHost, "gatewayWide">;

/** Whether the rule demands anything other than what its whole Gateway does. If none does, there is nothing to compare. */
export function hasOwnRequirements(rule: HttpRule): boolean {
  return !rule.match.insecure && (!!rule.auth || !!rule.checks || isFixedRefusal(rule));
}

export function isFixedRefusal({ action }: HttpRule): boolean {
  return action.type === "respond" && action.why === "fixed" && action.status >= 400;
}

export function requirementsOf(rule: HttpRule, host: Host): Requirement[] {
  const { auth } = rule;
  // A refused rule's list is empty, and no other rule can stand in for its filters.
  const filters = auth?.length === 0 ? ["refused"] : (auth ?? []).map((each) => JSON.stringify(each));
  return [
    ...checksOf(rule, host).map((check) => ({ id: check.name, policy: check.policy, restricts: restricts(check) })),
    ...[...filters, ...(isFixedRefusal(rule) ? ["fixed"] : [])].map((id) => ({ id, restricts: true })),
  ];
}

/** What `stricter` demands and `other` does not. */
export function lacking(other: HostRule, stricter: HostRule): Requirement[] {
  return stricter.requirements.filter(({ id }) => !other.requirements.some((each) => each.id === id));
}

/**
 * A rule is guarded against later ones only if they have a hostname or a namespace in common. Otherwise a tenant's route
 * for every host could take paths away from the other tenants.
 */
export function comparisonGroups({ hostname, namespaces }: HostRule): string[] {
  return [`hostname ${hostname}`, ...namespaces];
}

/** `routes` are by title, as in "HTTPRoute default/web". Leaves out the rules that are no route's. */
export function hostRulesOf(
  rules: readonly HttpRule[],
  routes: ReadonlyMap<string, HostRoute>,
  host: Host,
): HostRule[] {
  return rules.flatMap((rule, index) => {
    const own = routes.get(objectOf(rule.origin));
    if (!own || rule.match.insecure) return [];
    const previous = rules[index - 1];
    return {
      rule,
      httpsRedirect: previous?.match.insecure ? previous : undefined,
      route: own.route,
      hostname: own.hostname,
      isFallback: own.isFallback,
      namespaces: [own.route.namespace, ...backendNamespaces(rule, own)],
      requirements: requirementsOf(rule, host),
    };
  });
}

function backendNamespaces({ action }: HttpRule, { backends }: HostRoute): string[] {
  const names = action.type === "forward" ? action.shares.map(({ backend }) => backend) : [];
  return backends
    .filter(({ name }) => names.includes(name))
    .flatMap(({ target }) => (target.type === "pool" ? target.members.flatMap((each) => each.target ?? []) : target))
    .flatMap((target) => ("object" in target ? (/ ([^/]+)\//.exec(target.object)?.[1] ?? []) : []));
}

export function rulesOf({ rule, httpsRedirect }: Pick<HostRule, "rule" | "httpsRedirect">): HttpRule[] {
  return httpsRedirect ? [httpsRedirect, rule] : [rule];
}

/** The same rule for fewer requests. */
export function narrowed(rule: HttpRule, conditions: readonly ValueMatch[]): HttpRule {
  return { ...rule, match: { ...rule.match, also: [...(rule.match.also ?? []), ...conditions] } };
}
