import type { HTTPRouteFilter } from "../../../api/gateway/types.ts";
import type { HeaderChanges, Redirect } from "../../ir/http.ts";
import { Problem, unsupported } from "../conditions.ts";
import type { RuleContext } from "../routes.ts";
import { translateHeaderModifier } from "./header-modifier.ts";
import { translateRedirect } from "./redirect.ts";
import { type Rewrite, translateRewrite } from "./rewrite.ts";

/** The CRDs allow each of these once in a rule. */
export interface Filters {
  requestHeaders?: HeaderChanges;
  responseHeaders?: HeaderChanges;
  redirect?: Redirect;
  rewrite?: Rewrite;
}

/** A filter is never skipped: one that cannot be served refuses its rule. */
export function translateFilters(filters: readonly HTTPRouteFilter[], context: RuleContext): Filters {
  const orRefuse = <T>(result: T | Problem): T | undefined =>
    result instanceof Problem ? void context.refuse(result) : result;
  const translated: Filters = {};

  for (const [index, filter] of filters.entries()) {
    const field = `${context.field}.filters[${index}]`;
    if (filter.requestHeaderModifier) {
      translated.requestHeaders = orRefuse(translateHeaderModifier(filter.requestHeaderModifier, field));
    } else if (filter.responseHeaderModifier) {
      translated.responseHeaders = orRefuse(translateHeaderModifier(filter.responseHeaderModifier, field));
    } else if (filter.requestRedirect) {
      translated.redirect = orRefuse(translateRedirect(filter.requestRedirect, `${field}.requestRedirect`));
    } else if (filter.urlRewrite) {
      translated.rewrite = orRefuse(translateRewrite(filter.urlRewrite, `${field}.urlRewrite`));
    } else {
      context.refuse(unsupported(`${field}, of type ${filter.type},`));
    }
    if (filter.extensionRef) {
      const { group, kind } = filter.extensionRef;
      context.unresolved(
        new Problem("InvalidKind", `${field} names kind ${kind} of group "${group}", which is unknown. Remove it.`),
      );
    }
  }
  return translated;
}
