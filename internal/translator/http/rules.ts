// HTTPRoute and GRPCRoute differ in their matches, and in how they say that they have failed.
import type { HTTPRouteRule } from "../../../api/gateway/types.ts";
import { type HttpMatch, type HttpRule, MILLION, type Share } from "../../ir/http.ts";
import { Problem, unsupported } from "../conditions.ts";
import type { RouteKind, RuleContext } from "../routes.ts";
import { type Filters, translateFilters } from "./filters.ts";
import { translateTiming } from "./timing.ts";

type SpecRule<Match> = Omit<HTTPRouteRule, "matches"> & { readonly matches?: readonly Match[] };

export interface HttpKind<Match> extends Pick<RouteKind<unknown, unknown>, "name" | "protocol"> {
  /** What a rule with no matches has. */
  readonly everyRequest: Match;
  /** For requests that a refused rule or an invalid backend takes. */
  readonly errorStatus: 500 | 503;
  translateMatch(match: Match, field: string): HttpMatch | Problem;
}

/** What happens to some of a rule's requests. */
type Branch = Omit<HttpRule, "origin" | "match"> & { readonly upTo?: number };

/** Each match of a rule becomes a rule of the IR, since each has its own precedence. */
export function httpKind<Match>(kind: HttpKind<Match>): RouteKind<SpecRule<Match>, HttpRule> {
  const matchesOf = ({ matches }: SpecRule<Match>, { field }: RuleContext): (HttpMatch | Problem)[] =>
    (matches?.length ? matches : [kind.everyRequest]).map((match, index) =>
      kind.translateMatch(match, `${field}.matches[${index}]`),
    );

  return {
    ...kind,
    translateRule(rule, context) {
      if (rule.sessionPersistence) context.refuse(unsupported(`${context.field}.sessionPersistence`));
      const branches = branchesOf(rule, context, kind.errorStatus);
      return matchesOf(rule, context).flatMap((match) => {
        if (match instanceof Problem) return context.refuse(match) ?? [];
        return branches.map(({ upTo, ...branch }) => ({
          origin: context.origin,
          match: upTo ? { ...match, upTo } : match,
          ...branch,
        }));
      });
    },
    closeRule: (rule, context) =>
      matchesOf(rule, context).flatMap((match) =>
        match instanceof Problem
          ? []
          : [{ origin: context.origin, match, action: { type: "respond", status: kind.errorStatus } }],
      ),
  };
}

/** One branch for all the backends, unless they have filters of their own. Each then takes a slice of the requests. */
function branchesOf(rule: SpecRule<unknown>, context: RuleContext, errorStatus: 500 | 503): Branch[] {
  const ofRule = translateFilters(rule.filters, context.field, context);
  const backends = (rule.backendRefs ?? [])
    .map((ref, index) => {
      const field = `${context.field}.backendRefs[${index}]`;
      const share = { backend: context.backend(ref, field)?.name, weight: ref.weight };
      return {
        share,
        filters: ref.filters?.length ? translateFilters(ref.filters, field, context, ofRule) : undefined,
      };
    })
    .filter(({ share }) => share.weight > 0);

  function branch({ redirect, rewrite, mirrors, ...rest }: Filters, shares: readonly Share[]): Branch {
    if (redirect) return { action: redirect, ...rest };
    if (!shares.some(({ backend }) => backend)) return { action: { type: "respond", status: errorStatus }, ...rest };
    return { action: { type: "forward", shares, ...rewrite, mirrors, ...translateTiming(rule) }, ...rest };
  }

  if (!backends.some(({ filters }) => filters))
    return [
      branch(
        ofRule,
        backends.map(({ share }) => share),
      ),
    ];
  const total = backends.reduce((sum, { share }) => sum + share.weight, 0);
  let taken = 0;
  return backends.map(({ share, filters = ofRule }) => {
    taken += share.weight;
    return { ...branch(filters, [share]), upTo: taken < total ? Math.ceil((taken / total) * MILLION) : undefined };
  });
}
