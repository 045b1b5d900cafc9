// Reads IP addresses and CIDR ranges. An IPv4 address is the same one in any of its IPv4-mapped forms (::ffff:10.0.0.1).
import { isIP } from "node:net";
import ipaddr from "ipaddr.js";
import type { AddressRange } from "../ir/clients.ts";
import { Problem } from "./conditions.ts";

/** The bits that come before the IPv4 address in its mapped form. */
const MAPPED_BITS = 96;

/** From valid addresses and CIDR ranges. Envoy refuses a list that has one range twice, however it is spelled. */
export function addressRanges(texts: readonly string[]): AddressRange[] {
  const all = texts.flatMap((text) => parseRange(text) ?? []).flatMap(inHalvesIfWhole);
  const ranges = new Map(all.map((range) => [`${range.address}/${range.length}`, range]));
  return [...ranges.keys()].sort().flatMap((key) => ranges.get(key) ?? []);
}

/** For texts that no schema has checked. */
export function checkedRanges(texts: readonly string[], field: string): AddressRange[] | Problem {
  const index = texts.findIndex((text) => !parseRange(text));
  if (index < 0) return addressRanges(texts);
  const message = `${field}[${index}] is ${JSON.stringify(texts[index])}. Write an IP address, or a range such as 10.0.0.0/8.`;
  return new Problem("Invalid", message);
}

/** Only IPv4 ranges cover an IPv4 address, whichever form it is in. */
export function within(ranges: readonly AddressRange[], text: string): boolean {
  const address = ipaddr.process(asInEnvoy(text));
  return ranges.some((range) => {
    const network = ipaddr.parse(range.address);
    return network.kind() === address.kind() && address.match(network, range.length);
  });
}

/** Stricter than ipaddr.js, which reads 010.1 as 8.0.0.1, and takes a zone. */
export function isAddress(text: string): boolean {
  return isIP(text) > 0 && !text.includes("%");
}

/** ipaddr.js alone takes ::10.0.0.1 for an IPv4-mapped address. */
function asInEnvoy(address: string): string {
  return address.replace(/^::(?=\d+\.)/, "0:0:0:0:0:0:");
}

function parseRange(text: string): AddressRange | undefined {
  const [, written = "", writtenLength] = /^([^/]+)(?:\/(\d+))?$/.exec(text) ?? [];
  if (!isAddress(written)) return undefined;

  const address = ipaddr.process(asInEnvoy(written));
  const [family, bits] = address.kind() === "ipv4" ? [ipaddr.IPv4, 32] : [ipaddr.IPv6, 128];
  const isMapped = address.kind() === "ipv4" && written.includes(":");
  const length = writtenLength === undefined ? bits : Number(writtenLength) - (isMapped ? MAPPED_BITS : 0);
  // Whoever writes ::ffff:10.0.0.0/8 means 10.0.0.0/8, and not the IPv6 range ::/8.
  if (length < 0 || length > bits) return undefined;
  return { address: family.networkAddressFromCIDR(`${address.toString()}/${length}`).toNormalizedString(), length };
}

/** To Envoy, a filter chain for all addresses is the same as the one for the rest. Two halves are not. */
function inHalvesIfWhole(range: AddressRange): AddressRange[] {
  if (range.length > 0) return [range];
  const halves = range.address.includes(":") ? ["::/1", "8000::/1"] : ["0.0.0.0/1", "128.0.0.0/1"];
  return halves.flatMap((half) => parseRange(half) ?? []);
}
