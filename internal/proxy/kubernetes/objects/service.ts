import type { V1ServiceSpec } from "@kubernetes/client-node";
import type { Gateway } from "../../../ir/gateway.ts";
import { HEALTH_PORT } from "../../../xds/build/pod-resources.ts";
import { homeOf, selectorOf } from "../names.ts";
import { listenerPorts } from "../ports.ts";

export function serviceName(gateway: Gateway): string {
  return gateway.config.service?.name ?? homeOf(gateway).name;
}

export function serviceType({ config, requested }: Gateway): string {
  if (requested.clusterOnly) return "ClusterIP";
  return config.service?.type ?? (config.hostPorts ? "ClusterIP" : "LoadBalancer");
}

/** Leaves out the settings that its type has no use for, since a class and a Gateway may each have set some. */
export function serviceSpec(gateway: Gateway): V1ServiceSpec {
  const { nodePorts, loadBalancerClass, loadBalancerSourceRanges, externalTrafficPolicy, ipFamilies, ipFamilyPolicy } =
    gateway.config.service ?? {};
  const type = serviceType(gateway);
  const onNodes = type !== "ClusterIP";
  const ports = listenerPorts(gateway).map((each) => ({
    ...each,
    targetPort: each.port,
    nodePort: onNodes ? nodePorts?.find(({ port }) => port === each.port)?.nodePort : undefined,
  }));
  // It goes where Kubernetes or the load balancer can refuse it. As an external IP, it would capture any address.
  const [requested] = gateway.requested.addresses;
  const clusterIP = gateway.requested.clusterAddress ?? (onNodes || gateway.config.hostPorts ? undefined : requested);

  return {
    type,
    selector: selectorOf(gateway),
    // A Service needs a port, and the Gateway keeps its address while none of its listeners is valid.
    ports: ports.length > 0 ? ports : [{ name: `tcp-${HEALTH_PORT}`, port: HEALTH_PORT, protocol: "TCP" }],
    ipFamilies,
    ipFamilyPolicy,
    clusterIP,
    // With Cluster, the proxies would see the nodes' addresses in place of the clients'.
    ...(onNodes && { externalTrafficPolicy: externalTrafficPolicy ?? (type === "LoadBalancer" ? "Local" : undefined) }),
    ...(type === "LoadBalancer" && { loadBalancerClass, loadBalancerSourceRanges, loadBalancerIP: requested }),
  };
}
