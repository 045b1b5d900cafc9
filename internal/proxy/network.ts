// Finds out whether the proxies' network has only IPv4 or only IPv6, so that the translator can tell which backends they
// cannot reach. It looks at Postern's own interfaces, since the proxies run on its machine or in pods of its cluster.
import { networkInterfaces } from "node:os";
import ipaddr from "ipaddr.js";

function ownAddresses(): string[] {
  try {
    return Object.values(networkInterfaces()).flatMap((list = []) => list.map(({ address }) => address));
  } catch {
    // Some sandboxes do not let a process list them.
    return [];
  }
}

/** The IP family of these addresses, if they have just one. Loopback and link-local ones lead to no backend, and do not count. */
export function onlyFamilyOf(addresses = ownAddresses()): "IPv4" | "IPv6" | undefined {
  const routable = addresses
    .map((address) => ipaddr.parse(address))
    .filter((address) => !["loopback", "linkLocal"].includes(address.range()));
  const hasIPv4 = routable.some((address) => address.kind() === "ipv4");
  const hasIPv6 = routable.some((address) => address.kind() === "ipv6");
  if (hasIPv4 === hasIPv6) return undefined;
  return hasIPv4 ? "IPv4" : "IPv6";
}
