// The list of the HTTPRoute and GRPCRoute filters that Postern serves, and the loop that translates a rule's filters by
// it. To add a type of filter, implement `RouteFilter` in a new file and add it to the list.
import type { HTTPRouteFilter } from "../../../../api/gateway/types.ts";
import type { Field } from "../../../object/field.ts";
import { Problem, unsupported } from "../../../object/problem.ts";
import type { RuleContext } from "../rules.ts";
import { CORS } from "./cors.ts";
import { EXTERNAL_AUTH } from "./external-auth.ts";
import type { FilterContext, FilterEffects, RouteFilter } from "./filter.ts";
import { REQUEST_HEADER_MODIFIER, RESPONSE_HEADER_MODIFIER } from "./header-modifier.ts";
import { REQUEST_MIRROR } from "./mirror.ts";
import { REQUEST_REDIRECT } from "./redirect.ts";
import { URL_REWRITE } from "./rewrite.ts";

const ROUTE_FILTERS: readonly RouteFilter[] = [
  REQUEST_HEADER_MODIFIER,
  RESPONSE_HEADER_MODIFIER,
  REQUEST_REDIRECT,
  URL_REWRITE,
  REQUEST_MIRROR,
  EXTERNAL_AUTH,
  CORS,
];

/**
 * Translates the filters under `owner`, the field of a rule or of one of its backendRefs, and adds their effects to
 * `inherited`. A filter is never skipped. One that cannot be served refuses its rule, which then answers with an error.
 */
export function translateFilters(
  filters: readonly HTTPRouteFilter[] | undefined = [],
  owner: Field,
  context: RuleContext,
  inherited: FilterEffects = {},
): FilterEffects {
  let effects = inherited;
  for (const [index, filter] of filters.entries()) {
    const field = owner.child("filters", index);
    const effectsOrProblem = translateFilter(filter, { field, earlier: effects, rule: context });
    if (effectsOrProblem instanceof Problem) context.refuse(effectsOrProblem);
    else effects = { ...effects, ...effectsOrProblem };
    if (filter.extensionRef) context.unresolved(unknownExtension(filter.extensionRef, field));
  }
  if (effects.redirect && effects.mirrors?.length) {
    const message = `${owner}.filters has a mirror beside a redirect, which sends no request to copy. Remove either.`;
    context.refuse(new Problem(owner.child("filters"), "IncompatibleFilters", message));
  }
  return effects;
}

function translateFilter(filter: HTTPRouteFilter, context: FilterContext): FilterEffects | Problem {
  for (const type of ROUTE_FILTERS) {
    const spec = filter[type.name];
    if (spec) return type.translate(spec, context);
  }
  return unsupported(context.field, `${context.field}, of type ${filter.type},`);
}

/** Returns the ResolvedRefs problem for an ExtensionRef. Postern has no extension filters, so none can be resolved. */
function unknownExtension({ group, kind }: NonNullable<HTTPRouteFilter["extensionRef"]>, field: Field): Problem {
  const message = `${field} names kind ${kind} of group "${group}", which is unknown. Remove it.`;
  return new Problem(field, "InvalidKind", message);
}
