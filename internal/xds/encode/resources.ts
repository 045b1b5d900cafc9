// The entry to xds/encode: turns the collections of the IR into collections of xDS resources, which xds/server sends.
// Each resource is encoded once, however many proxies get it, and again only when the IR that it is made from changes.
// This file only lists which encoder makes which resources. The encoders are in the files beside it.
//
// A `Collection` is a keyed set of values that is updated incrementally (collection/collection.ts). `derive` and
// `encodeEach` are cached maps over one, `expand` lists the items inside its values without duplicates, and `union`
// merges several. The first argument of each only names the result. A `..._RECOVERY` says what to send if a proxy
// rejects the resource.
import type { Collection } from "../../collection/collection.ts";
import { derive } from "../../collection/derive.ts";
import { expand } from "../../collection/expand.ts";
import type { GatewayBackend } from "../../ir/backend.ts";
import type { Parts } from "../../ir/ir.ts";
import { keyIn, keyInGateway } from "../../ir/keys.ts";
import { Recovery } from "../recovery.ts";
import type { Resource, Resources } from "../resource.ts";
import { encodeAccessFilters, encodeAccessListener, withOwnListener } from "./access/access-listener.ts";
import { encodeJwksCache, jwksCacheOf } from "./access/jwks-cache.ts";
import {
  encodeLimiterCluster,
  encodeLimiterFilter,
  encodeLimiterListener,
  limiterClusterOf,
  limiterFiltersOf,
  limiterOf,
} from "./access/limiter.ts";
import { placeAccessRules } from "./access/placement.ts";
import { encodeSecretsCluster, secretsClusterFor } from "./access/secrets-cluster.ts";
import type { XdsProtocol } from "./bootstrap.ts";
import { subscribingClusters } from "./certificates-by-sni.ts";
import { encodeExternalRelayCluster, encodeExternalRelayListener, externalRelaysFor } from "./checked-dns.ts";
import { encodeCluster } from "./cluster.ts";
import { directoryFor, encodeDirectoryCluster, encodeDirectoryListener, encodeDirectoryRoutes } from "./directory.ts";
import { encodeAssignment } from "./endpoints.ts";
import { DISCOVERED_FILTERS } from "./http/filters.ts";
import { joinedListeners } from "./joined-listeners.ts";
import { joinedRoutes } from "./joined-routes.ts";
import { encodeMirrorRelayCluster, encodeMirrorRelayListener, mirrorRelaysFor } from "./mirror-relay.ts";
import {
  ACCESS_FILTERS_RECOVERY,
  CLUSTER_RECOVERY,
  ENDPOINTS_RECOVERY,
  LIMITER_FILTER_RECOVERY,
  TCP_CHOICE_RECOVERY,
} from "./recovery-strategies.ts";
import { encodeEach, union } from "./stages.ts";
import { encodeTcpChoice, tcpChoiceFor } from "./tcp-choice.ts";
import { encodeTcpProxy } from "./tcp-proxy.ts";
import { usedSecrets } from "./used-secrets.ts";

type IR = { readonly [Part in keyof Parts]: Collection<Parts[Part]> };

