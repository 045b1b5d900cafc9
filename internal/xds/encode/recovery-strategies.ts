// Says, for each type of xDS resource, which Kubernetes objects it is made of, and what it becomes when some of those must
// fail closed. The xDS server uses these only after a proxy has rejected a resource. xds/recovery.ts has the types.
//
// A *contribution* is what one object put into the resource. The server looks for the object at fault by *closing*
// some: `encodeClosed` encodes the resource with those objects letting no traffic through. A resource that comes from a
// single object is closed as a whole. `reencode` gives the same settings in new bytes, so that Envoy tries them again.
import { rootCertificates } from "node:tls";
import { mapValues, pick } from "es-toolkit";
import { SecretSchema } from "../../../api/envoy/envoy/extensions/transport_sockets/tls/v3/secret_pb.ts";
import type { AccessListener } from "../../ir/access.ts";
import type { GatewayBackend } from "../../ir/backend.ts";
import type { Certificate, FilterChain, Listener } from "../../ir/gateway.ts";
import type { TrustBundle } from "../../ir/trust-bundle.ts";
import { answerAll, type HttpRule, type VirtualHost } from "../../ir/http.ts";
import { type ObjectRef, titleOf, wholeObject } from "../../object/ref.ts";
import { type Contribution, matchId, type RecoveryStrategy } from "../recovery.ts";
import { digest } from "../resource.ts";
import type { Part } from "../wire.ts";
import { encodeAccessFilters } from "./access/access-listener.ts";
import type { InlinePolicies, PlacedGatewayWide, PlacedHost } from "./access/inline.ts";
import { encodeLimiterFilter, type LimiterFilter } from "./access/limiter.ts";
import { encodeCluster } from "./cluster.ts";
import { encode, inline } from "./common.ts";
import { encodeEndpoints } from "./endpoints.ts";
import { joinVirtualHosts, type RouteConfiguration } from "./http/route-configuration.ts";
import { encodeVirtualHost } from "./http/virtual-host.ts";
import { encodeListener } from "./listener.ts";
import { encodeKeyPair } from "./secret.ts";
import { encodeTcpChoice, type TcpChoice } from "./tcp-choice.ts";

/** Returns the contribution of an object. Its id is the object's title, such as "HTTPRoute default/web". */
function fromObject(ref: ObjectRef, content: unknown): Contribution {
  return { id: titleOf(ref), ref: wholeObject(ref), content };
}

/** Returns a contribution of the resource's own Gateway, whose "namespace/name" is `gateway`. */
function fromGateway(gateway: string, content: unknown): Contribution {
  return { id: `Gateway ${gateway}`, content };
}

/**
 * Returns a backend's contribution. A "pool" is one cluster for several Services. None of them is at fault alone, so
 * the Gateway is named.
 */
function fromBackend({ gateway, target }: GatewayBackend, content: unknown): Contribution {
  return target.type === "pool" ? fromGateway(gateway, content) : fromObject(target.ref, content);
}

/** A closed cluster is one that gets no traffic, as when its BackendTLSPolicy cannot be used. */
export const CLUSTER_RECOVERY: RecoveryStrategy<GatewayBackend> = {
  contributions: (backend) => [fromBackend(backend, backend)],
  encodeClosed: (backend) => encodeCluster({ ...backend, tls: "refused" }),
};

/** A closed list of endpoints is empty. `version` is that of the list, so that other addresses count as an edit. */
export const ENDPOINTS_RECOVERY: RecoveryStrategy<{ backend: GatewayBackend; version: string }> = {
  contributions: (source) => [fromBackend(source.backend, source)],
  encodeClosed: ({ backend }) => encodeEndpoints({ name: backend.name, addresses: [] }),
};

/** A closed TCP or TLS route has no backend, so its connections are ended at once. */
export const TCP_CHOICE_RECOVERY: RecoveryStrategy<TcpChoice> = {
  contributions: (choice) => [fromObject(choice.origin, choice)],
  encodeClosed: (choice) => encodeTcpChoice({ ...choice, ipRules: [], shares: [] }),
  reencode: encodeTcpChoice,
};

/**
 * An access listener runs one TrafficPolicy's access rules. Closed, it answers 500 to every request that is not exempt.
 */
export const ACCESS_FILTERS_RECOVERY: RecoveryStrategy<AccessListener> = {
  contributions: (accessListener) => [fromObject(accessListener.owner, accessListener)],
  encodeClosed: (accessListener) => encodeAccessFilters({ ...accessListener, closed: true }),
  reencode: encodeAccessFilters,
};

/** A closed rate limit answers 500 to every request that reaches it. */
export const LIMITER_FILTER_RECOVERY: RecoveryStrategy<LimiterFilter> = {
  contributions: (filter) => [fromObject(filter.owner, filter)],
  encodeClosed: (filter) => encodeLimiterFilter({ ...filter, closed: true }),
  reencode: encodeLimiterFilter,
};

/**
 * A key pair cannot be closed, since Envoy keeps the one in use until it accepts another. So `encodeClosed` changes
 * nothing, and the strategy only serves to name the Secret at fault.
 */
export const KEY_PAIR_RECOVERY: RecoveryStrategy<Certificate> = {
  contributions: (certificate) => [fromObject(certificate.secretRef, certificate)],
  encodeClosed: encodeKeyPair,
};

/** A closed trust bundle trusts nobody. Envoy insists on some CA, so it also asks for a hash that no certificate has. */
export const TRUST_BUNDLE_RECOVERY: RecoveryStrategy<TrustBundle & { readonly gateway: string }> = {
  contributions: (bundle) => [bundle.source ? fromObject(bundle.source, bundle) : fromGateway(bundle.gateway, bundle)],
  encodeClosed({ name }) {
    const trustNobody = { trustedCa: inline(rootCertificates[0] ?? ""), verifyCertificateHash: ["0".repeat(64)] };
    return encode(SecretSchema, { name, type: { case: "validationContext", value: trustNobody } });
  },
};

