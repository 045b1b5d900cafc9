// Chooses the route that gets the connections of one SNI name or port, without letting one namespace take protected
// connections from another. Say team A's TLSRoute for `*.example.com` has an IP list, and team B later adds a route for
// `db.example.com` without it. By precedence B would get those connections, but here A keeps them. What B would have
// done is a "takeover". ../http/takeovers.ts does the same for HTTP requests.
import type { Collection } from "../../../collection/collection.ts";
import type { Read } from "../../../collection/derive.ts";
import type { Origin } from "../../../ir/http.ts";
import { titleOf } from "../../../object/ref.ts";
import type { TrafficPolicy } from "../../../table/resources.ts";
import type { AccessListenerDefinition } from "../../policy/traffic/access-listeners.ts";
import type { StreamRule } from "../../route/stream/stream-route.ts";
import { type Host, type HostRoute, Hosts, routesByTitle } from "../hosts.ts";

/** A rule that precedence would have given a stream's traffic, and why it does not get it. */
export interface PreventedTakeover {
  /** The rule that does not get the traffic. */
  readonly lenient: Origin;
  /** The older rule of another namespace that keeps it. */
  readonly stricter: Origin;
  /** The policy whose IP list the stricter rule has and the lenient one lacks. */
  readonly policy: string;
}

interface PolicyInputs {
  readonly policies: Collection<TrafficPolicy>;
  readonly accessListeners: Collection<AccessListenerDefinition>;
}

/**
 * Takes a host's rules in order of precedence. Returns the one that gets the traffic, and why those before it do not.
 */
export function chooseRule(
  { policies, accessListeners }: PolicyInputs,
  read: Read,
  hosts: Hosts<StreamRule>,
  host: Host,
  rules: readonly StreamRule[],
): { chosen?: StreamRule; overruled: PreventedTakeover[] } {
  const withIpLists = rules.filter(({ ipChecks }) => ipChecks?.length);
  if (rules.length < 2 || withIpLists.length === 0) return { chosen: rules[0], overruled: [] };
  const routes = routesByTitle(hosts.entriesByRank(read, host));

  /** Returns a takeover for each IP list of `later` that `rule` would get around. */
  function takeoversBetween(rule: StreamRule, later: StreamRule): PreventedTakeover[] {
    const newcomer = routes.get(titleOf(rule.origin));
    const established = routes.get(titleOf(later.origin));
    if (!newcomer || !established || !keepsTrafficFrom(established, newcomer)) return [];
    // `ipChecks` are the names of access listeners, each of which holds the IP list of one TrafficPolicy.
    return (later.ipChecks ?? [])
      .filter((name) => !rule.ipChecks?.includes(name))
      .flatMap((name) => read.get(accessListeners, name)?.policy ?? [])
      .filter((policy) => !read.get(policies, policy)?.spec.exemptNamespaces?.includes(newcomer.route.namespace))
      .map((policy) => ({ lenient: rule.origin, stricter: later.origin, policy }));
  }

  const laterRules = new Set(withIpLists);
  // The rules that have already kept their traffic from an earlier rule. They usually keep it from the next one too, so
  // they are tried first.
  const overruling = new Set<StreamRule>();
  function firstTakeoverBy(rule: StreamRule): PreventedTakeover | undefined {
    for (const candidates of [overruling, laterRules]) {
      for (const later of candidates) {
        const [takeover] = takeoversBetween(rule, later);
        if (!takeover) continue;
        overruling.add(later);
        return takeover;
      }
    }
    return undefined;
  }

  const overruled: PreventedTakeover[] = [];
  for (const rule of rules) {
    laterRules.delete(rule);
    overruling.delete(rule);
    const takeover = firstTakeoverBy(rule);
    if (!takeover) return { chosen: rule, overruled };
    overruled.push(takeover);
  }
  return { overruled };
}

/**
 * Whether a protected route keeps its traffic from another route. Of two routes of the same age, either may be the
 * newcomer, so each keeps its traffic from the other.
 */
function keepsTrafficFrom(established: HostRoute, newcomer: HostRoute): boolean {
  return (
    established.route.createdAt <= newcomer.route.createdAt &&
    established.route.namespace !== newcomer.route.namespace &&
    // A fallback route, which has no hostname on itself or its listener, never overrides a route that names one.
    // Otherwise it would get the traffic of each team that came after it.
    (!established.isFallback || newcomer.isFallback)
  );
}
