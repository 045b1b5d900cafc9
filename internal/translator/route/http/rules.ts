// Translates one rule of an HTTPRoute or a GRPCRoute to rules of the IR. The two kinds differ only in their matches and
// in the status with which they fail, so each supplies those and `httpKind` makes the rest of its `RouteKind`.
//
// A rule that cannot be served as it is written is "refused": its status says why, and `closeRule` replaces it with
// rules that fail closed.
import { isDeepStrictEqual } from "node:util";
import type { HTTPRouteFilter, HTTPRouteRule } from "../../../../api/gateway/types.ts";
import type { HttpMatch, HttpRule } from "../../../ir/http.ts";
import type { Field } from "../../../object/field.ts";
import { Problem } from "../../../object/problem.ts";
import { backendsNeededBy } from "../../policy/traffic/effective-policy.ts";
import type { RouteKind, RuleContext } from "../rules.ts";
import { applyPolicyToRules, loginRules } from "./apply-policy.ts";
import { type Branch, branchesOf } from "./branches.ts";
import { overriddenByLocks } from "./locks.ts";
import { withOwnPattern } from "./own-pattern.ts";
import { withOtherSlashes, withSafeRetries } from "./policy-copies.ts";
import { preflightRules } from "./cors.ts";

/** A rule as it is written in a route whose matches are of the type `Match`. */
type SpecRule<Match> = Omit<HTTPRouteRule, "matches"> & { readonly matches?: readonly Match[] };

/** What is particular to HTTPRoute or to GRPCRoute. */
interface HttpKind<Match> extends Pick<RouteKind<unknown, unknown>, "name" | "protocol"> {
  /** The match of a rule that lists none. */
  readonly everyRequest: Match;
  /** The status for the requests that a refused rule or an invalid backend takes. */
  readonly errorStatus: 500 | 503;
  translateMatch(match: Match, field: Field): HttpMatch | Problem;
  /** Translates a match without checking its patterns. The result is only for working out its precedence. */
  readonly asWritten: (match: Match) => HttpMatch;
  /** Returns a match for all the requests that one with a bad pattern may have been meant for. */
  readonly widen: (match: Match) => Match;
}

/** Returns the `RouteKind` by which the translator handles routes of this kind. */
export function httpKind<Match>(kind: HttpKind<Match>): RouteKind<SpecRule<Match>, HttpRule> {
  return {
    ...kind,
    translateRule: (rule, context) => translateHttpRule(kind, rule, context),
    closeRule: (rule, context) => failingRules(kind, rule, context),
    // The headers in which access checks tell the backend who the client is. They come from the checks of the rule's
    // TrafficPolicies (`guards`), from its listener's ExternalAuth filters, and from its own.
    identityHeaders: (rule, policy) => [
      ...(policy?.guards ?? []).flatMap(({ check }) => check.identityHeaders),
      ...(policy?.listenerIdentityHeaders ?? []),
      ...allFilters(rule).flatMap(({ externalAuth }) => externalAuth?.http?.allowedResponseHeaders ?? []),
    ],
    overriddenByLocks,
    applyPolicy(rules, policy, context) {
      for (const backend of backendsNeededBy(policy)) context.use(backend);
      return rules.length > 0 ? [...applyPolicyToRules(rules, policy), ...loginRules(context.origin, policy)] : [];
    },
  };
}

/**
 * Returns one IR rule for each pair of a match and a branch (a share of the requests, see branches.ts). Matches stay
 * apart because each has its own precedence.
 */
