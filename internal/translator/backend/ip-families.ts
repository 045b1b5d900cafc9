// Chooses between the IPv4 and IPv6 addresses of a backend, for endpoints.ts. A dual-stack Service lists each pod once for
// each family. Envoy should see each pod as one endpoint, and at an address that the proxy can reach.
import { partition } from "es-toolkit";
import type { Endpoint } from "../../ir/backend.ts";
import type { Endpoint as SliceEndpoint, IpFamily } from "../../table/resources.ts";

/** An address of an EndpointSlice or a Pod, with its port. It becomes an endpoint if it is reachable and ready. */
export type Candidate = SliceEndpoint & Pick<Endpoint, "port" | "fallback">;

interface HasAddress {
  readonly address: string;
}

function familyOf({ address }: HasAddress): IpFamily {
  return address.includes(":") ? "IPv6" : "IPv4";
}

/** Whether an address is a loopback one. A machine can reach those in both families, whatever its network has. */
function isLoopback({ address }: HasAddress): boolean {
  return address === "::1" || address.startsWith("127.");
}

/**
 * Leaves out the addresses that are not in `onlyFamily`, the one family that the proxies have. If that would leave
 * none, they all stay, since an IP route or a NAT may still lead there.
 */
export function reachableAddresses<T extends HasAddress>(
  addresses: readonly T[],
  onlyFamily: IpFamily | undefined,
): readonly T[] {
  if (!onlyFamily) return addresses;
  const reachable = addresses.filter((address) => familyOf(address) === onlyFamily || isLoopback(address));
  return reachable.length > 0 ? reachable : addresses;
}

/**
 * Makes one endpoint of a pod's two addresses. The one in the Service's primary family comes first, and the other is its
 * fallback. `primaryFamily` is called only if both families are listed, and gives undefined unless the Service is dual-stack.
 */
export function mergeDualStackPods(
  candidates: readonly Candidate[],
  primaryFamily: () => IpFamily | undefined,
): readonly Candidate[] {
  if (new Set(candidates.map(familyOf)).size < 2) return candidates;
  const declaredFamily = primaryFamily();
  const [primary, secondary] = partition(candidates, (candidate) => familyOf(candidate) === (declaredFamily ?? "IPv4"));

  const fallbacks = lowestAddressByPod(secondary);
  const merged = primary.map((candidate) => ({
    ...candidate,
    fallback: candidate.pod ? fallbacks.get(candidate.pod) : undefined,
  }));

  // A pod that is only in the secondary family is an endpoint of its own. An address with no `pod` (no targetRef)
  // cannot be paired. It is dropped if the Service is dual-stack, whose primary family lists every server, and
  // otherwise kept.
  const podsInPrimary = new Set(primary.map(({ pod }) => pod));
  const onlyInSecondary = secondary.filter(({ pod }) => (pod ? !podsInPrimary.has(pod) : !declaredFamily));
  return [...merged, ...onlyInSecondary];
}

/**
 * Picks each pod's lowest address, as text. If a pod has several in one family, every controller replica must choose
 * the same, in whatever order it read the slices.
 */
function lowestAddressByPod(candidates: readonly Candidate[]): Map<string, Endpoint["fallback"]> {
  const lowest = new Map<string, Endpoint["fallback"]>();
  for (const { pod, address, port } of candidates) {
    if (!pod) continue;
    const other = lowest.get(pod);
    if (!other || `${address} ${port}` < `${other.address} ${other.port}`) lowest.set(pod, { address, port });
  }
  return lowest;
}

/** Counts the pods that are listed in both families, so that the per-namespace limits count each as one endpoint. */
export function countPodsInBothFamilies(endpoints: readonly SliceEndpoint[]): number {
  const podsIn = (family: IpFamily): Set<string | undefined> =>
    new Set(endpoints.filter((endpoint) => endpoint.pod && familyOf(endpoint) === family).map(({ pod }) => pod));
  const inIPv6 = podsIn("IPv6");
  return [...podsIn("IPv4")].filter((pod) => inIPv6.has(pod)).length;
}
