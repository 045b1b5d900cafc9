// Gathers the rules of many routes into one ordered list per host. A change reruns only the hosts that it covers.
import type { Collection } from "../../collection/collection.ts";
import { derive, type Read } from "../../collection/derive.ts";
import type { Sources } from "../../collection/expand.ts";
import { sum } from "../../collection/sum.ts";
import { answerAll, type HttpRule, objectOf, type Origin, type VirtualHost } from "../../ir/http.ts";
import type { TrafficPolicy } from "../../table/resources.ts";
import { type Allowance, withinAllowances } from "../budget/added-rules.ts";
import type { Budget } from "../budget/budget.ts";
import type { Copies } from "../budget/copies.ts";
import { ANY_HOST } from "../hostnames.ts";
import { type Entry, type Host, Hosts, type Owner, ownerOf, routesIn, rulesIn } from "../hosts.ts";
import { routeConfigurationOf } from "../listeners.ts";
import type { MissingTargets } from "../policy/traffic/missing-targets.ts";
import type { Route } from "../routes.ts";
import { CoveringRoutes } from "./covering-routes.ts";
import { displacedBy, displacedHosts } from "./displaced-hosts.ts";
import { differInDemands, hasOwnRequirements, type HostRule, hostRulesOf } from "./host-rule.ts";
import type { HttpsRedirects } from "./https-redirect.ts";
import { matchesAll } from "./matches.ts";
import { byPrecedence } from "./precedence.ts";
import { redirectsFrom } from "./redirect.ts";
import { guardSpellings } from "./spellings/guards.ts";
import { preventTakeovers } from "./takeovers.ts";
import { underMissingTargets } from "./under-missing-targets.ts";
import { underPolicy } from "./under-policy.ts";
import { Unguarded } from "./unguarded.ts";

export interface HostInputs {
  readonly owners: Collection<Owner>;
  /** The hosts that listeners hold even with no routes. */
  readonly ofListeners: Collection<readonly Host[]>;
  readonly redirects: HttpsRedirects;
  readonly budgets: Collection<Budget>;
  readonly copies: Copies;
  readonly missingTargets: MissingTargets;
  readonly policies: Collection<TrafficPolicy>;
}

/** A host's rules in order of precedence, and the routes that they are from. */
interface Gathered {
  readonly rules: HttpRule[];
  readonly entries: readonly Entry<HttpRule>[][];
}

