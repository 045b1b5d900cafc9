// Prepares CIDR ranges, such as those of IP lists and trusted proxies, for Envoy. A dual-stack load balancer may name an
// IPv4 client in its IPv4-mapped form (::ffff:192.0.2.1), which Envoy takes for an IPv6 address. The ranges are rewritten
// here so that such a client is in a range exactly when its IPv4 address is.
import { uniqBy } from "es-toolkit";
import ipaddr from "ipaddr.js";
import type { AddressRange } from "../../ir/clients.ts";

const MAPPED_PREFIX = "::ffff:";
const [MAPPED_NETWORK, MAPPED_BITS] = ipaddr.IPv6.parseCIDR(`${MAPPED_PREFIX}0:0/96`);

/**
 * Returns `ranges` with the IPv4-mapped form of each IPv4 range added: 10.0.0.0/8 brings ::ffff:10.0.0.0/104.
 * A wide IPv6 range such as ::/1 is split up, so that it no longer holds the mapped addresses.
 */
export function withIpv4MappedForms(ranges: readonly AddressRange[]): AddressRange[] {
  const mapped = ranges
    .filter(({ address }) => !address.includes(":"))
    .map(({ address, length }) => ({ address: MAPPED_PREFIX + address, length: MAPPED_BITS + length }));
  return uniqBy(
    [...ranges.flatMap(withoutMappedAddresses), ...mapped],
    ({ address, length }) => `${address}/${length}`,
  );
}

/** Returns `withIpv4MappedForms` of the ranges, as the fields of either of Envoy's CidrRange messages. */
export function cidrRanges(ranges: readonly AddressRange[] = []): { addressPrefix: string; prefixLen: number }[] {
  return withIpv4MappedForms(ranges).map(({ address, length }) => ({ addressPrefix: address, prefixLen: length }));
}

/** Returns the range as it is, unless it overlaps ::ffff:0:0/96. Then it returns ranges that cover the rest of it. */
function withoutMappedAddresses(range: AddressRange): AddressRange[] {
  const network = ipaddr.parse(range.address);
  const overlapsMapped = network.kind() === "ipv6" && MAPPED_NETWORK.match(network, range.length);
  return overlapsMapped ? UNMAPPED_RANGES.slice(range.length) : [range];
}

/**
 * Together these hold every IPv6 address that is not IPv4-mapped. The range at index N has the addresses that first differ
 * from the mapped ones in bit N: 8000::/1, 4000::/2, and so on. So those from index N on are what is left of a /N around the mapped ones.
 */
const UNMAPPED_RANGES = Array.from({ length: MAPPED_BITS }, (_, bit): AddressRange => {
  const [byteIndex, mask] = [Math.floor(bit / 8), 0x80 >> (bit % 8)];
  const flipped = MAPPED_NETWORK.toByteArray().map((byte, index) => (index === byteIndex ? byte ^ mask : byte));
  const length = bit + 1;
  const network = ipaddr.IPv6.networkAddressFromCIDR(`${ipaddr.fromByteArray(flipped).toString()}/${length}`);
  return { address: network.toNormalizedString(), length };
});
