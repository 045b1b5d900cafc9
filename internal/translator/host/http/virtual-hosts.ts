// Builds Envoy's virtual hosts: for each hostname on each HTTP or HTTPS listener, one ordered list of the rules of all
// the routes that cover it. It takes the translated routes that fit their budgets, and gives the IR's `VirtualHost`s.
// Each host is cached, and is built again only when something that it looked up through `read` changes.
//
// A host's rules are made in three steps, which `hostRules` below runs:
//  1. Gather them in order of precedence, with the policies of missing targets and redirects to HTTPS.
//  2. Add rules so that no request can get around a rule with stricter access control.
//  3. Add what depends on the final list or on the listener: gRPC-Web, the ports of redirects, and idle timeouts.
//
// A "missing target" is a deleted route or listener whose TrafficPolicy still protects its old requests. A host is
// "misdirected" if a more specific HTTPS listener on the port has its hostname. A route's "rank" is the index of its
// hostname among those that cover the host, narrowest first.
import type { Collection } from "../../../collection/collection.ts";
import { derive, type Read } from "../../../collection/derive.ts";
import type { Sources } from "../../../collection/expand.ts";
import { sum } from "../../../collection/sum.ts";
import { answerAll, type HttpRule, type Origin, type VirtualHost } from "../../../ir/http.ts";
import { titleOf } from "../../../object/ref.ts";
import type { TrafficPolicy } from "../../../table/resources.ts";
import { AddedRuleBudget, withinAddedRuleBudgets } from "../../budget/added-rules.ts";
import type { Budgets } from "../../budget/budget.ts";
import { RouteCopies } from "../../budget/copies.ts";
import { routeConfigurationOf } from "../../gateway/listeners.ts";
import { lockedHeadersOn } from "../../policy/traffic/locked-headers.ts";
import { MissingTargets } from "../../policy/traffic/missing-targets.ts";
import { withPolicyApplied } from "../../route/http/apply-policy.ts";
import { matchesAll } from "../../route/http/matches.ts";
import { redirectRulesFor } from "../../route/http/redirect.ts";
import { withIdleTimeout } from "../../route/http/timing.ts";
import type { Route } from "../../route/routes.ts";
import { ANY_HOST } from "../hostnames.ts";
import {
  findOwner,
  type Host,
  type HostRoute,
  Hosts,
  type HostnameOwner,
  type RouteEntry,
  routesByTitle,
  rulesByRank,
} from "../hosts.ts";
import { withHsts } from "./hsts.ts";
import { byRulePrecedence } from "../match/precedence.ts";
import { protectOtherSpellings } from "../spellings/protect-spellings.ts";
import { CoveringRoutes } from "./covering-routes.ts";
import { displacedHosts, displacedListeners } from "./displaced-hosts.ts";
import { failClosed } from "./fail-closed.ts";
import { withGrpcWeb } from "./grpc-web.ts";
import { type HostRule, toHostRules } from "./host-rule.ts";
import { HttpsRedirects } from "./https-redirect.ts";
import { RefusedProtectedRoutes } from "./refused-protected-routes.ts";
import { hasOwnRequirements, requirementsDiffer } from "./requirements.ts";
import { preventTakeovers } from "./takeovers.ts";
import { underMissingTargets } from "./under-missing-targets.ts";

/** What virtual hosts are built from, apart from the routes. */
export interface HostInputs {
  /** The listener that has each hostname on each port. */
  readonly owners: Collection<HostnameOwner>;
  /** The hosts that listeners have even with no routes. */
  readonly ofListeners: Collection<readonly Host[]>;
  readonly redirects: HttpsRedirects;
  readonly budgets: Budgets;
  /** Says which hosts have room for copies of the routes with a wildcard or no hostname. */
  readonly copies: RouteCopies;
  readonly missingTargets: MissingTargets;
  readonly policies: Collection<TrafficPolicy>;
}

/** One run of building one host. */
interface HostBuild {
  readonly host: Host;
  /** The host's listener, with its filters and policies. */
  readonly listener: HostnameOwner;
  readonly read: Read;
  /** Limits the memory of the rules that Postern adds in order to protect others. */
  readonly ruleBudget: AddedRuleBudget;
}

/** A host's rules in order of precedence, and the routes that they are from, by rank. */
interface GatheredRules {
  readonly rules: HttpRule[];
  readonly entries: readonly RouteEntry<HttpRule>[][];
}

