// Works out for `postern explain` whom Envoy takes for the client of a request, and which forwarding headers it keeps.
// That depends on whether the peer is a trusted proxy. It mirrors what xds/encode/client-address.ts sets up.
import { type AddressRange, type ClientSettings, UNKNOWN_CLIENT } from "../../ir/clients.ts";
import { ENTRIES_KEPT, FORWARDING_HEADERS, MOST_ENTRIES, PORTS_STRIPPED } from "../../ir/forwarding-headers.ts";
import { isAddress, within } from "../../translator/values/address-ranges.ts";
import { type Request, valuesOf } from "./request.ts";

/**
 * Takes a request whose `from` is the peer's address. Returns it with the client's address there, and with the
 * forwarding headers that its rule will see.
 */
export function identifyClient(request: Request, { trustedHops, trustedRanges = [] }: ClientSettings): Request {
  const { from: peer } = request;
  const isTrusted = !!trustedHops || (!!peer && within(trustedRanges, peer));
  const sent = valuesOf(request, "x-forwarded-for").flatMap((line) => line.split(","));
  // With trusted ranges, Envoy ignores a header of more than `MOST_ENTRIES`, so Postern cuts it to its last entries.
  const read = trustedHops || sent.length <= MOST_ENTRIES ? sent : sent.slice(-ENTRIES_KEPT);
  const entries = isTrusted ? withoutPorts(read, trustedHops ?? PORTS_STRIPPED) : sent;
  const forwardedFor = [...entries, ...(peer ? [peer] : [])];
  const [claimedScheme] = valuesOf(request, "x-forwarded-proto");
  // X-Forwarded-For and -Proto are rebuilt below, and X-Forwarded-Client-Cert is always dropped. The other forwarding
  // headers are kept only from a trusted proxy, and an underscore in a name counts as a hyphen.
  const keptHeaders = request.headers.filter(
    ([name]) =>
      !/^x-forwarded-(for|proto|client-cert)$/.test(name) &&
      (isTrusted || !FORWARDING_HEADERS.includes(name.replaceAll("_", "-"))),
  );

  const client = isTrusted ? clientIn(entries, trustedHops, trustedRanges) : undefined;
  return {
    ...request,
    from: client ?? peer,
    headers: [
      ...keptHeaders,
      ...(forwardedFor.length > 0 ? [["x-forwarded-for", forwardedFor.join(",").trim()] as const] : []),
      ["x-forwarded-proto", (isTrusted && claimedScheme) || request.scheme],
    ],
  };
}

/** Picks the client from the entries of X-Forwarded-For: by counting hops, or as the last that is no trusted proxy. */
function clientIn(
  entries: readonly string[],
  trustedHops: number | undefined,
  trustedRanges: readonly AddressRange[],
): string | undefined {
  const addresses = entries.map((entry) => entry.trim());
  const client = trustedHops
    ? addresses.at(-trustedHops)
    : (addresses.findLast((entry) => !isAddress(entry) || !within(trustedRanges, entry)) ?? addresses[0]);
  return client === undefined || isAddress(client) ? client : UNKNOWN_CLIENT;
}

/** Takes the port off the last `most` entries that have one, as in "1.2.3.4:5678" or "[::1]:5678". */
function withoutPorts(entries: readonly string[], most: number): string[] {
  // The first group is an IPv4 address, perhaps IPv4-mapped, and the second an IPv6 address in brackets.
  const bare = entries.map((entry) => entry.replace(/^\s*(?:([\d.:fF]+\.\d+):\d+|\[([\w.:]+)\](?::\d+)?)\s*$/, "$1$2"));
  const stripped = [...entries.keys()].filter((index) => bare[index] !== entries[index]).slice(-most);
  return entries.map((entry, index) => (stripped.includes(index) ? (bare[index] ?? entry) : entry));
}
