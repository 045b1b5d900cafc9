// What a host gets in place of protected routes that are not copied into it: a few rules that answer 500 under their paths.
// They count as protected rules of the oldest route, so a newer route of another namespace cannot take those requests.
import type { HttpRule } from "../../ir/http.ts";
import { oldestFirst } from "../../table/resources.ts";
import { isProtected } from "../budget/refusal.ts";
import type { Entry } from "../hosts.ts";
import { matchesAll } from "./matches.ts";
import { prefixesOf } from "./overlap.ts";

/** Under one wildcard, for one namespace. Each host gets one at least. */
const MOST = { perHost: 16, overAllHosts: 4096 };

type HttpEntry = Entry<HttpRule>;

/** A rule for each first segment of a path. None is for every path unless a route's own rule is, since that would close the host. */
export function standInFor(entries: readonly HttpEntry[]): HttpEntry | undefined {
  const protectedIn = ({ rules, listener }: HttpEntry): HttpRule[] =>
    rules.filter((rule) => isProtected(rule, listener));
  const oldestOnward = entries.toSorted((a, b) => oldestFirst(a.route, b.route));
  const oldest = oldestOnward.find((entry) => protectedIn(entry).length > 0);
  const [first] = oldest ? protectedIn(oldest) : [];
  if (!oldest || !first) return undefined;

  const rules = oldestOnward.flatMap(protectedIn);
  const paths = rules.some(({ match }) => matchesAll(match)) ? [""] : commonPrefixes(rules);
  const action = { type: "respond", status: 500, why: "not-copied" } as const;
  return {
    ...oldest,
    // The route itself may be on the host too, under a narrower hostname.
    id: `${oldest.id} stand-in`,
    backends: [],
    rules: paths.map((value) => ({
      origin: first.origin,
      match: { path: { type: "prefix", value } },
      action,
      auth: [],
    })),
  };
}

/** With no more rules than so many hosts can each have. */
export function forHosts(standIn: HttpEntry, hosts: number): HttpEntry {
  const most = Math.min(MOST.perHost, Math.max(1, Math.floor(MOST.overAllHosts / hosts)));
  return { ...standIn, rules: standIn.rules.slice(0, most) };
}

function commonPrefixes(rules: readonly HttpRule[]): string[] {
  const bySegment = new Map<string, readonly string[]>();
  for (const { match } of rules) {
    const prefixes = prefixesOf(match);
    const segment = prefixes[1];
    if (segment)
      bySegment.set(
        segment,
        (bySegment.get(segment) ?? prefixes).filter((each) => prefixes.includes(each)),
      );
  }
  return Array.from(bySegment.values(), (prefixes) => prefixes.at(-1) as string);
}
