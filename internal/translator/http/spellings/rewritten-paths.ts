// A rule that rewrites `/v1` to `/` gives its backend `/admin` for `/v1/admin`, which is one more spelling of that path.
import type { HttpMatch, HttpRule } from "../../../ir/http.ts";
import { Reused } from "../reused.ts";

/** What the rule puts in place of the prefix that it matches, if it leaves the Host alone. */
export function replacementOf({ action }: HttpRule): string | undefined {
  return action.type === "forward" && action.path?.type === "prefix" && !action.hostname
    ? action.path.value
    : undefined;
}

/** The start of the paths that the rule's backend gets. Undefined if a pattern decides it. */
export function servedPathOf({ match, action }: HttpRule): string | undefined {
  if (action.type !== "forward" || match.path.type === "regex" || action.path?.type === "regex") return undefined;
  return action.path?.value ?? match.path.value;
}

/** A backend's name is its Service and port, and then the settings that it is reached with. */
export function servicesOf({ action }: HttpRule): string[] {
  return action.type === "forward" ? action.shares.flatMap(({ backend }) => backend?.split("/", 3).join() ?? []) : [];
}

const ALIASES = new Reused<HttpMatch | undefined>();

/**
 * The requests of `rewriting` that reach a backend which it shares with `other` as ones of that rule. Undefined if there
 * are none, and also if all do: a rule that publishes `/admin/static` as `/assets` means to.
 */
export function aliasOf(other: HttpRule, rewriting: HttpRule): HttpMatch | undefined {
  return ALIASES.get(other, rewriting, [], () => {
    const [replacement, served] = [replacementOf(rewriting), servedPathOf(other)];
    if (replacement === undefined || !served?.startsWith(`${replacement}/`)) return undefined;
    const { match, action } = other;
    const type = "path" in action && action.path?.type === "full" ? "exact" : match.path.type;
    const value = rewriting.match.path.value + served.slice(replacement.length);
    return { ...match, path: { type, value }, also: undefined };
  });
}
