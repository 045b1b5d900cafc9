// Warnings that `postern check --cluster` prints before an upgrade from the first release, about changes to a Gateway's
// Service, client certificate and connections. There is one function for each change in behaviour. It returns a warning
// for each Gateway that the change affects, and is registered in revision-1.ts.
//
// `table` holds the cluster's objects as they are written, and `ir` holds their translation by this release, in which a
// Gateway's `config` is its merged ProxyConfigs. `operator.settings` are the flags that Postern runs with.
import type { Problem } from "../../../object/problem.ts";
import { keyOf } from "../../../object/ref.ts";
import { type Snapshot, valuesIn } from "../../snapshot.ts";
import { type Installation, upgradeStep } from "./step.ts";

/** After the upgrade, a LoadBalancer Service gets `externalTrafficPolicy: Local` by default. */
export function localTrafficPolicy({ ir, operator }: Installation): Problem[] {
  if (operator.settings.proxies !== "kubernetes") return [];
  return valuesIn(ir.gateways)
    .filter(({ requested, config: { service, hostPorts } }) => {
      // With no `service.type`, the Service is a LoadBalancer unless the pods use host ports.
      const isLoadBalancer = service?.type ? service.type === "LoadBalancer" : !hostPorts;
      // `clusterOnly`: the Gateway's `spec.addresses` asks to be reachable only from inside the cluster.
      return isLoadBalancer && !requested.clusterOnly && !service?.externalTrafficPolicy;
    })
    .map(({ ref }) =>
      upgradeStep(
        "Gateway",
        ref,
        "Its Service will get externalTrafficPolicy: Local, so access rules see clients' addresses in place of the nodes', and the load balancer must first find the nodes that have a proxy. " +
          "To choose that moment, set service.externalTrafficPolicy: Cluster in its ProxyConfig, and remove it later.",
      ),
    );
}

/**
 * After the upgrade, a Service annotation from a Gateway's own ProxyConfig wins over one in `spec.infrastructure`. This
 * does not warn of annotations that the platform team's ProxyConfig overrides, since the Gateway's status reports those.
 */
export function ownAnnotationsWin({ table, operator }: Installation): Problem[] {
  if (operator.settings.proxies !== "kubernetes") return [];
  return valuesIn(table.gateways).flatMap(({ metadata, spec }) => {
    const { annotations = {}, parametersRef } = spec.infrastructure ?? {};
    const config = parametersRef && table.proxyConfigs.get(keyOf({ namespace: metadata.namespace, ...parametersRef }));
    return Object.entries(config?.spec.service?.annotations ?? {})
      .filter(([name, value]) => annotations[name] !== undefined && annotations[name] !== value)
      .map(([name]) =>
        upgradeStep(
          "Gateway",
          metadata,
          `Its Service will get the annotation ${name} from its ProxyConfig, not from spec.infrastructure. Give the two one value.`,
        ),
      );
  });
}

/** The first release ignores `spec.backendTLS`, which older CRDs have. After the upgrade it is used. */
export function olderBackendTlsRead({ table }: Snapshot): Problem[] {
  return valuesIn(table.gateways)
    .filter(({ spec }) => "backendTLS" in spec)
    .map(({ metadata }) =>
      upgradeStep(
        "Gateway",
        metadata,
        "spec.backendTLS is ignored now, and will be used. Check that its certificate is valid, or remove it.",
      ),
    );
}

/** After the upgrade, an HTTP/2 connection carries fewer streams by default. */
export function fewerStreams({ ir, routes }: Installation): Problem[] {
  const withGrpc = new Set(
    valuesIn(routes.GRPCRoute).flatMap(({ listeners }) => listeners.map(({ gateway }) => gateway)),
  );
  const message =
    "An HTTP/2 connection will carry 100 streams, not 1,024. If its gRPC clients hold more on one, set limits.concurrentStreams in its ProxyConfig.";
  return valuesIn(ir.gateways)
    .filter(({ name, config }) => withGrpc.has(name) && !config.limits?.concurrentStreams)
    .map(({ ref }) => upgradeStep("Gateway", ref, message));
}
