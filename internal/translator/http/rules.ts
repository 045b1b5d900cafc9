// HTTPRoute and GRPCRoute differ in their matches, and in how they say that they have failed.
import { isDeepStrictEqual } from "node:util";
import type { HTTPRouteFilter, HTTPRouteRule } from "../../../api/gateway/types.ts";
import type { HttpMatch, HttpRule } from "../../ir/http.ts";
import { Problem } from "../conditions.ts";
import { backendsUnder } from "../policy/traffic/stack.ts";
import type { RouteKind, RuleContext } from "../rules.ts";
import { type Branch, branchesOf } from "./branches.ts";
import { preflightRule } from "./cors.ts";
import { allUnderPolicy, loginRules } from "./under-policy.ts";

type SpecRule<Match> = Omit<HTTPRouteRule, "matches"> & { readonly matches?: readonly Match[] };

export interface HttpKind<Match> extends Pick<RouteKind<unknown, unknown>, "name" | "protocol"> {
  /** What a rule with no matches has. */
  readonly everyRequest: Match;
  /** For requests that a refused rule or an invalid backend takes. */
  readonly errorStatus: 500 | 503;
  translateMatch(match: Match, field: string): HttpMatch | Problem;
  /** Whatever its patterns are, which gives its precedence. */
  readonly asWritten: (match: Match) => HttpMatch;
  /** A match for all the requests that one with a bad pattern may have been meant for. */
  readonly widen: (match: Match) => Match;
}

/** Each match of a rule becomes a rule of the IR, since each has its own precedence. */
export function httpKind<Match>(kind: HttpKind<Match>): RouteKind<SpecRule<Match>, HttpRule> {
  const matchesOf = ({ matches }: SpecRule<Match>, { field }: RuleContext): (HttpMatch | Problem)[] =>
    (matches?.length ? matches : [kind.everyRequest]).map((match, index) =>
      kind.translateMatch(match, `${field}.matches[${index}]`),
    );

  return {
    ...kind,
    translateRule(rule, context) {
      if (context.policy?.httpRefusal) context.refuse(context.policy.httpRefusal);
      const branches = branchesOf(rule, context, kind.errorStatus);
      return matchesOf(rule, context).flatMap((match) => {
        if (match instanceof Problem) return context.refuse(match) ?? [];
        // The CRD checks this only where a single backend has such a filter.
        if (match.path.type !== "prefix" && branches.some(replacesPrefix)) {
          const message = `${context.field} has ReplacePrefixMatch, and a match that is not a PathPrefix. Change either.`;
          return context.refuse(new Problem("IncompatibleFilters", message)) ?? [];
        }
        const rules = branches.map(({ upTo, ...branch }) => ({
          origin: context.origin,
          match: upTo ? { ...match, upTo } : match,
          ...branch,
        }));
        return [...preflightRule(match, rules), ...rules];
      });
    },
    identityHeaders: (rule, policy) => [
      ...(policy?.guards ?? []).flatMap(({ check }) => check.identityHeaders),
      ...(policy?.vouchedByListener ?? []),
      ...filtersOf(rule).flatMap(({ externalAuth }) => externalAuth?.http?.allowedResponseHeaders ?? []),
    ],
    applyPolicy(rules, policy, context) {
      for (const backend of backendsUnder(policy)) context.use(backend);
      return rules.length > 0 ? [...allUnderPolicy(rules, policy), ...loginRules(context.origin, policy)] : [];
    },
    closeRule(rule, context) {
      const auth = filtersOf(rule).some(({ externalAuth }) => externalAuth) ? [] : undefined;
      const action = { type: "respond", status: kind.errorStatus } as const;
      // Without its match, what the rule keeps out would go to the next rule.
      const { guards = [], settings } = context.policy ?? {};
      const isProtected = auth || guards.some(({ ofRoute }) => ofRoute) || (settings?.respond?.status ?? 0) >= 400;
      const matches = isProtected ? rule.matches?.map(kind.widen) : rule.matches;
      return matchesOf({ ...rule, matches }, context).flatMap((match, index) => {
        if (match instanceof Problem) return [];
        const written = kind.asWritten(rule.matches?.[index] ?? kind.everyRequest);
        const ranksAs = isDeepStrictEqual(written, match) ? undefined : written;
        return { origin: context.origin, match, ...(ranksAs && { ranksAs }), action, auth };
      });
    },
  };
}

/** The rule's own, and those of its backends. */
function filtersOf(rule: SpecRule<unknown>): HTTPRouteFilter[] {
  return [rule, ...(rule.backendRefs ?? [])].flatMap((each) => each.filters ?? []);
}

function replacesPrefix({ action }: Branch): boolean {
  return "path" in action && action.path?.type === "prefix";
}
