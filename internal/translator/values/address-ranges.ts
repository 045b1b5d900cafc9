// Reads the IP addresses and CIDR ranges that users write, as in IP lists and trusted proxies, into the IR's ranges.
// ipaddr.js does the arithmetic. What this file adds is that a text must mean the same here as it does to Envoy, and that
// an IPv4 address is the same one in its IPv4-mapped form (::ffff:10.0.0.1).
import { isIP } from "node:net";
import ipaddr from "ipaddr.js";
import type { AddressRange } from "../../ir/clients.ts";
import type { Field } from "../../object/field.ts";
import { invalid, type Problem } from "../../object/problem.ts";

/** The number of bits that come before the IPv4 address in its mapped form. */
const MAPPED_BITS = 96;

/**
 * Gives the ranges for valid addresses and CIDR ranges, sorted and each once. Envoy refuses a list that has one range
 * twice, however it is spelled.
 */
export function addressRanges(texts: readonly string[]): AddressRange[] {
  const ranges = texts.flatMap((text) => parseRange(text) ?? []).flatMap(splitZeroLengthRange);
  const byText = new Map(ranges.map((range) => [`${range.address}/${range.length}`, range]));
  return [...byText.keys()].sort().map((text) => byText.get(text) as AddressRange);
}

/** Does as `addressRanges` for texts that no schema has checked, and gives a problem for the first that is invalid. */
export function checkedRanges(texts: readonly string[], field: Field): AddressRange[] | Problem {
  const invalidIndex = texts.findIndex((text) => !parseRange(text));
  if (invalidIndex < 0) return addressRanges(texts);
  return invalid(
    field.child(invalidIndex),
    `is ${JSON.stringify(texts[invalidIndex])}. Write an IP address, or a range such as 10.0.0.0/8.`,
  );
}

/** Whether one of the ranges contains an address. Only IPv4 ranges contain an IPv4 address, even in its mapped form. */
export function within(ranges: readonly AddressRange[], text: string): boolean {
  const address = parseAddress(text);
  return ranges.some((range) => {
    const network = ipaddr.parse(range.address);
    return network.kind() === address.kind() && address.match(network, range.length);
  });
}

/** Whether a text is an IP address. This is stricter than ipaddr.js, which reads 010.1 as 8.0.0.1, and accepts a zone. */
export function isAddress(text: string): boolean {
  return isIP(text) > 0 && !text.includes("%");
}

/** Parses an address, and gives the IPv4 address for a mapped one. */
function parseAddress(text: string): ipaddr.IPv4 | ipaddr.IPv6 {
  // ipaddr.js takes ::10.0.0.1 for a mapped address too, and Envoy does not. With its zeros written out, ipaddr.js
  // reads it as plain IPv6.
  return ipaddr.process(text.replace(/^::(?=\d+\.)/, "0:0:0:0:0:0:"));
}

/** Parses "ADDRESS" or "ADDRESS/LENGTH", and clears the host bits. */
function parseRange(text: string): AddressRange | undefined {
  const [, writtenAddress = "", writtenLength] = /^([^/]+)(?:\/(\d+))?$/.exec(text) ?? [];
  if (!isAddress(writtenAddress)) return undefined;

  const address = parseAddress(writtenAddress);
  const isIPv4 = address.kind() === "ipv4";
  const maxLength = isIPv4 ? 32 : 128;
  // The length of a mapped range counts all 128 bits, so ::ffff:10.0.0.0/104 is 10.0.0.0/8.
  const mappedBits = isIPv4 && writtenAddress.includes(":") ? MAPPED_BITS : 0;
  const length = writtenLength === undefined ? maxLength : Number(writtenLength) - mappedBits;
  // ::ffff:10.0.0.0/8 is refused. Whoever writes it means 10.0.0.0/8, but as it stands it is the IPv6 range ::/8.
  if (length < 0 || length > maxLength) return undefined;

  const family = isIPv4 ? ipaddr.IPv4 : ipaddr.IPv6;
  return { address: family.networkAddressFromCIDR(`${address.toString()}/${length}`).toNormalizedString(), length };
}

/** Splits a /0 in two. Envoy takes a filter chain that matches a /0 for a duplicate of the one that matches any address. */
function splitZeroLengthRange(range: AddressRange): AddressRange[] {
  if (range.length > 0) return [range];
  const halves = range.address.includes(":") ? ["::/1", "8000::/1"] : ["0.0.0.0/1", "128.0.0.0/1"];
  return halves.map((half) => parseRange(half) as AddressRange);
}
