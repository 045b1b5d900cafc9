// Sums up what the cluster says of one Gateway's pods and Service: its addresses, which ports are open, and why it is
// not serving. The translator turns that report into the Gateway's status. Every controller replica works it out alike,
// so all serve the same configuration.
import { isIPv4 } from "node:net";
import type { V1ServiceSpec } from "@kubernetes/client-node";
import { uniq } from "es-toolkit";
import type { Read } from "../../collection/derive.ts";
import type { Gateway, Port } from "../../ir/gateway.ts";
import type { PortReport, ProxyReport } from "../../ir/report.ts";
import { objectTitle } from "./kinds.ts";
import { generatedName } from "./names.ts";
import { serviceName, serviceType } from "./objects/service.ts";
import type { Observed, Pod } from "./observed.ts";
import { isReservedPort } from "./ports.ts";

/** The CRD's limit on `status.addresses`. */
const MAX_ADDRESSES = 16;

const NO_DAEMONSET_PODS =
  "The DaemonSet has no pod yet. Host ports need a namespace at the privileged Pod Security level; see its events.";

/**
 * Returns the report on one Gateway, or undefined for one that is invalid and has no objects. `observed` has the
 * cluster's generated objects and pods, and a change to whatever is looked up through `read` makes this run again.
 * `writeError` is why one of the Gateway's objects could not be written.
 */
export function reportOnPods(
  gateway: Gateway,
  observed: Observed,
  read: Read,
  writeError: string | undefined,
): ProxyReport | undefined {
  // `frozen` means that the Gateway's ProxyConfig settings or its addresses are invalid, so no proxy is started for it.
  if (gateway.frozen && read.count(observed.objectsByGateway, gateway.name) === 0) return undefined;
  const name = generatedName(gateway);
  const serviceId = objectTitle("Service", { namespace: name.namespace, name: serviceName(gateway) });
  const stored = read.get(observed.objects, serviceId);
  const service = stored?.gateway === gateway.name ? (stored.object.spec as V1ServiceSpec) : undefined;
  // A Deployment's pods still serve the Service while a DaemonSet replaces it, but they have no host ports.
  const pods = read
    .lookup(observed.podsByGateway, gateway.name)
    .filter(({ workload }) => !gateway.config.hostPorts || workload === "DaemonSet");
  const hasReadyPod = pods.some(({ ready }) => ready);

  const assigned =
    service && assignedAddresses(gateway, service, read.get(observed.loadBalancerAddresses, serviceId) ?? [], pods);
  const addresses = (gateway.config.addresses ?? assigned)?.slice(0, MAX_ADDRESSES);
  const podError = hasReadyPod
    ? undefined
    : (read.get(observed.podCreationErrors, objectTitle("Deployment", name)) ??
      pods.find((pod) => pod.trouble)?.trouble);
  const readyService = hasReadyPod ? service : undefined;
  return {
    addresses,
    clusterAddresses: service?.clusterIPs,
    ports: Object.fromEntries(gateway.ports.map((port) => [port.name, portReport(port, readyService)])),
    // Only the first of these is reported.
    problem:
      clusterAddressProblem(gateway, service, writeError) ??
      resourceProblem(writeError ?? podError) ??
      addressProblem(gateway, addresses, serviceId) ??
      (hasReadyPod ? undefined : pendingProblem(gateway, pods)),
  };
}

function resourceProblem(message: string | undefined): ProxyReport["problem"] {
  return message ? { reason: "NoResources", message } : undefined;
}

function pendingProblem({ config }: Gateway, pods: readonly Pod[]): ProxyReport["problem"] {
  const message = config.hostPorts && pods.length === 0 ? NO_DAEMONSET_PODS : "No proxy is ready yet.";
  return { reason: "Pending", message };
}

/**
 * Returns the state of one port: `listening` if the Service has it, and `reserved` if it is the Gateway's but is not
 * open yet. `service` is undefined while no pod is ready behind it.
 */
function portReport(wanted: Port, service: V1ServiceSpec | undefined): PortReport {
  if (isReservedPort(wanted)) {
    return {
      state: "unavailable",
      message: `Port ${wanted.port} is the proxy's own, for health or metrics. Choose another.`,
    };
  }
  const isOpen = service?.ports?.some(({ port, protocol }) => port === wanted.port && protocol === wanted.transport);
  return { state: isOpen ? "listening" : "reserved" };
}

/**
 * Returns the addresses at which clients reach the Gateway, or undefined if they are not known. Readiness has no part
 * in this: external-dns would delete the records of a Gateway whose pods restart.
 */
function assignedAddresses(
  gateway: Gateway,
  service: V1ServiceSpec,
  loadBalancerAddresses: readonly string[],
  pods: readonly Pod[],
): readonly string[] | undefined {
  const type = serviceType(gateway);
  if (type === "LoadBalancer") return loadBalancerAddresses;
  if (type === "ClusterIP" && !gateway.config.hostPorts) return service.clusterIPs;
  // Otherwise clients go to the pods' nodes. A dual-stack node has an address in each family, but a host port takes only
  // the family that Envoy binds, and a node port only those that the Service has.
  const isReachable = (address: string): boolean =>
    gateway.config.hostPorts
      ? isIPv4(address) || gateway.addresses.includes("::")
      : (service.ipFamilies?.includes(isIPv4(address) ? "IPv4" : "IPv6") ?? true);
  const nodes = uniq(pods.flatMap(({ hostIPs }) => hostIPs))
    .filter(isReachable)
    .sort();
  return nodes.length > 0 ? nodes : undefined;
}

/**
 * Reports a requested cluster IP that was not assigned. If a write has failed and the Service lacks the cluster IP that
 * the Gateway asks for, that address is the likely cause.
 */
function clusterAddressProblem(
  { requested: { clusterAddress } }: Gateway,
  service: V1ServiceSpec | undefined,
  writeError: string | undefined,
): ProxyReport["problem"] {
  if (!writeError || !clusterAddress || service?.clusterIPs?.includes(clusterAddress)) return undefined;
  return {
    reason: "AddressNotAssigned",
    message: `${clusterAddress}, in spec.addresses, cannot be had. ${writeError}`,
  };
}

/**
 * Says why the Gateway lacks an address that it asked for, or has none at all. `service` is the title of its Service.
 */
function addressProblem(
  { requested }: Gateway,
  addresses: readonly string[] | undefined,
  service: string,
): ProxyReport["problem"] {
  const [missing] = requested.addresses.filter((address) => !addresses?.includes(address));
  if (missing && requested.addresses.length > 1) {
    return {
      reason: "AddressNotUsable",
      message: `${service} can ask for only one address. Keep one in spec.addresses.`,
    };
  }
  if (missing && addresses?.length) {
    return {
      reason: "AddressNotUsable",
      message: `${service} did not get ${missing}. Ask for an address that it can have, or for none.`,
    };
  }
  // Undefined means that the addresses are not known, as before the Service exists.
  if (addresses?.length !== 0) return undefined;
  const message = `${service} has no address yet. If the cluster has no load balancers, set service.type in a ProxyConfig.`;
  return { reason: "AddressNotAssigned", message };
}
