// A rule as one host has it, for the steps that compare a host's rules by their access control.
import { restricts } from "../../ir/checkpoint.ts";
import { checksOf, type HttpRule, objectOf, type ValueMatch, type VirtualHost } from "../../ir/http.ts";
import type { ObjectMeta } from "../../table/resources.ts";
import type { HostRoute } from "../hosts.ts";
import { type MatchIndex, type Selection, union } from "./match-index.ts";
import { Reused } from "./reused.ts";

export interface HostRule extends Demands {
  readonly rule: HttpRule;
  /** The redirect to HTTPS that goes just before it, so that it asks for no credentials in the clear. */
  readonly httpsRedirect?: HttpRule;
  readonly route: ObjectMeta;
  /** The route's own hostname that covers this host. */
  readonly hostname: string;
  readonly isFallback: boolean;
  /** The route's namespace, and those of the rule's backends. */
  readonly namespaces: readonly string[];
  /** Whose allowance pays for what is added for it: the route's namespace, or for a copy the one that made it necessary. */
  readonly payer: string;
}

interface Demands {
  readonly requirements: readonly Requirement[];
  /** Equal for two rules with the same requirements. */
  readonly demands: string;
  /** The same for those of them that restrict. Empty if none does. */
  readonly restrictions: string;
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

/** Whether the rules of routes differ in what they demand. If they do not, there is nothing to compare. */
export function differInDemands(rules: readonly HttpRule[], host: Host): boolean {
  if (!rules.some(hasOwnRequirements)) return false;
  const ofRoutes = rules.filter(({ origin, match }) => !match.insecure && origin.kind.endsWith("Route"));
  const first = ofRoutes[0] && demandsOf(ofRoutes[0], host).demands;
  return ofRoutes.some((rule) => demandsOf(rule, host).demands !== first);
}

const DEMANDS = new WeakMap<HttpRule, Demands & Host>();

export function demandsOf(rule: HttpRule, { gatewayWide }: Host): Demands {
  const known = DEMANDS.get(rule);
  if (known && known.gatewayWide === gatewayWide) return known;
  const requirements = requirementsOf(rule, { gatewayWide });
  const demands = joined(requirements.map(({ id }) => id));
  const restrictions = joined(requirements.filter((each) => each.restricts).map(({ id }) => id));
  const found = { requirements, demands, restrictions, gatewayWide };
  DEMANDS.set(rule, found);
  return found;
}

function joined(ids: readonly string[]): string {
  return ids.toSorted().join("\n");
}

/** A rule with more requirements than this is not compared by their subsets, which would be too many. */
const MOST_FOR_SUBSETS = 4;

/**
 * Gives a function from a rule's requirements to items that demand nothing beyond them. `demandsIn` gives an item's
 * `demands` or `restrictions`.
 */
export function noStricterIn<T>(index: MatchIndex<T>, demandsIn: (item: T) => string): (rule: Demands) => Selection {
  const byDemands = index.groupedBy(demandsIn);
  return ({ requirements, demands, restrictions }) => {
    let subsets = [demands, restrictions];
    if (requirements.length > 1 && requirements.length <= MOST_FOR_SUBSETS) {
      subsets = [""];
      for (const id of demands.split("\n")) subsets = subsets.flatMap((each) => [each, each ? `${each}\n${id}` : id]);
    }
    return subsets.reduce((all, each) => union(all, byDemands(each)), byDemands(""));
  };
}

function requirementsOf(rule: HttpRule, host: Host): Requirement[] {
  const { auth, closedUnder } = rule;
  if (closedUnder) return closedUnder.map((policy) => ({ id: `refused ${policy}`, policy, restricts: true }));
  // A refused rule's list is empty, and no other rule can stand in for its filters.
  const filters = auth?.length === 0 ? ["refused"] : (auth ?? []).map((each) => JSON.stringify(each));
  return [
    ...checksOf(rule, host).map((check) => ({ id: check.name, policy: check.policy, restricts: restricts(check) })),
    ...[...filters, ...(isFixedRefusal(rule) ? ["fixed"] : [])].map((id) => ({ id, restricts: true })),
  ];
}

/** What `stricter` demands and `other` does not. */
export function lacking(other: Demands, stricter: Demands): Requirement[] {
  return stricter.requirements.filter(({ id }) => !other.requirements.some((each) => each.id === id));
}

/**
 * A rule is guarded against later ones only if they have a hostname or a namespace in common. Otherwise a tenant's route
 * for every host could take paths away from the other tenants.
 */
export function comparisonGroups({ hostname, namespaces }: HostRule): string[] {
  return [`hostname ${hostname}`, ...namespaces];
}

const NAMESPACES = new Reused<readonly string[]>();

/** `routes` are by title, as in "HTTPRoute default/web". Leaves out the rules that are no route's. */
export function hostRulesOf(
  rules: readonly HttpRule[],
  routes: ReadonlyMap<string, HostRoute>,
  host: Host,
): HostRule[] {
  const found: HostRule[] = [];
  rules.forEach((rule, index) => {
    const own = routes.get(objectOf(rule.origin));
    if (!own || rule.match.insecure) return;
    const { route, hostname, isFallback, backends } = own;
    const previous = rules[index - 1];
    const { requirements, demands, restrictions } = demandsOf(rule, host);
    found.push({
      rule,
      httpsRedirect: previous?.match.insecure ? previous : undefined,
      route,
      hostname,
      isFallback,
      namespaces: NAMESPACES.get(rule.action, route, [backends], () => [
        route.namespace,
        ...backendNamespaces(rule, own),
      ]),
      payer: route.namespace,
      requirements,
      demands,
      restrictions,
    });
  });
  return found;
}

export function inPlace(rules: readonly HostRule[]): PlacedRule[] {
  return rules.map((each, position) => ({ position, ...each }));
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