function translateHttpRule<Match>(kind: HttpKind<Match>, rule: SpecRule<Match>, context: RuleContext): HttpRule[] {
  if (context.policy?.httpRefusal) context.refuse(context.policy.httpRefusal);
  const { statusCodes, rewrite, retry, slashes } = context.policy?.settings ?? {};
  const branches = branchesOf(rule, context, statusCodes?.invalid ?? kind.errorStatus);
  const translated: HttpRule[] = [];
  for (const [index, match] of translateMatches(kind, rule.matches, context.field).entries()) {
    if (match instanceof Problem) {
      context.refuse(match);
    } else if (match.path.type !== "prefix" && branches.some(replacesPrefix)) {
      // The CRD checks this only where a single backend has such a filter.
      const message = `${context.field} has ReplacePrefixMatch, and a match that is not a PathPrefix. Change either.`;
      context.refuse(new Problem(context.field, "IncompatibleFilters", message));
    } else {
      // A path whose lookahead was rewritten keeps the precedence of its pattern as it was written.
      const written = kind.asWritten(rule.matches?.[index] ?? kind.everyRequest);
      const ranksAs = written.path.value === match.path.value ? undefined : written;
      const rules = branches.flatMap(({ upTo, ...branch }) => {
        const paired = {
          origin: context.origin,
          match: upTo ? { ...match, upTo } : match,
          ...(ranksAs && { ranksAs }),
          ...branch,
        };
        const fitted = withOwnPattern(paired, rewrite, context.field);
        if (!(fitted instanceof Problem)) return fitted;
        context.refuse(fitted);
        return [];
      });
      const withCopies = rules
        .flatMap((each) => withSafeRetries(each, rule.retry ? undefined : retry))
        .flatMap((each) => withOtherSlashes(each, slashes));
      translated.push(...preflightRules(match, rules), ...withCopies);
    }
  }
  return translated;
}

/** Returns what replaces a refused rule: its matches with an error status, so that its requests reach no other rule. */
function failingRules<Match>(kind: HttpKind<Match>, rule: SpecRule<Match>, context: RuleContext): HttpRule[] {
  const ofPolicy = context.policy?.httpRefusal && context.policy.settings?.statusCodes?.invalid;
  const action = { type: "respond", status: ofPolicy ?? kind.errorStatus } as const;
  const hasExternalAuth = allFilters(rule).some(({ externalAuth }) => externalAuth);
  // An empty list records that the rule had ExternalAuth filters, though none runs now.
  const auth = hasExternalAuth ? [] : undefined;

  // A match with an invalid pattern is dropped, so its requests go to the next rule. That is unsafe if this rule denies
  // requests, so the match is then widened instead. `guards` are the policies' access checks, and `ofRoute` marks those
  // whose policy targets the route or the rule.
  const { guards = [], settings } = context.policy ?? {};
  const respondsWithError = (settings?.respond?.status ?? 0) >= 400;
  const keepsRequestsOut = hasExternalAuth || guards.some(({ ofRoute }) => ofRoute) || respondsWithError;
  const matches = keepsRequestsOut ? rule.matches?.map(kind.widen) : rule.matches;

  return translateMatches(kind, matches, context.field).flatMap((match, index) => {
    if (match instanceof Problem) return [];
    const written = kind.asWritten(rule.matches?.[index] ?? kind.everyRequest);
    // A widened match keeps the precedence of the match as it was written.
    const ranksAs = isDeepStrictEqual(written, match) ? undefined : written;
    return { origin: context.origin, match, ...(ranksAs && { ranksAs }), action, auth };
  });
}

function translateMatches<Match>(
  kind: HttpKind<Match>,
  matches: readonly Match[] | undefined,
  rule: Field,
): (HttpMatch | Problem)[] {
  const listed = matches?.length ? matches : [kind.everyRequest];
  return listed.map((match, index) => kind.translateMatch(match, rule.child("matches", index)));
}

/** Returns the rule's own filters, and those of its backendRefs. */
function allFilters(rule: SpecRule<unknown>): HTTPRouteFilter[] {
  return [rule, ...(rule.backendRefs ?? [])].flatMap((owner) => owner.filters ?? []);
}

function replacesPrefix({ action }: Branch): boolean {
  return "path" in action && action.path?.type === "prefix";
}