/** A closed filter chain ends its connections, and a closed tracing policy is left out. */
export const LISTENER_RECOVERY: RecoveryStrategy<Listener> = {
  contributions({ chains, tracing }) {
    const parts = tracing ? [...chains, tracing] : chains;
    return parts.map((part) => fromObject(part.origin, part));
  },
  encodeClosed({ chains, tracing, ...listener }, closedIds) {
    const isClosed = ({ origin }: { readonly origin: ObjectRef }): boolean => closedIds.has(titleOf(origin));
    return encodeListener({
      ...listener,
      chains: chains.map((chain): FilterChain => (isClosed(chain) ? { ...chain, type: "closed" } : chain)),
      tracing: tracing && isClosed(tracing) ? undefined : tracing,
    });
  },
};

/** A virtual host's IR, with its encoding. */
export interface EncodedHost {
  /** The parts are not joined into bytes yet, so that this holds no copy of what several hosts' rules share. */
  readonly body: Part;
  readonly host: PlacedHost;
}

/** A route configuration, with its hosts as joined-routes.ts has grouped them. */
interface RoutesSource extends RouteConfiguration {
  readonly gatewayWide: PlacedGatewayWide | undefined;
  readonly hosts: readonly (readonly EncodedHost[])[];
}

/** A closed rule answers 500, and so do a closed policy's inline access rules. A closed match or hostname is left out. */
export const ROUTES_RECOVERY: RecoveryStrategy<RoutesSource> = {
  contributions: ({ hosts, gatewayWide }) => [
    ...policyContributions(gatewayWide?.inline),
    ...hosts.flat().flatMap(({ host }) => hostContributions(host)),
  ],
  encodeClosed({ hosts, gatewayWide, ...configuration }, closedIds) {
    const isClosed = ({ origin }: VirtualHost | HttpRule): boolean => closedIds.has(titleOf(origin));
    const keptHosts = hosts.flat().filter(({ host }) => !closedIds.has(idOfMatch(host.hostname)));
    const bodies = keptHosts.map(({ host, body }) => {
      const hasClosedPolicy = Object.values(host.inline ?? {}).some(({ owner }) => closedIds.has(titleOf(owner)));
      const isAffected = isClosed(host) || host.rules.some(isClosed) || hasClosedPolicy;
      return isAffected ? encodeVirtualHost(closeHost(closePolicies(host, closedIds), closedIds)) : body;
    });
    // The Gateway-wide settings count as part of each host, and are left out once all of those are closed. The access
    // rules stay, for the reason that `closeHost` gives.
    const hasOpenHost = keptHosts.some(({ host }) => !isClosed(host));
    const kept = gatewayWide && (hasOpenHost ? gatewayWide : pick(gatewayWide, ["checks", "inline"]));
    return joinVirtualHosts(configuration, bodies, kept && closePolicies(kept, closedIds));
  },
};

/** Returns the id of a rule's match or of a hostname. These can be closed too, as they may be what Envoy rejects. */
function idOfMatch(match: HttpRule["match"] | string): string {
  return matchId(digest(JSON.stringify(match)));
}

/**
 * Returns what a virtual host is made of: its listener's ExternalAuth filters and the Gateway's policies
 * (`gatewayWide`) if there are any, each policy's inline access rules, each of its rules, and each match and the hostname.
 */
function hostContributions({
  origin,
  hostname,
  auth,
  gatewayWide,
  inline: policies,
  rules,
}: PlacedHost): Contribution[] {
  const matches = [hostname, ...rules.map(({ match }) => match)];
  return [
    ...(auth || gatewayWide ? [fromObject(origin, [auth, gatewayWide])] : []),
    ...policyContributions(policies),
    ...rules.map((rule) => fromObject(rule.origin, rule)),
    ...matches.map((match) => ({ id: idOfMatch(match), isMatch: true, content: match })),
  ];
}

/**
 * Returns the host with its closed parts answering 500. A closed rule keeps its match, so that its requests do not fall
 * through to a less protected rule. It is dropped only if the match is closed too. It also keeps its checks. If
 * closing it removed inline access rules that are at fault, the route would be blamed, and mending the policy would not reopen it.
 */
function closeHost(host: PlacedHost, closedIds: ReadonlySet<string>): PlacedHost {
  const hasHostSettings = host.auth || host.gatewayWide;
  if (hasHostSettings && closedIds.has(titleOf(host.origin))) {
    return { ...host, auth: undefined, rules: [answerAll(host.origin, 500)] };
  }
  const rules: HttpRule[] = [];
  for (const rule of host.rules) {
    const { origin, match, checks } = rule;
    if (!closedIds.has(titleOf(origin))) rules.push(rule);
    else if (!closedIds.has(idOfMatch(match))) rules.push({ ...answerAll(origin, 500), match, checks });
  }
  return { ...host, rules };
}

function policyContributions(policies: InlinePolicies = {}): Contribution[] {
  return Object.values(policies).map((policy) => ({ ...fromObject(policy.owner, policy), isPolicy: true }));
}

/** Returns a host or a Gateway's settings with the inline access rules of the closed policies marked as closed. */
function closePolicies<Level extends PlacedHost | PlacedGatewayWide>(
  level: Level,
  closedIds: ReadonlySet<string>,
): Level {
  const policies = mapValues(level.inline ?? {}, (policy) =>
    closedIds.has(titleOf(policy.owner)) ? { ...policy, closed: true } : policy,
  );
  return { ...level, inline: policies };
}
