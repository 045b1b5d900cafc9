// From the IR to xDS resources. Each is encoded once, however many proxies get it.
import type { Collection } from "../../collection/collection.ts";
import { derive } from "../../collection/derive.ts";
import { expand } from "../../collection/expand.ts";
import { keyInGateway } from "../../ir/gateway.ts";
import type { Parts } from "../../ir/ir.ts";
import { Makeup, type Resources } from "../resource.ts";
import type { XdsProtocol } from "./bootstrap.ts";
import { encodeCheckpoint, encodeCheckpointListener, withOwnListener } from "./checkpoint/checkpoint.ts";
import { encodeJwksCache, jwksCacheOf } from "./checkpoint/jwks-cache.ts";
import {
  encodeLimiterCluster,
  encodeLimiterFilter,
  encodeLimiterListener,
  limiterClusterOf,
  limiterFiltersOf,
  limiterOf,
} from "./checkpoint/limiter.ts";
import { encodeSecretHolder, secretHolderOf } from "./checkpoint/secret-holder.ts";
import { encodeCluster } from "./cluster.ts";
import { directoryOf, encodeDirectoryCluster, encodeDirectoryListener, encodeDirectoryRoutes } from "./directory.ts";
import { assignmentOf } from "./endpoints.ts";
import { FILTER_GROUP } from "./http/filters.ts";
import { joinedListeners } from "./joined-listeners.ts";
import { joinedRoutes } from "./joined-routes.ts";
import { CHECKPOINT, CLUSTER, ENDPOINTS, LIMITER_FILTER, TCP_CHOICE } from "./recipes.ts";
import { encodeEach, union } from "./stages.ts";
import { choiceOf, encodeChoice } from "./tcp-choice.ts";
import { encodeTcpProxy } from "./tcp-proxy.ts";
import { usedSecrets } from "./used-secrets.ts";

type IR = { readonly [Part in keyof Parts]: Collection<Parts[Part]> };

export function buildResources(ir: IR, protocol: XdsProtocol = "delta"): Resources {
  const assignments = derive("encodedEndpoints", ir.endpoints, assignmentOf);
  const directories = derive("directories", ir.listeners, directoryOf);
  const checkpoints = derive("checkpointsWithListeners", ir.checkpoints, withOwnListener);
  const limiters = expand("limiters", [ir.checkpoints], (each) => limiterOf(each, protocol), keyInGateway);
  const limiterFilters = expand("limiterFilters", [limiters], limiterFiltersOf, keyInGateway);
  const limiterClusters = expand("limiterClusters", [ir.checkpoints], limiterClusterOf, keyInGateway);
  return {
    listeners: union("lds", [
      joinedListeners(ir.listeners),
      encodeEach("directoryListeners", directories, encodeDirectoryListener),
      encodeEach("checkpointListeners", checkpoints, encodeCheckpointListener),
      encodeEach("limiterListeners", limiters, encodeLimiterListener),
    ]),
    routes: union("rds", [
      joinedRoutes(ir.listeners, ir.virtualHosts),
      encodeEach("directoryRoutes", directories, encodeDirectoryRoutes),
    ]),
    clusters: union("cds", [
      encodeEach("encodedClusters", ir.backends, encodeCluster, CLUSTER),
      encodeEach("directoryClusters", directories, encodeDirectoryCluster),
      encodeEach("secretClusters", derive("secretHolders", ir.checkpoints, secretHolderOf), encodeSecretHolder),
      encodeEach("encodedLimiterClusters", limiterClusters, encodeLimiterCluster),
      encodeEach("jwksClusters", expand("jwksCaches", [ir.checkpoints], jwksCacheOf, keyInGateway), encodeJwksCache),
    ]),
    endpoints: derive("eds", ir.backends, (backend, read) => {
      const { gateway, name } = backend;
      const assignment = read.get(assignments, name);
      return (
        assignment && {
          gateway,
          name,
          ...assignment,
          makeup: new Makeup(ENDPOINTS, [backend, assignment.version]),
        }
      );
    }),
    secrets: usedSecrets(ir.certificates, ir.listeners, ir.backends, ir.checkpoints),
    extensions: union("ecds", [
      // For as long as the Gateway lasts, since a listener that drains still needs it.
      derive("filterGroups", ir.gateways, ({ name }) => ({ ...FILTER_GROUP, gateway: name })),
      encodeEach("encodedTcpChoices", derive("tcpChoices", ir.tcpProxies, choiceOf), encodeChoice, TCP_CHOICE),
      encodeEach("encodedTcpProxies", ir.tcpProxies, encodeTcpProxy),
      encodeEach("encodedCheckpoints", checkpoints, encodeCheckpoint, CHECKPOINT),
      encodeEach("encodedLimiterFilters", limiterFilters, encodeLimiterFilter, LIMITER_FILTER),
    ]),
  };
}
