// The interface that describes one TrafficPolicy setting other than an access rule: how it is translated, what happens
// if it is broken, how it is inherited, and where it goes in the IR. The definitions are in http.ts and backends.ts,
// which mirror the two files of the schema, and apply.ts carries them out.
import type { TrafficPolicySpec } from "../../../../../api/v1alpha1/traffic-policy.ts";
import type { Backend, Tuning } from "../../../../ir/backend.ts";
import type { Forward, HttpRule } from "../../../../ir/http.ts";
import type { Shaping } from "../../../../ir/shaping.ts";
import type { Problem } from "../../../../object/problem.ts";
import type { SettingContext, Spec } from "../references.ts";

/**
 * What happens to a policy's targets while one of its settings cannot be used. With `leaveOut` they are served without
 * it. With `failClosed` they answer 500, which is for a setting whose loss would send requests to a backend or a path
 * that they were not meant for, or in the clear.
 */
type WhenBroken = "leaveOut" | "failClosed";

/** `Written` is the setting as the TrafficPolicy has it, and `Value` is what that translates to. */
export interface SettingDefinition<Written, Value, Broken extends WhenBroken = WhenBroken> {
  /** Checks and translates the setting. The `Problem` that it may return goes into the policy's status. */
  readonly translate: (spec: Written, context: SettingContext) => Value | Problem;
  readonly whenBroken: Broken;
  /**
   * Combines a policy's value with the one inherited from wider levels, as from a Gateway to a route. If this is left
   * out, the narrower value replaces the wider one.
   */
  readonly merge?: NoInfer<(wider: Value | undefined, narrower: Value, context: MergeContext) => Value | undefined>;

  // The remaining four members say where in the IR the value goes. A setting that decides more than a field, such as
  // `respond`, has none of them, and the code that it steers reads it from `EffectivePolicy.settings`.

  /** The fields that it sets in the action of each rule that forwards. Use this for a field of Envoy's RouteAction. */
  readonly onForward?: NoInfer<IrFields<Forward, [value: Value]>>;
  /** The fields that it sets in each HTTP rule. Use this for a field of Envoy's Route. */
  readonly onRule?: NoInfer<IrFields<HttpRule, [value: Value, rule: HttpRule]>>;
  /**
   * The fields that it sets once for a whole Gateway, where there is no `rule`, and again in each rule that differs.
   * Use this for the per-route settings of an HTTP filter, which Envoy inherits in the same way.
   */
  readonly onGatewayOrRule?: NoInfer<IrFields<Shaping, [value: Value, rule?: HttpRule]>>;
  /**
   * The fields that it sets in each backend of a rule, except for UDP. Use this for a field of Envoy's Cluster. Return
   * undefined for a backend on which it has no effect, since every other value gives the backend a cluster of its own.
   */
  readonly onBackend?: NoInfer<IrFields<Tuning, [value: Value, backend: Backend]>>;
}

/**
 * For some fields of an IR type, the function that gives the field's value. It is called only if the setting is set.
 */
type IrFields<Ir, Args extends unknown[]> = { readonly [Name in keyof Ir]?: (...args: Args) => Ir[Name] };

/** What `merge` may need to know about the wider levels. */
export interface MergeContext {
  /** Requests must first pass a listener's ExternalAuth filter, or the access rules of another namespace. */
  readonly isBehindOthersChecks: boolean;
  /** The narrower policy turns the HTTPS redirect off, but a wider one asks for credentials that need it. */
  readonly mustKeepRedirect: boolean;
}

/**
 * The type of a table with a definition for each field in `Names`, so that the compiler names a field that lacks one.
 * `Closing` are the fields that the schema lists as failing closed. The schema needs its own list for files that cannot
 * be parsed and so never reach the translator, and this type makes each `whenBroken` agree with it.
 */
export type SettingTable<Names extends keyof TrafficPolicySpec, Closing extends Names> = {
  readonly [Name in Names]: {
    readonly translate: (spec: Spec<Name>, context: SettingContext) => unknown;
    readonly whenBroken: Name extends Closing ? "failClosed" : "leaveOut";
  };
};

/** Returns its argument. It is there so that the compiler infers the type of the value from `translate`. */
export function defineSetting<Written, Value, Broken extends WhenBroken>(
  definition: SettingDefinition<Written, Value, Broken>,
): SettingDefinition<Written, Value, Broken> {
  return definition;
}

/** A `merge` for a setting whose fields are inherited one by one. */
export function mergeByField<Value extends object>(wider: Value | undefined, narrower: Value): Value {
  return { ...wider, ...narrower };
}
