import { isIPv4 } from "node:net";
import type { CidrRangeSchema } from "../../../api/envoy/envoy/config/core/v3/address_pb.ts";
import type { AddressRange } from "../../ir/clients.ts";
import type { Init } from "./common.ts";

export const MAPPED = "::ffff:";

/** A dual-stack load balancer may name an IPv4 peer in IPv6's form, and Envoy then takes it for an IPv6 one. */
export function inBothForms(ranges: readonly AddressRange[]): AddressRange[] {
  const mapped = ranges
    .filter(({ address }) => isIPv4(address))
    .map(({ address, length }) => ({ address: MAPPED + address, length: 96 + length }));
  return [...ranges, ...mapped];
}

export function cidrRanges(ranges: readonly AddressRange[] = []): Init<typeof CidrRangeSchema>[] {
  return inBothForms(ranges).map(({ address, length }) => ({ addressPrefix: address, prefixLen: length }));
}
