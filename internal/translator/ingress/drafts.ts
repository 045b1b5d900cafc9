// What an Ingress comes to before it has names: rules as an HTTPRoute has them, each with the settings of a TrafficPolicy.
// objects.ts groups these drafts into objects, which Postern serves and `postern migrate` prints.
import { omitBy } from "es-toolkit";
import type { HTTPRouteRule } from "../../../api/gateway/types.ts";
import type { TrafficPolicySpec } from "../../../api/v1alpha1/traffic-policy.ts";

/** A TrafficPolicy's spec without its targets. */
export type PolicySpec = Omit<TrafficPolicySpec, "targetRefs" | "targetSelectors">;

/** What some rules are for. It names their route, if they need one of their own. */
export type Purpose = "paths" | "unmatched" | "redirects" | "snippet" | "closed";

/** Rules that must stay together and in order, such as those of a path and of its canary. */
export interface Draft {
  /** Empty for all hosts. */
  readonly hostnames: readonly string[];
  readonly rules: readonly HTTPRouteRule[];
  /** The settings in which the rules differ from the controller's defaults. */
  readonly policy: PolicySpec;
  readonly purpose: Purpose;
}

/** A listener that is added to the Gateway, with the route that leads from it to one Service. */
export interface StreamDraft {
  readonly protocol: "TLS" | "TCP" | "UDP";
  readonly port: number;
  readonly hostname?: string;
  readonly backend: { readonly namespace: string; readonly name: string; readonly port: number };
  readonly policy: PolicySpec;
}

export function withoutUndefined<T extends object>(object: T): T {
  return omitBy(object, (value) => value === undefined) as T;
}

/** Writes seconds as the Gateway API's duration, in which no number has more than five digits. */
export function asDuration(seconds: number): string {
  if (seconds < 100_000) return `${seconds}s`;
  const rest = seconds % 3600;
  return `${Math.min(Math.floor(seconds / 3600), 99_999)}h${rest ? `${rest}s` : ""}`;
}
