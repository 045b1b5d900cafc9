// Takes a route off a Gateway on which its namespace's budget has no room for it, and says so in the route's status.
// The route fails closed where there is room for that: an HTTP route's matches answer 500 (closed-rules.ts), and a TLS,
// TCP or UDP route's connections are closed. Otherwise its traffic would silently go to some other route.
//
// A rule is "protected" if it has access control beyond its listener's. `servedOn` gives a route's rules on one
// listener, with that listener's policies applied.
import type { Collection } from "../../collection/collection.ts";
import { expand } from "../../collection/expand.ts";
import { Index } from "../../collection/index.ts";
import type { HttpRule } from "../../ir/http.ts";
import { keyIn } from "../../ir/keys.ts";
import { Problem } from "../../object/problem.ts";
import { isWildcard } from "../host/hostnames.ts";
import { isProtected } from "../host/http/requirements.ts";
import { type RefusedOn, type Route, servedOn } from "../route/routes.ts";
import type { StreamRule } from "../route/stream/stream-route.ts";
import { statusRefusedBy } from "../status/route-status.ts";
import { closedRules, withoutPatterns } from "./closed-rules.ts";

/** The decision that one route does not fit on one Gateway. */
export interface BudgetRefusal {
  readonly gateway: string;
  /** The route's id. */
  readonly route: string;
  readonly problem: Problem;
  /** False if there is no room even for the rules that answer 500, or that close the connections. */
  readonly keepsMatches: boolean;
}

/** Flattens lists of refusals, and indexes them by the route's id. `name` names the new collection. */
export function indexRefusals(name: string, lists: Collection<readonly BudgetRefusal[]>): Index<BudgetRefusal> {
  const refusals = expand(
    name,
    [lists],
    (list) => list,
    ({ gateway, route }) => keyIn(gateway, route),
  );
  return new Index(refusals, ({ route }) => route);
}

/** Returns an HTTPRoute or a GRPCRoute without the Gateway that has refused it. */
export function refuseHttpRoute(route: Route<HttpRule>, refusal: BudgetRefusal): Route<HttpRule> {
  const { gateway, keepsMatches } = refusal;
  const refusedOn = route.listeners
    .filter((listener) => listener.gateway === gateway)
    .map((listener) => {
      const protectedRules = servedOn(route, listener).rules.filter((rule) => isProtected(rule, listener));
      return {
        listener,
        rules: keepsMatches ? closedRules(route, listener) : [],
        // False if a protected rule had to be dropped, because its match cannot do without a regular expression.
        keepsMatches: keepsMatches && protectedRules.every(({ match }) => withoutPatterns(match)),
        isProtected: protectedRules.length > 0,
      };
    });
  // A protected route's requests could now reach other rules of its namespace, if it lost matches or is no longer
  // copied into narrower hosts. ../host/http/refused-protected-routes.ts makes those rules answer 500.
  const closesOtherRules = refusedOn.some(
    (refused) => refused.isProtected && (!refused.keepsMatches || route.hostnames.some(isWildcard)),
  );
  const consequence = closesOtherRules
    ? " It has rules that keep requests out, so until then, rules of its namespace that might get those requests answer 500."
    : "";
  return withoutGateway(route, refusal, refusedOn, consequence);
}

/** Returns a TLSRoute, a TCPRoute or a UDPRoute without the Gateway that has refused it. */
export function refuseStreamRoute(route: Route<StreamRule>, refusal: BudgetRefusal): Route<StreamRule> {
  const { gateway, keepsMatches } = refusal;
  // A rule with no backends closes its connections.
  const closed = route.rules.slice(0, 1).map(({ origin }) => ({ origin, shares: [] }));
  const refusedOn = route.listeners
    .filter((listener) => listener.gateway === gateway)
    .map((listener) => {
      // `guards` are the access checks of the listener's policies.
      // An IP list that is not among them is the route's own.
      const listenerChecks = new Set(listener.policy?.guards.map(({ check }) => check.name));
      const hasOwnIpList = !!servedOn(route, listener).rules[0]?.ipChecks?.some((name) => !listenerChecks.has(name));
      return { listener, rules: keepsMatches ? closed : [], isProtected: hasOwnIpList };
    });
  // The route's connections could now reach other routes of its namespace, without its IP list.
  // ../host/stream/refused-protected-routes.ts makes those routes close them.
  const closesOtherRoutes = !keepsMatches && refusedOn.some((refused) => refused.isProtected);
  const consequence = closesOtherRoutes
    ? " It has an IP list, so until then, routes of its namespace that might get its connections close them."
    : "";
  return withoutGateway(route, refusal, refusedOn, consequence);
}

/**
 * Detaches the route from the Gateway, and records the refusal in its status. `refusedOn` is what takes the route's
 * place on the Gateway's listeners. `consequence` is added to the message.
 */
function withoutGateway<Rule>(
  route: Route<Rule>,
  { gateway, problem }: BudgetRefusal,
  refusedOn: readonly RefusedOn<Rule>[],
  consequence: string,
): Route<Rule> {
  return {
    ...route,
    listeners: route.listeners.filter((listener) => listener.gateway !== gateway),
    refusedOn: [...(route.refusedOn ?? []), ...refusedOn],
    status: statusRefusedBy(route, gateway, problem.with({ message: problem.message + consequence })),
  };
}
