// Works out when one rule's rewrite leads to another rule's paths. If an open rule rewrites the prefix `/v1` to `/`,
// its backend gets `/admin` for `/v1/admin`. If a protected rule for `/admin` has the same backend, `/v1/admin` is then
// an "alias" of the protected path, and needs the same access control (see protect-spellings.ts).
import { Reused } from "../../../collection/reused.ts";
import type { HttpMatch, HttpRule } from "../../../ir/http.ts";

/**
 * Returns what a rule puts in place of the prefix that it matches. Undefined if it does not, or also rewrites the Host.
 */
export function prefixReplacement({ action }: HttpRule): string | undefined {
  if (action.type !== "forward" || action.hostname) return undefined;
  return action.path?.type === "prefix" ? action.path.value : undefined;
}

/** Returns the start of the paths that a rule's backend gets. Undefined if a regular expression decides it. */
export function forwardedPath({ match, action }: HttpRule): string | undefined {
  if (action.type !== "forward" || match.path.type === "regex" || action.path?.type === "regex") return undefined;
  return action.path?.value ?? match.path.value;
}

/**
 * Returns the names of the Service ports, XBackends and pools of backends that a rule forwards to, whatever settings it
 * reaches them with.
 */
export function forwardedServices({ action }: HttpRule): string[] {
  return action.type === "forward" ? action.shares.flatMap(({ baseName }) => baseName ?? []) : [];
}

/** Memoizes `aliasMatch` by the identity of its two rules. */
const ALIASES = new Reused<HttpMatch | undefined>();

/**
 * Takes two rules with a backend in common. Returns a match for the requests of `rewriting` that arrive there looking
 * like requests of `other`. It is undefined if there are none. It is also undefined if all its requests do, since a
 * rule that publishes `/admin/static` as `/assets` exposes that path on purpose.
 */
export function aliasMatch(other: HttpRule, rewriting: HttpRule): HttpMatch | undefined {
  return ALIASES.get(other, rewriting, [], () => {
    const replacement = prefixReplacement(rewriting);
    const pathOfOther = forwardedPath(other);
    if (replacement === undefined || !pathOfOther?.startsWith(`${replacement}/`)) return undefined;
    const { match, action } = other;
    const forwardsOnePath = "path" in action && action.path?.type === "full";
    const type = forwardsOnePath ? "exact" : match.path.type;
    const value = rewriting.match.path.value + pathOfOther.slice(replacement.length);
    // `also` holds the conditions that Postern added to the other rule, which are not carried over.
    return { ...match, path: { type, value }, also: undefined };
  });
}
