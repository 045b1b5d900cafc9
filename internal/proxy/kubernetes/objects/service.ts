// Builds the Service through which clients reach a Gateway's proxy pods. It has a port for each of the Gateway's ports,
// and takes its type and other settings from the ProxyConfig and from `spec.addresses`.
import type { V1ServiceSpec } from "@kubernetes/client-node";
import type { Gateway } from "../../../ir/gateway.ts";
import { HEALTH_PORT } from "../../../xds/encode/pod-resources.ts";
import { generatedName, podSelector } from "../names.ts";
import { listenerPorts } from "../ports.ts";

/**
 * Returns the name that the ProxyConfig gives the Service, or else the name of the Gateway's other generated objects.
 */
export function serviceName(gateway: Gateway): string {
  return gateway.config.service?.name ?? generatedName(gateway).name;
}

/**
 * Returns the Service's type: ClusterIP if `spec.addresses` asks for a Gateway inside the cluster only, or else the
 * configured type. The default is LoadBalancer, except with host ports, where clients go straight to the nodes.
 */
export function serviceType({ config, requested }: Gateway): string {
  if (requested.clusterOnly) return "ClusterIP";
  return config.service?.type ?? (config.hostPorts ? "ClusterIP" : "LoadBalancer");
}

/**
 * Returns the spec. Settings that the Service's type has no use for are left out, since the class's ProxyConfig may
 * have set them for another type than the Gateway's chooses.
 */
export function serviceSpec(gateway: Gateway): V1ServiceSpec {
  const { nodePorts, loadBalancerClass, loadBalancerSourceRanges, externalTrafficPolicy, ipFamilies, ipFamilyPolicy } =
    gateway.config.service ?? {};
  const type = serviceType(gateway);
  const hasNodePorts = type !== "ClusterIP";
  const ports = listenerPorts(gateway).map((listener) => ({
    ...listener,
    targetPort: listener.port,
    nodePort: hasNodePorts ? nodePorts?.find(({ port }) => port === listener.port)?.nodePort : undefined,
  }));
  // A requested address becomes the cluster IP or the load balancer IP, where Kubernetes or the load balancer can
  // refuse it. It is never put in `externalIPs`, which would let a Gateway capture the traffic to any address.
  const [requested] = gateway.requested.addresses;
  const isReachedByClusterIP = !hasNodePorts && !gateway.config.hostPorts;
  const clusterIP = gateway.requested.clusterAddress ?? (isReachedByClusterIP ? requested : undefined);
  // With the policy Cluster, the proxies would see the nodes' addresses in place of the clients'.
  const defaultTrafficPolicy = type === "LoadBalancer" ? "Local" : undefined;

  return {
    type,
    selector: podSelector(gateway),
    // A Service needs a port, and the Gateway keeps its address while none of its listeners is valid.
    ports: ports.length > 0 ? ports : [{ name: `tcp-${HEALTH_PORT}`, port: HEALTH_PORT, protocol: "TCP" }],
    ipFamilies,
    ipFamilyPolicy,
    clusterIP,
    ...(hasNodePorts && { externalTrafficPolicy: externalTrafficPolicy ?? defaultTrafficPolicy }),
    ...(type === "LoadBalancer" && { loadBalancerClass, loadBalancerSourceRanges, loadBalancerIP: requested }),
  };
}
