// Checks a Gateway's `spec.addresses`, and decides which addresses its proxy binds and what is asked of its Service.
// Once the proxy runs, address-assignment.ts compares the addresses that it got with these requests, for status.
import { isIP, isIPv4, SocketAddress } from "node:net";
import { uniq } from "es-toolkit";
import type { GatewayAddress } from "../../../api/gateway/types.ts";
import type { ProxyConfigSpec } from "../../../api/v1alpha1/proxy-config.ts";
import type { Gateway } from "../../ir/gateway.ts";
import type { Field } from "../../object/field.ts";
import { combine, Problem } from "../../object/problem.ts";
import type { Settings } from "../settings.ts";

/** The result of checking a Gateway's `spec.addresses`. */
export interface Addresses {
  /** The addresses that the proxy binds. */
  readonly addresses: readonly string[];
  /** The supported entries of `spec.addresses`. */
  readonly addressRequests: readonly AddressRequest[];
  /** Set if some entry is not supported. The Gateway is then not accepted. */
  readonly badAddress?: Problem;
}

/** One entry of `spec.addresses`. */
export interface AddressRequest {
  /** An IP address in its canonical form. It is undefined if any address will do. */
  readonly value?: string;
  /** From where the address is to be reachable, such as "Cluster". It is empty for the default. */
  readonly routability: string;
}

/** The Gateway API reserves this routability, which promises nothing, and requires that it be served. */
const SENTINEL_ROUTABILITY = "testing.x-k8s.io/sentinel";

/** Whether a request is for the Gateway's ordinary address, such as its load balancer's, and not for a narrower one. */
export function hasDefaultRoutability({ routability }: AddressRequest): boolean {
  return routability === "" || routability === SENTINEL_ROUTABILITY;
}

/**
 * Says what to ask of the proxy's Service. A Gateway that lists addresses, but none of the default routability, gets no
 * load balancer (`clusterOnly`).
 */
export function serviceRequest(requests: readonly AddressRequest[]): Gateway["requested"] {
  const ordinary = requests.filter(hasDefaultRoutability);
  return {
    addresses: uniq(ordinary.flatMap(({ value }) => value ?? [])),
    clusterAddress: requests.find(({ routability, value }) => routability === "Cluster" && value)?.value,
    clusterOnly: requests.length > 0 && ordinary.length === 0,
  };
}

/** Checks the list at `field`, which is a Gateway's `spec.addresses`. */
export function checkAddresses(
  entries: readonly GatewayAddress[],
  field: Field,
  { service }: ProxyConfigSpec,
  { proxies, bindAddress }: Settings,
): Addresses {
  const addressRequests: AddressRequest[] = [];
  const problems: Problem[] = [];
  for (const [index, { type, value, routability = "" }] of entries.entries()) {
    if (type === "IPAddress" && (!value || isIP(value))) {
      addressRequests.push({ value: value ? canonicalAddress(value) : undefined, routability });
    } else {
      const message = `${field.child(index)} is not supported. Use the type IPAddress, with an IP address or no value.`;
      problems.push(new Problem(field.child(index), "UnsupportedAddress", message));
    }
  }
  let badAddress = combine(problems);

  // In a pod, Envoy binds all of the pod's addresses. The requested addresses go on its Service instead.
  if (proxies === "kubernetes") {
    const addresses = [serviceMayUseIPv6(service, addressRequests) ? "::" : bindAddress];
    return { addresses, addressRequests, badAddress };
  }

  // As a local process, Envoy binds the requested addresses itself.
  const ordinary = addressRequests.filter(hasDefaultRoutability);
  if (addressRequests.length > 0 && ordinary.length === 0) {
    const message = "Each of spec.addresses has a routability, which only proxies in pods can have. Remove it.";
    badAddress ??= new Problem(field, "UnsupportedAddress", message);
  }
  const wanted = ordinary.length > 0 ? ordinary.map(({ value }) => value ?? bindAddress) : [bindAddress];
  return { addresses: withoutOverlap(wanted.map(canonicalAddress)), addressRequests, badAddress };
}

function serviceMayUseIPv6(service: ProxyConfigSpec["service"], requests: readonly AddressRequest[]): boolean {
  if (service?.ipFamilies?.includes("IPv6") || service?.ipFamilyPolicy?.endsWith("DualStack")) return true;
  // A Service also takes its family from the cluster IP that it asks for.
  return requests.some(({ value, routability }) => {
    const isClusterIP = routability === "Cluster" || service?.type === "ClusterIP";
    return isClusterIP && value?.includes(":");
  });
}

function canonicalAddress(address: string): string {
  return new SocketAddress({ address, family: isIPv4(address) ? "ipv4" : "ipv6" }).address;
}

/** Drops the addresses that a wildcard among them covers, since a port cannot be bound on both. `::` covers IPv4 too. */
function withoutOverlap(addresses: readonly string[]): string[] {
  if (addresses.includes("::")) return ["::"];
  const hasIPv4Wildcard = addresses.includes("0.0.0.0");
  return uniq(addresses.map((address) => (hasIPv4Wildcard && isIPv4(address) ? "0.0.0.0" : address)));
}
