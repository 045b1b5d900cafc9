// Gathers the backends that each Gateway needs, from its listeners, its routes and their policies, and adds the Gateway's
// own settings to them. Each becomes one Envoy cluster, which all the rules that name it share.
//
// Each collection here is keyed by Gateway and backend name. `derive` is a cached map over a collection, and `expand` a
// cached flatMap whose items get keys of their own. A derived entry is recomputed when its source, or anything that it
// got through `read`, changes (see collection/collection.ts).
import type { Collection } from "../../collection/collection.ts";
import { derive } from "../../collection/derive.ts";
import { expand } from "../../collection/expand.ts";
import type { AccessListener } from "../../ir/access.ts";
import type { Backend, GatewayBackend } from "../../ir/backend.ts";
import { keyInGateway } from "../../ir/keys.ts";
import { Problem } from "../../object/problem.ts";
import { keyOf } from "../../object/ref.ts";
import { allListeners, type CheckedGateway } from "../gateway/gateways.ts";
import { carriesHttp } from "../gateway/listeners.ts";
import { streamBackends } from "../host/stream/forwarding.ts";
import type { Stream } from "../host/stream/streams.ts";
import type { PolicyAncestors } from "../policy/ancestors.ts";
import type { AccessListenerDefinition } from "../policy/traffic/access-listeners.ts";
import { backendsNeededBy } from "../policy/traffic/effective-policy.ts";
import type { MissingTarget } from "../policy/traffic/missing-targets.ts";
import { type Route, servedOn } from "../route/routes.ts";
import { POLICY_SERVICE_KEY, type PolicyServiceAddress } from "../../ir/policy-service.ts";
import { limitToken } from "../../ir/shared-limits.ts";
import { leadsToPolicyService, withServiceAddress } from "./policy-service.ts";
import { connectionSettingsOf } from "./connection-settings.ts";

/**
 * Anything that needs backends on a Gateway. A `Stream` is a TCP, TLS or UDP route on its listener. A `MissingTarget`
 * is a TrafficPolicy that goes on protecting traffic after its target was renamed or deleted.
 */
type BackendConsumer = CheckedGateway | Stream | MissingTarget | Route<unknown>;

/** Gives each backend once for each Gateway that needs it. It stays there for as long as anything names it. */
export function namedBackends(
  gateways: Collection<CheckedGateway>,
  streams: Collection<Stream>,
  missingTargets: Collection<MissingTarget>,
  httpRoutes: readonly Collection<Route<unknown>>[],
): Collection<GatewayBackend> {
  return expand<BackendConsumer, GatewayBackend>(
    "namedBackends",
    [gateways, streams, missingTargets, ...httpRoutes],
    backendsNamedBy,
    keyInGateway,
  );
}

/**
 * Lists the backends that one consumer needs. The four types have no tag, so each is told by a field that only it has.
 */
function backendsNamedBy(consumer: BackendConsumer): GatewayBackend[] {
  const isGateway = "sets" in consumer;
  if (isGateway) return onGateway(keyOf(consumer.metadata), backendsOfGateway(consumer));
  const isStream = "shares" in consumer;
  if (isStream) return onGateway(consumer.listener.gateway, streamBackends(consumer));
  const isMissingTarget = "protection" in consumer;
  if (isMissingTarget)
    return carriesHttp(consumer.listener)
      ? onGateway(consumer.listener.gateway, backendsNeededBy(consumer.protection))
      : [];
  return consumer.listeners.flatMap((listener) => onGateway(listener.gateway, servedOn(consumer, listener).backends));
}

function onGateway(gateway: string, backends: readonly Backend[]): GatewayBackend[] {
  return backends.map((backend) => ({ gateway, ...backend, connection: connectionSettingsOf(backend) }));
}

/** Lists the backends that a Gateway needs even with no routes. */
function backendsOfGateway(gateway: CheckedGateway): Backend[] {
  const { collector: traceCollector, logCollector } = gateway;
  const listeners = allListeners(gateway);
  const backends = [
    ...listeners.flatMap((listener) => listener.backends),
    // A request that matches no rule falls under its listener's policies too.
    ...listeners.filter(carriesHttp).flatMap(({ policy }) => backendsNeededBy(policy)),
  ];
  if (traceCollector) backends.push(traceCollector);
  if (logCollector && !(logCollector instanceof Problem)) backends.push(logCollector);
  return backends;
}

