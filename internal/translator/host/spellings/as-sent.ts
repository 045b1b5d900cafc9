// Rewrites a path match (exact, prefix or regular expression) as one RE2 pattern that matches the same paths, just as
// they are sent, with no allowance for how a backend might decode them. An Envoy route has only one path match, so this
// is how a rule gets a second: as a condition on the `:path` header. The prefix `/admin` becomes a pattern for
// `/admin`, `/admin/x` and `/admin?x`.
import { onceEach } from "../../../collection/once-each.ts";
import type { HttpMatch } from "../../../ir/http.ts";
import { anyOf, characterClass } from "./pattern-building.ts";
import { isPercentEscaped, type Token, tokensOfPattern, tokensOfText } from "./tokens.ts";

type Path = HttpMatch["path"];

const ANY_QUERY = String.raw`(?:\?.*)?`;

/** Returns the pattern for `:path`, which holds the query too. It is memoized by the path's identity. */
export const pathAsSent = onceEach(({ type, value }: Path): string => {
  if (type === "regex") return `(?:${tokensOfPattern(value).map(tokenAsSent).join("")})${ANY_QUERY}`;
  const body = tokensOfText(value).map(tokenAsSent).join("");
  return type === "exact" ? `${body}${ANY_QUERY}` : `${body}(?:[/?].*)?`;
});

/** Returns a pattern for the path without the query, in which the pattern `slash` stands for each literal slash. */
export function withSlashesAs(slash: string, { type, value }: Path, keepsAnchors = false): string {
  const tokens = type === "regex" ? tokensOfPattern(value) : tokensOfText(value);
  const body = tokens.map((token) => {
    if (keepsAnchors && token.type === "syntax") return token.anchor ?? token.source;
    return token.type === "character" && token.character === "/" ? slash : tokenAsSent(token);
  });
  const belowPrefix = type === "prefix" ? `(?:${slash}.*)?` : "";
  return `(?:${body.join("")})${belowPrefix}`;
}

/**
 * Returns the pattern for one token: a character, a character class, or regex syntax that is kept as it is. No token
 * may match a `?`, or the path's pattern could run on into the query.
 */
function tokenAsSent(token: Token): string {
  if (token.type === "syntax") return token.source;
  if (token.type === "class") return anyOf([characterClass(token.ascii.replace("?", ""))]);
  // The hex digits of an escape may be in either case.
  if (isPercentEscaped(token.source)) return `(?i:${token.source})`;
  return anyOf([characterClass(token.source.replace("?", ""))]);
}
