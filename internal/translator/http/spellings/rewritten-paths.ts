// A rule that rewrites `/v1` to `/` gives its backend `/admin` for `/v1/admin`, which is one more spelling of that path.
import type { HttpMatch, HttpRule } from "../../../ir/http.ts";

/** What the rule puts in place of the prefix that it matches, if it leaves the Host alone. */
export function replacementOf({ action }: HttpRule): string | undefined {
  return action.type === "forward" && action.path?.type === "prefix" && !action.hostname
    ? action.path.value
    : undefined;
}

/**
 * The requests of `rewriting` that reach the backend of `other` as ones of its own. Undefined if there are none, and also
 * if all do: a rule that publishes `/admin/static` as `/assets` means to.
 */
export function aliasOf(other: HttpRule, rewriting: HttpRule): HttpMatch | undefined {
  const replacement = replacementOf(rewriting);
  const { match, action } = other;
  if (replacement === undefined || action.type !== "forward" || match.path.type === "regex") return undefined;
  const backends = rewriting.action.type === "forward" ? rewriting.action.shares.map(({ backend }) => backend) : [];
  if (!action.shares.some(({ backend }) => backend && backends.some((each) => isSameService(each, backend))))
    return undefined;

  // The path that the backend gets from the other rule. A pattern's result cannot be told.
  if (action.path?.type === "regex") return undefined;
  const served = action.path?.value ?? match.path.value;
  if (!served.startsWith(`${replacement}/`)) return undefined;
  const value = rewriting.match.path.value + served.slice(replacement.length);
  return { ...match, path: { type: action.path?.type === "full" ? "exact" : match.path.type, value }, also: undefined };
}

/** A backend's name is its Service and port, and then the settings that it is reached with. */
function isSameService(a: string | undefined, b: string): boolean {
  return a?.split("/", 3).join() === b.split("/", 3).join();
}
