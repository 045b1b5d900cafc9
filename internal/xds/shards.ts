// Names the shards of a large route configuration, and says which shard has a host.
//
// Envoy rebuilds a whole route configuration for each change. So one with thousands of hosts is also offered in shards:
// smaller route configurations, among which scoped RDS picks by a hash of the request's Host. Every shard has all the
// wildcard hosts, so a request is routed alike whichever shard it falls to, unless its Host is an exact hostname.
//
// Stock Envoy has no function that hashes a header before routing, but it can match regular expressions. So each bit of
// the hash is whether the hostname has an odd number of characters from one set. `shardOf` and `SHARD_EXPRESSION` must
// agree, and must stay the same between releases, since a listener that drains still picks among the current shards.

/**
 * The set of characters for each bit. They spread both numbered names and names of common words evenly. Each has few
 * ranges, as Envoy's CEL limits a regular expression to 100 instructions.
 */
const BIT_CLASSES = ["0-479b-o", "13-8deh-kstx-z", "0-24589abijo-qyz", "2-47a-fj-mq-vz", "013-6a-dm-sv-z"];

/** The numbers of the shards. One more bit would halve the cost of a change, and cost each request about 1%. */
export const SHARDS: readonly number[] = Array.from({ length: 2 ** BIT_CLASSES.length }, (_, shard) => shard);

/** The bits that each ASCII character flips, by its code. */
const BITS_OF_CHARACTER = BIT_CLASSES.reduce((table, characters, bit) => {
  const pattern = new RegExp(`[${characters}]`, "i");
  return table.map((bits, code) => (pattern.test(String.fromCharCode(code)) ? bits | (1 << bit) : bits));
}, new Uint8Array(128));

/** Returns the number of the shard that has an exact hostname. */
export function shardOf(hostname: string): number {
  let shard = 0;
  for (let index = 0; index < hostname.length; index++) shard ^= BITS_OF_CHARACTER[hostname.charCodeAt(index)] ?? 0;
  return shard;
}

/**
 * `shardOf` in CEL, for a request. Like Envoy's choice of a virtual host, it ignores case and the port. It also ignores
 * a final dot, which is in no set. It gives some shard for every Host, however malformed.
 */
export const SHARD_EXPRESSION = BIT_CLASSES.map((characters, bit) => {
  const [inSet, other] = [`[${characters}]`, `[^:${characters}]`];
  const evenCount = `(?i)^(?:${other}|${inSet}${other}*${inSet})*(?::|$)`;
  return `(request.host.matches('${evenCount}') ? 0 : ${1 << bit})`;
}).join(" + ");

const ROUTES_SUFFIX = "/routes";

/**
 * Returns the RDS name of a filter chain's whole route configuration. Routes turn on their listener's HTTP filters by name,
 * so a release that changes those names must change this one too. A listener of the last release then drains on the
 * routes that it has, and not on routes whose access rules it would not run.
 */
export function routesNameOf(chain: string): string {
  return chain + ROUTES_SUFFIX;
}

/** Returns the filter chain that an RDS resource is for, or the name itself if it is for none. */
export function chainOfRoutes(name: string): string {
  const { routeConfiguration } = parseRoutesName(name);
  return routeConfiguration.endsWith(ROUTES_SUFFIX)
    ? routeConfiguration.slice(0, -ROUTES_SUFFIX.length)
    : routeConfiguration;
}

/** No name of a whole route configuration has this character. */
const SEPARATOR = "#";

/** Returns the RDS name of a shard, such as `http-80/routes#7`. */
export function shardName(routeConfiguration: string, shard: number): string {
  return `${routeConfiguration}${SEPARATOR}${shard}`;
}

/** Takes an RDS name apart. `shard` is undefined for a whole route configuration. */
export function parseRoutesName(name: string): { readonly routeConfiguration: string; readonly shard?: number } {
  const at = name.indexOf(SEPARATOR);
  if (at < 0) return { routeConfiguration: name };
  return { routeConfiguration: name.slice(0, at), shard: Number(name.slice(at + 1)) };
}
