// Narrows a rule to those of its requests that also meet another match.
import { isDeepStrictEqual } from "node:util";
import type { HttpMatch, HttpRule, PathChange, ValueMatch } from "../../ir/http.ts";
import { matcherOf } from "../regex.ts";
import { prefixesOf } from "./overlap.ts";

/** Whether `wide` matches every request that `narrow` does. Where patterns make that hard to tell, the answer is no. */
export function covers(wide: HttpMatch, narrow: HttpMatch): boolean {
  return (
    coversPath(wide, narrow) &&
    (wide.method ?? narrow.method) === narrow.method &&
    without(wide.headers, narrow.headers).length === 0 &&
    without(wide.queryParams, narrow.queryParams).length === 0 &&
    (!wide.grpc || !!narrow.grpc) &&
    !wide.upTo &&
    !wide.preflight
  );
}

/** Whether no request meets both matches. Where patterns make that hard to tell, the answer is no. */
export function areDisjoint(a: HttpMatch, b: HttpMatch): boolean {
  if (a.method && b.method && a.method !== b.method) return true;
  if (coversPath(a, b) || coversPath(b, a)) return false;
  const types = [a.path.type, b.path.type];
  if (types.includes("exact") || !types.includes("regex")) return true;
  const [ours, theirs] = [prefixesOf(a), prefixesOf(b)];
  return !ours.includes(theirs.at(-1) as string) && !theirs.includes(ours.at(-1) as string);
}

/** Undefined if no single rule can match just those requests and treat them as before, as with two patterns. */
export function narrowed(rule: HttpRule, other: HttpMatch): HttpRule | undefined {
  const { match, action } = rule;
  const path = coversPath(other, match) ? match.path : coversPath(match, other) ? other.path : undefined;
  if (!path) return undefined;
  const both: HttpMatch = {
    ...match,
    path,
    method: match.method ?? other.method,
    headers: union(match.headers, other.headers),
    queryParams: union(match.queryParams, other.queryParams),
    grpc: match.grpc ?? other.grpc,
  };
  if (!("path" in action) || action.path?.type !== "prefix" || path === match.path) return { ...rule, match: both };
  if (path.type === "regex") return undefined;
  // Envoy replaces all that matched, so the replacement gains what the match has gained.
  const value = action.path.value + path.value.slice(match.path.value.length);
  const change: PathChange = path.type === "exact" ? { type: "full", value: value || "/" } : { type: "prefix", value };
  return { ...rule, match: both, action: { ...action, path: change } };
}

function coversPath({ path }: HttpMatch, narrow: HttpMatch): boolean {
  if (isDeepStrictEqual(path, narrow.path)) return true;
  if (path.type === "prefix") return prefixesOf(narrow).includes(path.value);
  return path.type === "regex" && narrow.path.type === "exact" && !!matcherOf(path.value)(narrow.path.value);
}

function without(some: readonly ValueMatch[] = [], others: readonly ValueMatch[] = []): ValueMatch[] {
  return some.filter((each) => !others.some((other) => isDeepStrictEqual(each, other)));
}

function union(ours?: readonly ValueMatch[], theirs?: readonly ValueMatch[]): readonly ValueMatch[] | undefined {
  return theirs ? [...(ours ?? []), ...without(theirs, ours)] : ours;
}
