// Makes the rules that send some of a path's requests to its canary. A header decides first, then a cookie, and then the weight.
import type { HTTPRouteHeader } from "../../../api/gateway/types.ts";
import { regexFault } from "../regex/regex.ts";
import type { AnnotationValues } from "./annotations/table.ts";
import type { ServiceRef } from "./context.ts";

/** The conditions of one rule, and its backends. */
export interface Split {
  readonly headers: readonly HTTPRouteHeader[];
  readonly backendRefs: readonly (ServiceRef & { readonly weight: number })[];
}

/** The largest weight of a backendRef. */
const MAX_WEIGHT = 1_000_000;

export function allTo(backend: ServiceRef, ...headers: HTTPRouteHeader[]): Split {
  return { headers, backendRefs: [{ ...backend, weight: 1 }] };
}

/** Returns the splits in the order in which they are tried. The last has no condition. */
export function canarySplits(values: AnnotationValues, main: ServiceRef, canary: ServiceRef): Split[] {
  const { "canary-by-header": name, "canary-by-header-value": value, "canary-by-cookie": cookie } = values;
  const pattern = headerPattern(values);
  const splits: Split[] = [];
  if (name && value) splits.push(allTo(canary, { name, type: "Exact", value }));
  else if (name && values["canary-by-header-pattern"])
    splits.push(...(pattern ? [allTo(canary, { name, type: "RegularExpression", value: pattern })] : []));
  else if (name)
    splits.push(
      allTo(canary, { name, type: "Exact", value: "always" }),
      allTo(main, { name, type: "Exact", value: "never" }),
    );
  if (cookie) splits.push(allTo(canary, cookieIs(cookie, "always")), allTo(main, cookieIs(cookie, "never")));
  return [...splits, byWeight(values, main, canary)];
}

/** Returns `canary-by-header-pattern` as a pattern for the whole value, or undefined if it has none that RE2 can use. */
export function headerPattern({ "canary-by-header-pattern": pattern }: AnnotationValues): string | undefined {
  const whole = `.*(?:${pattern}).*`;
  return pattern && pattern.length < 4000 && !regexFault(pattern) && !regexFault(whole) ? whole : undefined;
}

function cookieIs(name: string, value: string): HTTPRouteHeader {
  return {
    name: "Cookie",
    type: "RegularExpression",
    value: `(.*; *)?${name.replaceAll(".", String.raw`\.`)}=${value}(;.*)?`,
  };
}

function byWeight(
  { "canary-weight": weight = 0, "canary-weight-total": given }: AnnotationValues,
  main: ServiceRef,
  canary: ServiceRef,
): Split {
  // ingress-nginx raises a smaller total to 100.
  const total = Math.max(given ?? 0, 100);
  if (weight === 0) return allTo(main);
  if (weight >= total) return allTo(canary);
  const scaled = (share: number): number => (total > MAX_WEIGHT ? Math.ceil((share / total) * MAX_WEIGHT) : share);
  return {
    headers: [],
    backendRefs: [
      { ...main, weight: scaled(total - weight) },
      { ...canary, weight: scaled(weight) },
    ],
  };
}
