// Pairs each rule of a virtual host with its route and its access requirements. The steps that compare a host's rules
// (takeovers.ts and ../spellings) work on these `HostRule`s, and turn them back into plain rules at the end. Those
// steps keep a request from getting around a rule's access control by way of another rule. A rule is "stricter" if it
// has an access requirement, such as a login, that the "lenient" rule lacks.
import { Reused } from "../../../collection/reused.ts";
import type { HttpRule, ValueMatch } from "../../../ir/http.ts";
import { titleOf } from "../../../object/ref.ts";
import type { ObjectMeta } from "../../../table/resources.ts";
import type { HostRoute } from "../hosts.ts";
import { type HostDefaults, ruleRequirements, type RuleRequirements } from "./requirements.ts";

/** A route's rule on one host, with what is needed to compare it with the host's other rules. */
export interface HostRule extends RuleRequirements {
  readonly rule: HttpRule;
  /** The redirect to HTTPS that must stay just before the rule, so that it asks for no credentials in the clear. */
  readonly httpsRedirect?: HttpRule;
  readonly route: ObjectMeta;
  /** The route's own hostname that covers this host. */
  readonly hostname: string;
  /** Neither the route nor its listener names a hostname. */
  readonly isFallback: boolean;
  /** The route's namespace, and those of the rule's backends. */
  readonly namespaces: readonly string[];
  /**
   * The namespace whose budget pays for the rules that are added on this rule's account. It is the route's namespace,
   * unless this rule is itself a copy that another namespace made necessary.
   */
  readonly chargedTo: string;
}

/** A rule that knows its index in the host's list, which is also its position in a `MatchIndex` of that list. */
export interface PositionedRule extends HostRule {
  readonly position: number;
}

/** Memoizes a rule's `namespaces` by identity, so that all hosts with the rule share one list. */
const NAMESPACES = new Reused<readonly string[]>();

/**
 * Converts a host's rules, in order. `routes` are by title. A rule that comes from no route is left out, and a redirect
 * to HTTPS becomes part of the rule after it.
 */
export function toHostRules(
  rules: readonly HttpRule[],
  routes: ReadonlyMap<string, HostRoute>,
  host: HostDefaults,
): HostRule[] {
  const hostRules: HostRule[] = [];
  rules.forEach((rule, index) => {
    const hostRoute = routes.get(titleOf(rule.origin));
    // `insecure` marks a redirect to HTTPS: it matches only plain HTTP.
    if (!hostRoute || rule.match.insecure) return;
    const { route, hostname, isFallback, backends } = hostRoute;
    const previous = rules[index - 1];
    const { requirements, requirementsKey, restrictionsKey } = ruleRequirements(rule, host);
    hostRules.push({
      rule,
      httpsRedirect: previous?.match.insecure ? previous : undefined,
      route,
      hostname,
      isFallback,
      namespaces: NAMESPACES.get(rule.action, route, [backends], () => [
        route.namespace,
        ...backendNamespaces(rule, hostRoute),
      ]),
      chargedTo: route.namespace,
      requirements,
      requirementsKey,
      restrictionsKey,
    });
  });
  return hostRules;
}

function backendNamespaces({ action }: HttpRule, { backends }: HostRoute): string[] {
  const names = action.type === "forward" ? action.shares.map(({ backend }) => backend) : [];
  const targets = backends
    .filter(({ name }) => names.includes(name))
    .flatMap(({ target }) =>
      target.type === "pool" ? target.members.flatMap((member) => member.target ?? []) : target,
    );
  return targets.flatMap((target) => ("ref" in target ? target.ref.namespace : []));
}

/** Converts one rule back: its redirect to HTTPS, if it has one, and then the rule itself. */
export function toHttpRules({ rule, httpsRedirect }: Pick<HostRule, "rule" | "httpsRedirect">): HttpRule[] {
  return httpsRedirect ? [httpsRedirect, rule] : [rule];
}

/** Numbers the rules in their order. */
export function withPositions(rules: readonly HostRule[]): PositionedRule[] {
  return rules.map((rule, position) => ({ position, ...rule }));
}

/**
 * Returns the names of the groups that a rule is in: one for its route's hostname, and one for each of its namespaces.
 * A later, stricter rule adds its checks to an earlier rule's ambiguous requests only if the two share a group.
 * Otherwise one namespace's protected route for every host could take paths away from other namespaces.
 */
export function comparisonGroups({ hostname, namespaces }: HostRule): string[] {
  return [`hostname ${hostname}`, ...namespaces];
}

/**
 * Returns a copy of a rule that takes only those of its requests that also meet the conditions. They go in `also`,
 * which does not count for precedence.
 */
export function withConditions(rule: HttpRule, conditions: readonly ValueMatch[]): HttpRule {
  return { ...rule, match: { ...rule.match, also: [...(rule.match.also ?? []), ...conditions] } };
}
