// Whom Envoy takes for the client, as xds/build/client-address.ts has it set up.
import { type Clients, UNKNOWN_CLIENT } from "../ir/clients.ts";
import { ENTRIES_KEPT, FORWARDING_HEADERS, MOST_ENTRIES, PORTS_STRIPPED } from "../ir/forwarding-headers.ts";
import { isAddress, within } from "../translator/address-ranges.ts";
import { type Request, valuesOf } from "./request.ts";

/** Gives the request with the client's address as `from`, and with the forwarding headers that its rule will see. */
export function identifyClient(request: Request, { trustedHops, trustedRanges = [] }: Clients): Request {
  const { from: peer } = request;
  const isTrusted = !!trustedHops || (!!peer && within(trustedRanges, peer));
  const sent = valuesOf(request, "x-forwarded-for").flatMap((line) => line.split(","));
  const read = trustedHops || sent.length <= MOST_ENTRIES ? sent : sent.slice(-ENTRIES_KEPT);
  const entries = isTrusted ? withoutPorts(read, trustedHops ?? PORTS_STRIPPED) : sent;
  const forwardedFor = [...entries, ...(peer ? [peer] : [])];
  const [claimedScheme] = valuesOf(request, "x-forwarded-proto");
  const kept = request.headers.filter(
    ([name]) =>
      !/^x-forwarded-(for|proto)$/.test(name) && (isTrusted || !FORWARDING_HEADERS.includes(name.replaceAll("_", "-"))),
  );

  const named = entries.map((entry) => entry.trim());
  const client = trustedHops
    ? named.at(-trustedHops)
    : (named.findLast((entry) => !isAddress(entry) || !within(trustedRanges, entry)) ?? named[0]);
  return {
    ...request,
    from: !isTrusted || client === undefined ? peer : isAddress(client) ? client : UNKNOWN_CLIENT,
    headers: [
      ...kept,
      ...(forwardedFor.length > 0 ? [["x-forwarded-for", forwardedFor.join(",").trim()] as const] : []),
      ["x-forwarded-proto", (isTrusted && claimedScheme) || request.scheme],
    ],
  };
}

/** Strips the last `most` ports. */
function withoutPorts(entries: readonly string[], most: number): string[] {
  const bare = entries.map((entry) => entry.replace(/^\s*(?:([\d.:fF]+\.\d+):\d+|\[([\w.:]+)\](?::\d+)?)\s*$/, "$1$2"));
  const stripped = [...entries.keys()].filter((index) => bare[index] !== entries[index]).slice(-most);
  return entries.map((entry, index) => (stripped.includes(index) ? (bare[index] ?? entry) : entry));
}
