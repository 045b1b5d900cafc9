import ipaddr from "ipaddr.js";
import type { CidrRangeSchema } from "../../../api/envoy/envoy/config/core/v3/address_pb.ts";
import type { AddressRange } from "../../ir/clients.ts";
import type { Init } from "./common.ts";

export const MAPPED = "::ffff:";
const [MAPPED_NETWORK, MAPPED_BITS] = ipaddr.IPv6.parseCIDR(`${MAPPED}0:0/96`);

/**
 * A dual-stack load balancer may name an IPv4 peer in its IPv4-mapped form, which Envoy takes for an IPv6 address. So
 * each IPv4 range gets that form too, and a wide IPv6 range such as ::/1 gives up the mapped addresses.
 */
export function inBothForms(ranges: readonly AddressRange[]): AddressRange[] {
  const mapped = ranges
    .filter(({ address }) => !address.includes(":"))
    .map(({ address, length }) => ({ address: MAPPED + address, length: MAPPED_BITS + length }));
  const all = [...ranges.flatMap(withoutMapped), ...mapped];
  return [...new Map(all.map((range) => [`${range.address}/${range.length}`, range])).values()];
}

export function cidrRanges(ranges: readonly AddressRange[] = []): Init<typeof CidrRangeSchema>[] {
  return inBothForms(ranges).map(({ address, length }) => ({ addressPrefix: address, prefixLen: length }));
}

function withoutMapped(range: AddressRange): AddressRange[] {
  const network = ipaddr.parse(range.address);
  if (network.kind() === "ipv4" || !MAPPED_NETWORK.match(network, range.length)) return [range];
  return BESIDE_MAPPED.slice(range.length);
}

/** The range at index N has the addresses that first differ from the mapped ones in bit N. */
const BESIDE_MAPPED = Array.from({ length: MAPPED_BITS }, (_, bit): AddressRange => {
  const bytes = MAPPED_NETWORK.toByteArray().map((byte, index) =>
    index === bit >> 3 ? byte ^ (0x80 >> (bit % 8)) : byte,
  );
  const network = ipaddr.IPv6.networkAddressFromCIDR(`${ipaddr.fromByteArray(bytes).toString()}/${bit + 1}`);
  return { address: network.toNormalizedString(), length: bit + 1 };
});
