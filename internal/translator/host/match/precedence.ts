// The Gateway API's order of precedence among the matches of HTTPRoutes and GRPCRoutes. A host's rules are sorted by
// it, because Envoy takes the first rule that matches.
// `postern explain` uses it to say why one rule came before another.
import type { HttpMatch, HttpRule } from "../../../ir/http.ts";

/**
 * One test of precedence: how `explain` words it, and a measure of a match.
 * The match with the higher measure has precedence.
 */
type Criterion = readonly [advantage: string, measure: (match: HttpMatch) => number];

const MORE_HEADERS: Criterion = ["more header matches", ({ headers }) => headers?.length ?? 0];

const GRPC_CRITERIA: readonly Criterion[] = [
  ["a gRPC match", ({ grpc }) => Number(!!grpc)],
  ["a longer gRPC service", ({ grpc }) => grpc?.serviceLength ?? 0],
  ["a longer gRPC method", ({ grpc }) => grpc?.methodLength ?? 0],
  MORE_HEADERS,
];

const HTTP_CRITERIA: readonly Criterion[] = [
  ["an exact path", ({ path }) => Number(path.type === "exact")],
  // The spec leaves the place of regular expressions open. After prefixes, they would always lose to `/`.
  ["a pattern, which goes before a prefix", ({ path }) => Number(path.type === "regex")],
  ["a longer path", ({ path }) => path.value.length],
  ["a method match", ({ method }) => Number(method !== undefined)],
  MORE_HEADERS,
  ["more query matches", ({ queryParams }) => queryParams?.length ?? 0],
];

/** Returns the first criterion on which two matches differ, or undefined if they have equal precedence. */
export function decidingCriterion(a: HttpMatch, b: HttpMatch): Criterion | undefined {
  const criteria = a.grpc || b.grpc ? GRPC_CRITERIA : HTTP_CRITERIA;
  return criteria.find(([, measure]) => measure(a) !== measure(b));
}

/**
 * Compares two matches for sorting. It returns 0 for a tie, so the list must already be in the spec's order for ties:
 * by route, then by rule.
 */
export function byPrecedence(a: HttpMatch, b: HttpMatch): number {
  const measure = decidingCriterion(a, b)?.[1];
  return measure ? measure(b) - measure(a) : 0;
}

/**
 * Compares two rules by their matches as they were written. A policy's `respond.lastResort` puts a rule after all
 * others.
 */
export function byRulePrecedence(a: HttpRule, b: HttpRule): number {
  return Number(isLastResort(a)) - Number(isLastResort(b)) || byPrecedence(a.ranksAs ?? a.match, b.ranksAs ?? b.match);
}

function isLastResort({ action }: HttpRule): boolean {
  return action.type === "respond" && action.why === "last-resort";
}