/** Returns the virtual hosts of all Gateways, by `hostKey`. */
export function virtualHostCollection(
  { owners, ofListeners, redirects, budgets, copies, missingTargets, policies }: HostInputs,
  routes: Sources<Route<HttpRule>>,
): Collection<VirtualHost> {
  const hosts = new Hosts(
    "http",
    [ofListeners, ...redirects.hosts, missingTargets.httpHosts, ...displacedHosts(owners, routes)],
    routes,
  );
  // The number of each Gateway's hosts, rounded up to a power of two, so that a new host seldom reruns its readers.
  const hostCounts = derive(
    "roundedHostCounts",
    sum("hostCounts", [hosts.all], ({ listener }) => [[listener.gateway, 1]]),
    (count) => 2 ** Math.ceil(Math.log2(count)),
  );
  const coveringRoutes = new CoveringRoutes(hosts, copies);
  const refusedRoutes = new RefusedProtectedRoutes(routes);

  function hostRules(build: HostBuild, isMisdirected: boolean): HttpRule[] {
    const { host, listener } = build;
    const gathered = gatherRules(build, isMisdirected);
    const secured = preventBypasses(build, gathered);

    let routesOfHost: Map<string, HostRoute> | undefined;
    const routeHostname = ({ origin }: HttpRule): string | undefined => {
      routesOfHost ??= routesByTitle(gathered.entries);
      return routesOfHost.get(titleOf(origin))?.hostname;
    };
    const withHeaders = secured.map((rule) => withHsts(rule, host.listener.protocol));
    return withGrpcWeb(withHeaders, { gatewayWide: listener.policy?.gatewayWide }, routeHostname).flatMap((rule) =>
      rule.action.type === "redirect"
        ? redirectRulesFor(host.listener, rule, rule.action)
        : withIdleTimeout(rule, listener.requestIdleMs),
    );
  }

  /**
   * Collects the rules of all the routes that cover the host, in order of precedence. Envoy picks one virtual host and
   * never falls back to another, so a host also gets the rules of the wider hostnames that cover it. The spec orders
   * rules by their route's own hostname, then by their match, then by the route's age.
   */
  function gatherRules({ host, listener, read, ruleBudget }: HostBuild, isMisdirected: boolean): GatheredRules {
    const { origin, auth, policy } = listener;
    const entries = coveringRoutes.entriesByRank(read, host);
    // Some rules answer 500 in place of a protected route that is over budget.
    const sorted = rulesByRank(refusedRoutes.closeAffectedRules(read, host, entries)).map((rules) =>
      rules.sort(byRulePrecedence),
    );
    const hostCount = (): number => read.get(hostCounts, host.listener.gateway) ?? 1;
    const ranked = underMissingTargets(
      { missing: missingTargets, read, host, listenerPolicy: policy, ruleBudget, hostCount },
      sorted,
    );
    // Envoy runs no filter on a request that matches no rule. So the listener's filters and policies need a last rule
    // that answers 404, all the more since an ExternalAuth filter may change a request so that it does match.
    const needsCatchAll =
      auth.length > 0 || isMisdirected || (!!policy && !ranked.flat().some(({ match }) => matchesAll(match)));
    const catchAll = needsCatchAll ? [withPolicyApplied(answerAll(origin, 404), policy)] : [];
    return { rules: redirects.addTo(read, host, [...ranked, catchAll]), entries };
  }

  /**
   * Reorders and adds rules, so that no request gets around access control. Where rules differ in their access control,
   * precedence alone would leave ways around the stricter ones.
   */
  function preventBypasses(build: HostBuild, { rules, entries }: GatheredRules): HttpRule[] {
    const { host, listener, read, ruleBudget } = build;
    // The rules of the wider listeners that would have had this hostname, if a ListenerSet had not claimed it.
    const displaced = displacedListeners(owners, read, listener).flatMap((wider) => displacedRules(build, wider));
    const defaults = { gatewayWide: listener.policy?.gatewayWide };
    if (displaced.length === 0 && !requirementsDiffer(rules, defaults)) return rules;

    const ownRoutes = routesByTitle(entries);
    const ownRules = toHostRules(rules, ownRoutes, defaults);
    const isOwn = (origin: Origin): boolean => ownRoutes.has(titleOf(origin));
    const context = { read, policies, listener: host.listener, ruleBudget };

    // A wider listener's rules are brought in only if a rule of this listener would take protected requests from them.
    const withDisplaced = displaced.length > 0 ? preventTakeovers([...ownRules, ...displaced], context) : [];
    const takesFromDisplaced = withDisplaced.some(
      ({ rule }) => isOwn(rule.origin) && rule.yieldsTo?.some(({ origin }) => !isOwn(origin)),
    );
    const ordered = takesFromDisplaced ? withDisplaced : preventTakeovers(ownRules, context);
    // Other spellings are requests such as `/Admin` or `/admin;x`, which a backend may read as a protected `/admin`.
    const secured = protectOtherSpellings(ordered, defaults, listener.keepsEscapes, ruleBudget);
    if (ownRules.length === rules.length) return secured;
    // The listener's own catch-all rule belongs to no route, and so was left out above.
    return secured.concat(rules.filter(({ origin }) => !isOwn(origin)));
  }

  /**
   * Returns the rules that a wider listener has for the host, if any of them is protected (see displaced-hosts.ts).
   * That listener's ExternalAuth filters cannot run here, so if it has any, its rules answer 500. An empty `auth` makes
   * them still count as protected.
   */
  function displacedRules(build: HostBuild, wider: HostnameOwner): HostRule[] {
    const host = { listener: wider, hostname: build.host.hostname };
    const gathered = gatherRules({ ...build, host, listener: wider }, false);
    const rules =
      wider.auth.length > 0
        ? gathered.rules.map(({ origin, match }): HttpRule => ({ ...failClosed({ origin, match }), auth: [] }))
        : gathered.rules;
    if (!rules.some(hasOwnRequirements)) return [];
    return toHostRules(rules, routesByTitle(gathered.entries), { gatewayWide: wider.policy?.gatewayWide });
  }

  const buildHost = (host: Host, read: Read, ruleBudget: AddedRuleBudget): VirtualHost | undefined =>
    toVirtualHost(owners, read, host, (listener, isMisdirected) =>
      hostRules({ host, listener, read, ruleBudget }, isMisdirected),
    );
  const afterException = (host: Host, read: Read): VirtualHost | undefined =>
    toVirtualHost(owners, read, host, () => [answerAll(host.listener.origin, 500)]);
  return withinAddedRuleBudgets(hosts.all, budgets, buildHost, afterException);
}

