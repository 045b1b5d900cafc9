// Identifies a *neighbour* of a policy's target: a rule or a listener of the same namespace that has precedence over
// the target for some of its traffic. neighbours.ts records these ids in the policy's status while the target exists,
// and missing-targets.ts compares with them once it is gone. An id is a hash of the hostname and the match, and has no
// name in it.
import { onceEach } from "../../../collection/once-each.ts";
import type { HttpMatch } from "../../../ir/http.ts";
import { coveringHostnames } from "../../host/hostnames.ts";
import { fingerprint } from "../../values/fingerprint.ts";

/**
 * The cached ids of a match, by hostname (`onceEach` memoizes by identity). The same id is needed again for each
 * protected rule that the match overlaps.
 */
const cachedIds = onceEach((_: HttpMatch) => new Map<string, string>());

/** The match of a route without hostnames is on every host, so its cache needs a bound. */
const MAX_CACHED_HOSTNAMES = 8;

/** Returns the id of one match of an HTTP rule on a hostname. Listeners and TCP, TLS and UDP routes pass no match. */
export function neighbourId(hostname: string, match?: HttpMatch): string {
  if (!match) return computeId(hostname, {});
  const cache = cachedIds(match);
  const id = cache.get(hostname) ?? computeId(hostname, match);
  if (cache.size < MAX_CACHED_HOSTNAMES) cache.set(hostname, id);
  return id;
}

function computeId(hostname: string, { path, method, headers, queryParams }: Partial<HttpMatch>): string {
  return fingerprint(JSON.stringify([hostname, path, method, headers, queryParams]));
}

/**
 * Whether a rule or a listener is known not to have been among the recorded `neighbours`. It is false if `neighbours`
 * is undefined, which means that they were not recorded.
 */
export function isNewNeighbour(
  neighbours: readonly string[] | undefined,
  hostname: string,
  match?: HttpMatch,
): boolean {
  if (!neighbours) return false;
  return !coveringHostnames(hostname).some((wider) => neighbours.includes(neighbourId(wider, match)));
}