export function virtualHostCollection(
  { owners, ofListeners, redirects, budgets, copies, missingTargets, policies }: HostInputs,
  routes: Sources<Route<HttpRule>>,
): Collection<VirtualHost> {
  const hosts = new Hosts(
    "http",
    [ofListeners, ...redirects.hosts, missingTargets.httpHosts, ...displacedHosts(owners, routes)],
    routes,
  );
  // Rounded up to a power of two, so that a new host seldom wakes those that read it.
  const hostCounts = derive(
    "roundedHostCounts",
    sum("hostCounts", [hosts.all], ({ listener }) => [[listener.gateway, 1]]),
    (count) => 2 ** Math.ceil(Math.log2(count)),
  );
  const coveringRoutes = new CoveringRoutes(hosts, copies);
  const unguarded = new Unguarded(routes);

  // Envoy picks one virtual host and never falls back, so each also gets the rules of the wider hostnames that cover it.
  // The spec ranks by the route's own hostname first, then by match, then by the route's age.
  function inOrder(
    host: Host,
    read: Read,
    allowance: Allowance,
    { origin, auth, policy }: Owner,
    isCeded = false,
  ): Gathered {
    const entries = coveringRoutes.on(read, host);
    const sorted = rulesIn(unguarded.close(read, host, entries)).map((rules) =>
      rules.sort((a, b) => byPrecedence(a.ranksAs ?? a.match, b.ranksAs ?? b.match)),
    );
    const hostCount = (): number => read.get(hostCounts, host.listener.gateway) ?? 1;
    const ranked = underMissingTargets(
      { missing: missingTargets, read, host, above: policy, allowance, hostCount },
      sorted,
    );
    // Envoy runs no filter on a request that matches nothing, and a check may be what makes it match.
    const needsLast = auth.length > 0 || isCeded || (policy && !ranked.flat().some(({ match }) => matchesAll(match)));
    const last = needsLast ? [underPolicy(answerAll(origin, 404), policy)] : [];
    return { rules: redirects.add(read, host, [...ranked, last]), entries };
  }

  // The rules that a wider listener has for the host. Its own filters cannot run here, so under any they answer 500.
  function displacedRules(wider: Owner, hostname: string, read: Read, allowance: Allowance): HostRule[] {
    const host = { listener: wider, hostname };
    const closed = ({ origin, match }: HttpRule): HttpRule => ({ ...answerAll(origin, 500), match, auth: [] });
    const gathered = inOrder(host, read, allowance, wider);
    const rules = gathered.rules.map((rule) => (wider.auth.length > 0 ? closed(rule) : rule));
    if (!rules.some(hasOwnRequirements)) return [];
    return hostRulesOf(rules, routesIn(gathered.entries), { gatewayWide: wider.policy?.gatewayWide });
  }

  // Where rules differ in what they demand, precedence alone would leave ways around the stricter ones.
  function protect(
    host: Host,
    read: Read,
    allowance: Allowance,
    self: Owner,
    { rules, entries }: Gathered,
  ): HttpRule[] {
    const displaced = displacedBy(owners, read, self).flatMap((wider) =>
      displacedRules(wider, host.hostname, read, allowance),
    );
    const wide = { gatewayWide: self.policy?.gatewayWide };
    if (displaced.length === 0 && !differInDemands(rules, wide)) return rules;
    const routes = routesIn(entries);
    const own = hostRulesOf(rules, routes, wide);
    const context = { read, policies, listener: host.listener, allowance };

    // A wider listener's rules come back only if one of this listener's would take protected requests from them.
    const withDisplaced = displaced.length > 0 ? preventTakeovers([...own, ...displaced], context) : [];
    const isOwn = (origin: Origin): boolean => routes.has(objectOf(origin));
    const takesFromDisplaced = withDisplaced.some(
      ({ rule }) => isOwn(rule.origin) && rule.yieldsTo?.some(({ origin }) => !isOwn(origin)),
    );
    const ordered = takesFromDisplaced ? withDisplaced : preventTakeovers(own, context);
    const guarded = guardSpellings(ordered, wide, self.keepsEscapes, allowance);
    return own.length === rules.length ? guarded : guarded.concat(rules.filter(({ origin }) => !isOwn(origin)));
  }

  function gather(host: Host, read: Read, allowance: Allowance, self: Owner, isCeded: boolean): HttpRule[] {
    return protect(host, read, allowance, self, inOrder(host, read, allowance, self, isCeded)).flatMap((rule) =>
      rule.action.type === "redirect" ? redirectsFrom(host.listener, rule, rule.action) : rule,
    );
  }

  return withinAllowances(
    hosts.all,
    budgets,
    (host, read, allowance) =>
      virtualHostOf(owners, read, host, (self, isCeded) => gather(host, read, allowance, self, isCeded)),
    (host, read) => virtualHostOf(owners, read, host, () => [answerAll(host.listener.origin, 500)]),
  );
}

/** What a listener does with a hostname, which may be its own or another listener's. */
function virtualHostOf(
  owners: Collection<Owner>,
  read: Read,
  { listener, hostname }: Host,
  rulesOf: (self: Owner, isCeded: boolean) => HttpRule[],
): VirtualHost | undefined {
  const owner = ownerOf(owners, read, { listener, hostname });
  const isOwn = owner?.id === listener.id;
  const self = isOwn ? owner : ownerOf(owners, read, { listener, hostname: listener.hostname });
  if (self?.id !== listener.id) return undefined;
  // Over HTTP the owner has this host in the same route configuration. Over HTTPS the client has reused a
  // connection that was made for another name, and 421 tells it to open a new one.
  if (!isOwn && listener.protocol !== "HTTPS") return undefined;

  const where = {
    gateway: listener.gateway,
    routeConfiguration: routeConfigurationOf(listener),
    origin: listener.origin,
    hostname,
    ruleMetrics: !!owner?.ruleMetrics,
    gatewayWide: self.policy?.gatewayWide,
  };
  if (!isOwn && hostname === ANY_HOST) {
    const action = { type: "disown", port: listener.port } as const;
    return { ...where, rules: [{ ...answerAll((owner ?? listener).origin, 421), action }] };
  }
  const served = isOwn ? where : { ...where, ceded: true };
  if (self.refused) return { ...served, rules: [answerAll(self.origin, 500)] };
  return { ...served, ...(self.auth.length > 0 && { auth: self.auth }), rules: rulesOf(self, !isOwn) };
}