/** Adds the encoding stages to the graph that `ir` is in. `protocol` is the variant of xDS that the proxies speak. */
export function buildResources(ir: IR, protocol: XdsProtocol = "delta"): Resources {
  // The ClusterLoadAssignment of each backend, by the backend's name.
  const assignments = derive("encodedEndpoints", ir.endpoints, encodeAssignment);
  // Which access rules the routes hold, and which they call an access listener for.
  const placed = placeAccessRules(ir.accessListeners, ir.virtualHosts, ir.listeners);
  // Postern's internal listeners, each of which becomes resources of several types:
  // - a directory answers 421 or 404 for a Host that reached the wrong HTTPS listener of a port;
  // - an access listener runs one TrafficPolicy's access rules;
  // - a limiter keeps one policy's rate limit counts;
  // - a mirror relay keeps a slow mirror from holding up requests;
  // - an external relay keeps a listed host from leading to a loopback or link-local address.
  const directories = derive("directories", ir.listeners, directoryFor);
  const accessListeners = derive("accessListenersToEncode", placed.accessListeners, withOwnListener);
  const limiters = expand(
    "limiters",
    [placed.accessListeners],
    (listener) => limiterOf(listener, protocol === "delta"),
    keyInGateway,
  );
  const limiterFilters = expand("limiterFilters", [limiters], limiterFiltersOf, keyInGateway);
  const limiterClusters = expand("limiterClusters", [placed.accessListeners], limiterClusterOf, keyInGateway);
  const accessBackends = derive("accessBackends", placed.accessListeners, ({ gateway, name, backend }, read) => {
    const found = read.get(ir.backends, keyIn(gateway, backend));
    return found && { ...found, name };
  });
  const mirrorRelays = expand("mirrorRelays", [ir.backends], mirrorRelaysFor, keyInGateway);
  const externalRelays = expand("externalRelays", [ir.backends], externalRelaysFor, keyInGateway);
  const ports = joinedListeners(ir.listeners);
  return {
    listeners: union("lds", [
      ports.listeners,
      encodeEach("directoryListeners", directories, encodeDirectoryListener),
      // A name is a value of the `stage` label of a metric, so those with "checkpoint" for an access listener stay.
      derive("checkpointListeners", accessListeners, encodeAccessListener),
      derive("limiterListeners", limiters, encodeLimiterListener),
      encodeEach("mirrorRelayListeners", mirrorRelays, encodeMirrorRelayListener),
      encodeEach("externalRelayListeners", externalRelays, encodeExternalRelayListener),
    ]),
    routes: union("rds", [
      joinedRoutes(ir.listeners, placed, ir.largeRouteConfigurations),
      encodeEach("directoryRoutes", directories, encodeDirectoryRoutes),
    ]),
    clusters: union("cds", [
      encodeEach("encodedClusters", ir.backends, encodeBackendCluster, CLUSTER_RECOVERY),
      encodeEach("accessClusters", accessBackends, encodeCluster, CLUSTER_RECOVERY),
      subscribingClusters(ir.certificates),
      encodeEach("directoryClusters", directories, encodeDirectoryCluster),
      encodeEach(
        "secretClusters",
        derive("secretHolders", placed.accessListeners, secretsClusterFor),
        encodeSecretsCluster,
      ),
      encodeEach("encodedLimiterClusters", limiterClusters, encodeLimiterCluster),
      encodeEach("mirrorRelayClusters", mirrorRelays, encodeMirrorRelayCluster),
      encodeEach("externalRelayClusters", externalRelays, encodeExternalRelayCluster),
      encodeEach(
        "jwksClusters",
        expand("jwksCaches", [placed.accessListeners], jwksCacheOf, keyInGateway),
        encodeJwksCache,
      ),
    ]),
    // A backend's endpoints are encoded once, and every Gateway that uses the backend shares those bytes.
    endpoints: derive("eds", ir.backends, (backend, read) => {
      const { gateway, name } = backend;
      const assignment = read.get(assignments, name);
      if (!assignment) return undefined;
      const recovery = new Recovery(ENDPOINTS_RECOVERY, { backend, version: assignment.version });
      return { gateway, name, ...assignment, recovery };
    }),
    secrets: usedSecrets(ir.certificates, ir.listeners, ir.backends, placed.accessListeners),
    extensions: union("ecds", [
      // The HTTP filters stay for as long as their Gateway does, since a listener that drains still needs them.
      expand("filterGroups", [ir.gateways], discoveredFiltersOf, keyInGateway),
      // A TCP choice is the network filter that picks the backend for each connection of a TCP or TLS route.
      encodeEach(
        "encodedTcpChoices",
        derive("tcpChoices", ir.tcpProxies, tcpChoiceFor),
        encodeTcpChoice,
        TCP_CHOICE_RECOVERY,
      ),
      ports.managers,
      encodeEach("encodedTcpProxies", ir.tcpProxies, encodeTcpProxy),
      encodeEach("encodedCheckpoints", accessListeners, encodeAccessFilters, ACCESS_FILTERS_RECOVERY),
      encodeEach("encodedLimiterFilters", limiterFilters, encodeLimiterFilter, LIMITER_FILTER_RECOVERY),
    ]),
  };
}

/** The IR has a backend for the access listener of every policy, but only those that routes call need a cluster. */
function encodeBackendCluster(backend: GatewayBackend): Uint8Array | undefined {
  return backend.target.type === "accessListener" ? undefined : encodeCluster(backend);
}

function discoveredFiltersOf({ name: gateway }: Parts["gateways"]): Resource[] {
  return DISCOVERED_FILTERS.map(({ name, body, version }) => ({ gateway, name, body, version }));
}
