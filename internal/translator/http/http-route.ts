import type { HTTPRouteMatch, HTTPRouteRule } from "../../../api/gateway/types.ts";
import type { Forward, HttpMatch, HttpRule, Respond } from "../../ir/http.ts";
import { Problem, unsupported } from "../conditions.ts";
import type { RouteKind, RuleContext } from "../routes.ts";
import { translateFilters } from "./filters.ts";
import { translateMatch } from "./matches.ts";
import type { Rewrite } from "./rewrite.ts";

const SERVER_ERROR: Respond = { type: "respond", status: 500 };
const EVERY_REQUEST: HTTPRouteMatch = { path: { type: "PathPrefix", value: "/" } };

/** Each match of a rule becomes a rule of the IR, since each has its own precedence. */
export const HTTP_ROUTE: RouteKind<HTTPRouteRule, HttpRule> = {
  name: "HTTPRoute",

  translateRule(rule, context) {
    for (const field of ["timeouts", "retry", "sessionPersistence"] as const) {
      if (rule[field]) context.refuse(unsupported(`${context.field}.${field}`));
    }
    const { redirect, rewrite, ...headers } = translateFilters(rule.filters ?? [], context);
    const action = redirect ?? forward(rule, rewrite, context);
    return matchesOf(rule, context).flatMap((match) => {
      if (!(match instanceof Problem)) return [{ origin: context.origin, match, action, ...headers }];
      context.refuse(match);
      return [];
    });
  },

  closeRule: (rule, context) =>
    matchesOf(rule, context).flatMap((match) =>
      match instanceof Problem ? [] : [{ origin: context.origin, match, action: SERVER_ERROR }],
    ),
};

function matchesOf({ matches }: HTTPRouteRule, { field }: RuleContext): (HttpMatch | Problem)[] {
  return (matches.length > 0 ? matches : [EVERY_REQUEST]).map((match, index) =>
    translateMatch(match, `${field}.matches[${index}]`),
  );
}

function forward(
  { backendRefs = [] }: HTTPRouteRule,
  rewrite: Rewrite | undefined,
  context: RuleContext,
): Forward | Respond {
  const shares = backendRefs
    .map((ref, index) => {
      const field = `${context.field}.backendRefs[${index}]`;
      if (ref.filters?.length) context.refuse(unsupported(`${field}.filters`, "Move them to the rule."));
      return { backend: context.backend(ref, field)?.name, weight: ref.weight };
    })
    .filter(({ weight }) => weight > 0);
  return shares.some(({ backend }) => backend) ? { type: "forward", shares, ...rewrite } : SERVER_ERROR;
}
