// Makes the placeholder that a host gets when the memory budget has no room to copy a namespace's protected wildcard
// routes into it. Say a route for `*.example.com` protects `/admin`, and `a.example.com` does not get its copy.
// Requests for `/admin` there must not fall to some other rule, so the placeholder answers 500 under `/admin`. Its
// rules count as protected rules of the oldest route,
// so a newer route of another namespace cannot take those requests either.
//
// A rule is "protected" if it has access control beyond its listener's. An "entry" is a route on one listener under one
// of its hostnames.
import type { HttpRule } from "../../../ir/http.ts";
import { oldestFirst } from "../../../table/resources.ts";
import { matchesAll } from "../../route/http/matches.ts";
import type { RouteEntry } from "../hosts.ts";
import { pathPrefixes } from "../match/overlap.ts";
import { failClosed } from "./fail-closed.ts";
import { isProtected } from "./requirements.ts";

/** The most rules of one placeholder: on each host, and on all the hosts under its wildcard together. */
const MAX_RULES = { perHost: 16, overAllHosts: 4096 };

type HttpEntry = RouteEntry<HttpRule>;

/**
 * Returns one entry in place of several routes, or undefined if none of them has a protected rule. It has one rule for
 * each first path segment. It gets a catch-all rule only if one of the routes has a protected one, since the whole host
 * would then answer 500.
 */
export function placeholderFor(entries: readonly HttpEntry[]): HttpEntry | undefined {
  const protectedRulesIn = ({ rules, listener }: HttpEntry): HttpRule[] =>
    rules.filter((rule) => isProtected(rule, listener));
  const byAge = entries.toSorted((a, b) => oldestFirst(a.route, b.route));
  const oldest = byAge.find((entry) => protectedRulesIn(entry).length > 0);
  const origin = oldest && protectedRulesIn(oldest)[0]?.origin;
  if (!oldest || !origin) return undefined;

  const rules = byAge.flatMap(protectedRulesIn);
  const prefixes = rules.some(({ match }) => matchesAll(match)) ? [""] : commonPrefixes(rules);
  return {
    ...oldest,
    // The route itself may be on the host too, under a narrower hostname, so the id must differ from the route's.
    id: `${oldest.id} placeholder`,
    backends: [],
    rules: prefixes.map((value) => ({
      ...failClosed({ origin, match: { path: { type: "prefix", value } } }, "not-copied"),
      // An empty list of ExternalAuth filters makes the rule count as protected.
      auth: [],
    })),
  };
}

/** Cuts a placeholder down to as many rules as each of `hostCount` hosts can have. That is always at least one. */
export function trimPlaceholder(placeholder: HttpEntry, hostCount: number): HttpEntry {
  const share = Math.floor(MAX_RULES.overAllHosts / hostCount);
  const count = Math.min(MAX_RULES.perHost, Math.max(1, share));
  return { ...placeholder, rules: placeholder.rules.slice(0, count) };
}

/** Returns the longest common prefix under each first segment: `/a/b/c`, `/a/b/d` and `/x` give `/a/b` and `/x`. */
function commonPrefixes(rules: readonly HttpRule[]): string[] {
  const byFirstSegment = new Map<string, readonly string[]>();
  for (const { match } of rules) {
    const prefixes = pathPrefixes(match);
    // `prefixes` is like "", "/a", "/a/b".
    const firstSegment = prefixes[1];
    if (!firstSegment) continue;
    const common = (byFirstSegment.get(firstSegment) ?? prefixes).filter((prefix) => prefixes.includes(prefix));
    byFirstSegment.set(firstSegment, common);
  }
  return Array.from(byFirstSegment.values(), (prefixes) => prefixes.at(-1) as string);
}
