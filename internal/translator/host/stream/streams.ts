// Decides where each TCP port, each SNI name on a TLS port, and each UDP port sends its traffic. These are "streams".
// It takes the translated TCPRoutes, TLSRoutes and UDPRoutes, and picks one route for each stream: unlike HTTP, there
// is nothing to match on, so the first route in order of precedence gets all the traffic.
//
// A "host" is one hostname on one listener. A "missing target" is a deleted route or listener whose TrafficPolicy still
// protects its old traffic. Each stream is cached, and is worked out again when something that it looked up through
// `read` changes.
import { uniq } from "es-toolkit";
import type { Collection } from "../../../collection/collection.ts";
import { derive, type Read } from "../../../collection/derive.ts";
import type { Sources } from "../../../collection/expand.ts";
import type { IpRule } from "../../../ir/access-rules.ts";
import type { Backend } from "../../../ir/backend.ts";
import { isSameObject, titleOf } from "../../../object/ref.ts";
import type { TrafficPolicy } from "../../../table/resources.ts";
import { allListeners, type CheckedGateway } from "../../gateway/gateways.ts";
import { carriesHttp, listenerRefOf, portNameOf } from "../../gateway/listeners.ts";
import { type AccessListenerDefinition, canServeStream } from "../../policy/traffic/access-listeners.ts";
import { MissingTargets } from "../../policy/traffic/missing-targets.ts";
import type { Route } from "../../route/routes.ts";
import type { StreamRule } from "../../route/stream/stream-route.ts";
import { findOwner, type Host, Hosts, type HostnameOwner, rulesByRank } from "../hosts.ts";
import { RefusedProtectedStreamRoutes } from "./refused-protected-routes.ts";
import { chooseRule, type PreventedTakeover } from "./takeovers.ts";

/**
 * A TCP port, an SNI name or a UDP port, with the rule that gets its traffic. `shares` are its weighted backends. With
 * none, it refuses all traffic.
 */
export interface Stream extends Omit<StreamRule, "ipChecks"> {
  /** The IP lists that a client must pass. */
  readonly ipRules: readonly IpRule[];
  readonly listener: HostnameOwner;
  readonly hostname: string;
  /** Unique within the Gateway. It is made of the port and the hostname. */
  readonly name: string;
  /** The titles of the other routes that cover the hostname and are in the chosen route's namespace. */
  readonly passedOver?: readonly string[];
  /** The policies that apply only because their own target, which is missing, used to take this traffic. */
  readonly inherited?: readonly string[];
  /** The rules that have precedence, but may not take the traffic from another namespace's protected route. */
  readonly overruled?: readonly PreventedTakeover[];
}

type ProtectedStreamRule = StreamRule & Pick<Stream, "inherited">;

/** Returns the streams of all Gateways, by `hostKey`. */
export function streamCollection(
  gateways: Collection<CheckedGateway>,
  owners: Collection<HostnameOwner>,
  accessListeners: Collection<AccessListenerDefinition>,
  missingTargets: MissingTargets,
  policies: Collection<TrafficPolicy>,
  routes: Sources<Route<StreamRule>>,
): Collection<Stream> {
  // A listener has a stream even with no routes, so that its connections never reach another listener's routes.
  const hostsOfListeners = derive("streamListenerHosts", gateways, (gateway): Host[] =>
    allListeners(gateway)
      .filter((listener) => !carriesHttp(listener))
      .map((listener) => ({ listener: listenerRefOf(listener), hostname: listener.hostname })),
  );
  const hosts = new Hosts("stream", [hostsOfListeners, missingTargets.streamHosts], routes);
  const refusedRoutes = new RefusedProtectedStreamRoutes(routes);

  return derive("streams", hosts.all, (host, read): Stream | undefined => {
    const listener = findOwner(owners, read, host);
    // There is no stream if another listener has the hostname, or if this listener is refused.
    if (listener?.id !== host.listener.id || listener.refused) return undefined;

    // One list of rules for each hostname that covers the host, narrowest first. A list's index is its "rank".
    const ranked = rulesByRank(hosts.entriesByRank(read, host));
    const candidates = ranked.flat();
    const { chosen, overruled } = chooseRule({ policies, accessListeners }, read, hosts, host, candidates);
    const rank = ranked.findIndex((rules) => chosen && rules.includes(chosen));
    const rule: ProtectedStreamRule = chosen
      ? withMissingTargetPolicies(missingTargets, read, host, chosen, rank)
      : { origin: listener.origin, shares: [] };

    const { origin, idleMs, ipChecks = [] } = rule;
    const passedOver = candidates
      .filter((other) => other !== chosen && other.origin.namespace === origin.namespace)
      .map((other) => titleOf(other.origin));
    // `ipChecks` are the names of access listeners, each of which holds one TrafficPolicy's access rules.
    const ipRules = ipChecks.flatMap((name) => read.get(accessListeners, name)?.ip ?? []);
    // An IP list is missing if its policy could not be used. The stream must then not be open to everyone.
    const lacksIpList = ipRules.length < ipChecks.length;
    // `mustClose`: an over-budget route with an IP list might otherwise lose its connections to this one.
    const isClosed = lacksIpList || refusedRoutes.mustClose(read, host, origin.namespace, rank);
    const shares = isClosed ? [] : rule.shares;
    return {
      listener,
      hostname: host.hostname,
      name: `${portNameOf(listener)}/${host.hostname}`,
      origin,
      passedOver: passedOver.length > 0 ? passedOver : undefined,
      overruled: overruled.length > 0 ? overruled : undefined,
      inherited: rule.inherited,
      ipRules,
      idleMs,
      shares: listener.passthrough
        ? shares.map(({ backend, weight }) => ({ backend: backend && forPassthrough(backend), weight }))
        : shares,
    };
  });
}

/**
 * Adds to a rule the IP lists of the policies whose target is missing, and used to take this traffic. If such a policy
 * is invalid, or has an access rule that a stream cannot check, the rule refuses all traffic instead.
 */
function withMissingTargetPolicies(
  missing: MissingTargets,
  read: Read,
  host: Host,
  rule: StreamRule,
  rank: number,
): ProtectedStreamRule {
  const { origin, ipChecks = [] } = rule;
  const targets = missing
    .on(read, host)
    // Skip a target that is a missing rule of this same route. The route has that policy's protection already.
    .filter((target) => !isSameObject(target.ref, origin) && missing.protects(read, host, target, { origin, rank }));
  if (targets.length === 0) return rule;

  const inherited = targets.map(({ policy }) => policy);
  // A `protection` is the part of a policy that stays in force. Its `guards` are its access checks, and its `refusal`
  // is set if it is invalid.
  const protections = targets.map(({ protection }) => protection);
  const required = protections
    .flatMap((protection) => protection.guards)
    .filter((policyCheck) => !missing.skips(read, origin, policyCheck));
  const isUdp = host.listener.protocol === "UDP";
  const cannotEnforce =
    protections.some(({ refusal }) => refusal) ||
    required.some(({ check, namesTarget }) => !canServeStream(isUdp, check.kinds, namesTarget));
  if (cannotEnforce) return { origin, inherited, shares: [] };

  const added = required.filter(({ check }) => check.kinds.includes("ip")).map(({ check }) => check.name);
  return { ...rule, inherited, ipChecks: uniq([...ipChecks, ...added]) };
}

/** Traffic that is passed through is TLS already, so no BackendTLSPolicy may wrap it again. */
function forPassthrough(backend: Backend): Backend {
  return { ...backend, name: `${backend.name}-passthrough`, protocol: "passthrough", tls: undefined };
}
