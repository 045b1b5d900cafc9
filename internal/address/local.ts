// The *local addresses*: those that lead to the machine itself or to its link, where a cloud's metadata service is. A
// host from the operator's `externalHosts` may have one only if its entry says so. The translator checks IP addresses,
// and the proxies and OIDC discovery check what a name resolves to.
import { isIP } from "node:net";
import ipaddr from "ipaddr.js";

/** The IPv4 ranges count in their IPv4-mapped form too. */
export const LOCAL_RANGES: readonly { readonly address: string; readonly length: number }[] = [
  // Linux takes a connection to 0.0.0.0 or :: for one to loopback.
  { address: "0.0.0.0", length: 8 },
  { address: "127.0.0.0", length: 8 },
  { address: "169.254.0.0", length: 16 },
  // This holds :: and ::1.
  { address: "::", length: 127 },
  { address: "fe80::", length: 10 },
  // AWS has its link's services here, though these are unique local addresses.
  { address: "fd00:ec2::", length: 32 },
];

const NETWORKS = LOCAL_RANGES.map(({ address, length }) => ({ network: ipaddr.parse(address), length }));

/** Whether the text is an IP address, and a local one. */
export function isLocalAddress(text: string): boolean {
  if (!isIP(text)) return false;
  // A zone, as in fe80::1%eth0, is only for a link's addresses.
  if (text.includes("%")) return true;
  const address = ipaddr.process(text);
  return NETWORKS.some(({ network, length }) => network.kind() === address.kind() && address.match(network, length));
}