/**
 * Decides what a listener does with a hostname, which may belong to another listener on the same port. It returns
 * undefined if the listener needs no virtual host for it, and calls `buildRules` only if routes are served there.
 */
function toVirtualHost(
  owners: Collection<HostnameOwner>,
  read: Read,
  { listener, hostname }: Host,
  buildRules: (listener: HostnameOwner, isMisdirected: boolean) => HttpRule[],
): VirtualHost | undefined {
  const owner = findOwner(owners, read, { listener, hostname });
  const ownsHostname = owner?.id === listener.id;
  // This listener's own record, with its filters and policies.
  const self = ownsHostname ? owner : findOwner(owners, read, { listener, hostname: listener.hostname });
  // The listener has lost even its own hostname to a conflicting one.
  if (self?.id !== listener.id) return undefined;
  // Over HTTP the owner has this host in the same route configuration. Over HTTPS the client has reused a
  // connection that was made for another name, and 421 tells it to open a new one.
  if (!ownsHostname && listener.protocol !== "HTTPS") return undefined;

  const lockedHeaders = lockedHeadersOn(listener.protocol, self.policy?.locks);
  const common = {
    gateway: listener.gateway,
    routeConfiguration: routeConfigurationOf(listener),
    origin: listener.origin,
    hostname,
    ruleMetrics: !!owner?.ruleMetrics,
    gatewayWide: self.policy?.gatewayWide,
    ...(lockedHeaders && { lockedHeaders }),
  };
  if (!ownsHostname && hostname === ANY_HOST) {
    // This virtual host gets every Host that is outside the listener's own hostname, and "disown" answers 421 if
    // another listener on the port has that Host, and otherwise 404.
    const action = { type: "disown", port: listener.port } as const;
    return { ...common, rules: [{ ...answerAll((owner ?? listener).origin, 421), action }] };
  }
  const served = ownsHostname ? common : { ...common, misdirected: true };
  if (self.refused) return { ...served, rules: [answerAll(self.origin, 500)] };
  // `slice` drops the spare room that the list got as it grew.
  const rules = buildRules(self, !ownsHostname).slice();
  return { ...served, ...(self.auth.length > 0 && { auth: self.auth }), rules };
}
