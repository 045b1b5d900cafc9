// The interface by which one type of HTTPRoute or GRPCRoute filter, such as URLRewrite, is translated to the IR.
// Each type implements it in a file of its own in this folder, and filters.ts lists them.
import type { HTTPRouteFilter } from "../../../../api/gateway/types.ts";
import type { Forward, HttpRule, Mirror, Redirect } from "../../../ir/http.ts";
import type { Field } from "../../../object/field.ts";
import type { Problem } from "../../../object/problem.ts";
import type { RuleContext } from "../rules.ts";

/**
 * What a list of filters does to a rule. The three fields below go into the rule's action. Any other field of
 * `HttpRule` is copied to the rule as it is, so a new filter that sets one needs no change here.
 */
export interface FilterEffects extends Partial<Omit<HttpRule, "origin" | "match" | "action">> {
  readonly redirect?: Redirect;
  readonly rewrite?: Pick<Forward, "hostname" | "path">;
  readonly mirrors?: readonly Mirror[];
}

/** What a filter's translation is given besides the filter's own settings. */
export interface FilterContext {
  /** The filter's place in its route, such as `spec.rules[0].filters[1]`. */
  readonly field: Field;
  /** The effects of the filters before this one. For a backendRef's filter, those include the rule's. */
  readonly earlier: FilterEffects;
  /** Resolves backends, and reports problems. */
  readonly rule: RuleContext;
}

/** One type of filter. `Name` is the field of an HTTPRouteFilter that holds its settings, such as `urlRewrite`. */
export interface RouteFilter<Name extends keyof HTTPRouteFilter = keyof HTTPRouteFilter> {
  readonly name: Name;
  /**
   * Returns the fields that the filter sets, which replace those of `earlier`. A `Problem` refuses the whole rule: to
   * serve it without one of its filters could let through requests that the filter was to stop.
   */
  translate(spec: NonNullable<HTTPRouteFilter[Name]>, context: FilterContext): FilterEffects | Problem;
}