const HTTP_PROTOCOLS = new Set<Backend["protocol"]>(["http1", "h2c", "auth", "auth-h2c"]);

/** Adds to each backend what depends on its Gateway: the HTTP/2 window, the limits on responses and the client certificate. */
export function backendCollection(
  named: Collection<GatewayBackend>,
  gateways: Collection<CheckedGateway>,
  policyAncestors: PolicyAncestors,
  policyService: Collection<PolicyServiceAddress> | undefined,
): Collection<GatewayBackend> {
  // Each of these picks out one setting of a Gateway, so that an edit of anything else in it recomputes no backend.
  const clientCertificates = derive("clientCertificates", gateways, ({ clientCertificate }) => clientCertificate);
  const streamWindows = derive("streamWindows", gateways, ({ config }) => config.limits?.streamWindowKiB);
  const responseLimits = derive("responseLimits", gateways, ({ config: { limits = {} } }) => {
    if (!limits.responseHeadersKiB && !limits.responseHeaderCount) return undefined;
    return { maxResponseHeadersKiB: limits.responseHeadersKiB, maxResponseHeaderCount: limits.responseHeaderCount };
  });

  return derive("backends", named, (asNamed, read): GatewayBackend => {
    const { gateway, protocol, tls, target } = asNamed;
    if (leadsToPolicyService(asNamed)) {
      const address = policyService && read.get(policyService, POLICY_SERVICE_KEY);
      return address ? withServiceAddress(asNamed, address) : asNamed;
    }
    const streamWindowKiB = protocol === "h2c" ? read.get(streamWindows, gateway) : undefined;
    // The cluster of an access listener (see below) keeps fixed limits. If it followed the Gateway's, a change to them
    // would replace the cluster and fail the checks in flight.
    const takesLimits = HTTP_PROTOCOLS.has(protocol) && target.type !== "accessListener";
    const limits = takesLimits ? read.get(responseLimits, gateway) : undefined;
    const backend = streamWindowKiB || limits ? { ...asNamed, ...limits, streamWindowKiB } : asNamed;
    // A policy's `status.ancestors` has room for only so many Gateways, and the Gateway API forbids serving the policy
    // on any further one. There the backend gets no traffic, which is what `tls: "refused"` means.
    if (policyAncestors.excludes(read, backend)) return { ...backend, tls: "refused" };

    // The Gateway's client certificate is for Services with a BackendTLSPolicy. An XBackend has its own or none, and
    // hosts outside the cluster are not shown the Gateway's.
    const isService = target.type !== "pool" && target.ref.kind === "Service";
    const hasVerifiedTls = typeof tls === "object" && !!tls.bundle;
    if (!isService || !hasVerifiedTls || tls.clientCertificate) return backend;
    const clientCertificate = read.get(clientCertificates, gateway);
    // A backend that was to see a client certificate must not be reached without it.
    if (clientCertificate instanceof Problem) return { ...backend, tls: "refused" };
    return { ...backend, tls: { ...tls, clientCertificate } };
  });
}

/**
 * Gives the access listeners that each Gateway's proxy runs. Those are the listeners inside Envoy that check access rules.
 * Routes call one as they would a backend, so a proxy needs exactly those that are among its backends.
 */
export function accessListenerCollection(
  named: Collection<GatewayBackend>,
  definitions: Collection<AccessListenerDefinition>,
  policyService: Collection<PolicyServiceAddress> | undefined,
): Collection<AccessListener> {
  // The name is a value of the `stage` label of a metric, so it stays.
  return derive("checkpoints", named, ({ gateway, name, target }, read) => {
    if (target.type !== "accessListener") return undefined;
    const definition = read.get(definitions, name);
    if (!definition) return undefined;
    const checksPasswords = definition.basicAuth?.needsService;
    const sharesLimits = definition.rateLimits?.some(({ shared }) => shared);
    const address = (checksPasswords || sharesLimits) && policyService && read.get(policyService, POLICY_SERVICE_KEY);
    if (!address) return { gateway, ...definition };
    const scope = { gateway, namespace: definition.owner.namespace ?? "" };
    return {
      gateway,
      ...definition,
      ...(checksPasswords && { serviceToken: address.token }),
      ...(sharesLimits && { limitToken: limitToken(address.limitKey, scope), limitTimeoutMs: address.limitTimeoutMs }),
    };
  });
}
