// Builds RE2 patterns that recognise every spelling of a path or a query parameter, such as `/Admin`, `/%61dmin;x` and
// `//admin/` for `/admin`. They are matched against Envoy's `:path` header, which holds the path and the query.
//
// Envoy has resolved dot segments by then. A backend may go further, and these patterns allow for all that common ones
// do: they decode escapes, even twice, take a backslash for a slash, merge slashes, drop `;parameters`, resolve the dot
// segments that appear by that, and ignore case, a final slash, and spaces or dots at the end of a segment.
import { onceEach } from "../../../collection/once-each.ts";
import type { HttpMatch, ValueMatch } from "../../../ir/http.ts";
import { patternMeasures } from "../../regex/regex.ts";
import { PERCENT, spellTokens } from "./spell-tokens.ts";
import { type Token, tokensOfPattern, tokensOfText } from "./tokens.ts";

type Path = HttpMatch["path"];

const DOT = String.raw`(?:\.|${PERCENT}2e)`;
const SEMICOLON = `(?:;|${PERCENT}3b)`;
/** The optional `;parameters` of a segment. */
const PARAMETERS = `(?:${SEMICOLON}[^/?]*)?`;
/** The dots and white space that some backends trim from the end of a segment. */
const PADDING = String.raw`(?:\.|${PERCENT}(?:2[0e]|0[9ad]))*`;
/** The query's start, or what a second parser would take for the path's end: an escaped `?`, `#` or NUL. */
const END_OF_PATH = String.raw`(?:\?|${PERCENT}(?:3f|23|00))`;
/** All that comes before the name of some query parameter. Some parsers split the query at semicolons too. */
const BEFORE_PARAMETER = String.raw`(?i)[^?]*\?(?:.*[&;])?`;

/** The patterns for what may stand around the segments of a path. */
interface Grammar {
  /** All that may stand between two segments. */
  readonly gap: string;
  /** What may follow the last segment of a prefix. */
  readonly afterPrefix: string;
  /** What may follow the last segment of a whole path. */
  readonly afterPath: string;
  /** Whether the patterns leave out the escapes of letters, digits, `_` and `-`, which makes them much smaller. */
  readonly isRough: boolean;
}

/** Builds the patterns for all the spellings of a match's path and query, by one grammar. */
export class Spellings {
  constructor(private readonly grammar: Grammar) {}

  /**
   * Returns a pattern for the paths that a backend could read as ones that `path` matches, other than by way of `..`.
   * It is memoized by the path's identity, since a rule is in many hosts,
   * and a regular expression is slow to take apart.
   */
  readonly anySpellingOf = onceEach(({ type, value }: Path): string => {
    const { gap, afterPrefix, afterPath, isRough } = this.grammar;
    if (type !== "regex") {
      const body = spellTokens(tokensOfText(value.replace(/\/$/, "")), { terminator: "?", isRough, slash: () => gap });
      return `(?i)${body}${type === "exact" ? afterPath : afterPrefix}`;
    }
    // `/admin/.*` covers `/admin` too, which differs from `/admin/` only in its final slash.
    const slash = (mayBeLast: boolean): string => (mayBeLast ? `${gap}|${afterPath}$` : gap);
    return withinEnvoyLimit(
      tokensOfPattern(value),
      (tokens) => `(?i)(?:${spellTokens(tokens, { terminator: "?", isRough, slash })})${afterPath}`,
    );
  });

  /** Returns a pattern for the queries in which any parameter could be read as one that meets the match. */
  withParameter({ name, type, value }: ValueMatch): string {
    const { isRough } = this.grammar;
    return withinEnvoyLimit(type === "regex" ? tokensOfPattern(value) : tokensOfText(value), (tokens) => {
      const spelled = spellTokens(tokens, { terminator: "&", isRough });
      // A regular expression may match the empty value of a parameter that has no equals sign.
      const assignment = type === "regex" ? `(?:=(?:${spelled}))?` : `=${spelled}`;
      return `${BEFORE_PARAMETER}${parameterName(name, isRough)}${assignment}(?:[&;].*)?`;
    });
  }
}

/** The precise spellings, and the patterns for paths that a backend could restructure. Get one from `pathSpellings`. */
export class PathSpellings extends Spellings {
  /** Matches what a backend could take for a slash. */
  readonly #slash: string;

  constructor(keepsEscapes: boolean) {
    const slash = keepsEscapes ? "/" : `(?:/|${PERCENT}(?:2f|5c))`;
    // The group repeats, since several in a row, such as `;x/./`, still separate just two segments.
    const gap = `(?:${PADDING}${PARAMETERS}${slash})+`;
    super({
      gap,
      afterPrefix: `${PADDING}(?:(?:${SEMICOLON}|${slash}|${END_OF_PATH}).*)?`,
      afterPath: `(?:${gap})?${PADDING}${PARAMETERS}(?:${END_OF_PATH}.*)?`,
      isRough: false,
    });
    this.#slash = slash;
  }

  /** Returns a pattern for the paths with a `..` that Envoy did not see as a segment, such as `/a/..%2Fb`. */
  withHiddenParent(): string {
    const afterDots = `(?:(?:${SEMICOLON}|${this.#slash}|${END_OF_PATH}|${PERCENT}(?:20|0[9ad])).*)?`;
    return `(?i)[^?]*${this.#slash}${DOT}{2}${afterDots}`;
  }

  /** Returns a pattern for the paths that have one of these segments, anywhere. */
  withSegment(segments: readonly string[]): string {
    return `(?i)${this.#containingSegment(segments)}`;
  }

  /**
   * Returns a pattern for paths such as `//a/b`, in which a URL parser takes `a` for a host. If `segments` are given,
   * one of them must come after that.
   */
  withHiddenHost(segments?: readonly string[]): string {
    return `(?i)//+[^/?]+${segments ? this.#containingSegment(segments) : ".*"}`;
  }

  #containingSegment(segments: readonly string[]): string {
    const anySegment = segments.map((segment) => spellTokens(tokensOfText(segment), { terminator: "?" })).join("|");
    return `[^?]*${this.#slash}(?:${anySegment})${PADDING}(?:(?:${SEMICOLON}|${this.#slash}|${END_OF_PATH}).*)?`;
  }

  /** Returns a pattern for the paths that a backend could divide into other segments than Envoy does. */
  withHiddenSeparator(): string {
    const escapedSlashes = this.#slash === "/" ? "" : "|2f|5c";
    return `(?i)[^?]*(?:;|//|${PERCENT}(?:3b|3f|23|00${escapedSlashes})).*`;
  }
}

const DECODING_SLASHES = new PathSpellings(false);
const KEEPING_SLASHES = new PathSpellings(true);

/**
 * Returns the precise spellings. `keepsEscapes` is the ProxyConfig's `escapedSlashes: Keep`, which says that no backend
 * takes `%2F` for a slash.
 */
export function pathSpellings(keepsEscapes: boolean): PathSpellings {
  return keepsEscapes ? KEEPING_SLASHES : DECODING_SLASHES;
}

/** A semicolon, or the start of any escape that has a meaning at the edge of a segment. */
const SUSPICIOUS = "(?:;|%[0235])";

/**
 * Spellings whose patterns cost Envoy about a fifth as much. shared-refusals.ts uses them when a namespace's budget has
 * no room for the precise ones. They match all that the precise ones do and a little more,
 * except for the requests of `NEEDLESS_ESCAPE`.
 */
export const ROUGH_SPELLINGS = new Spellings({
  gap: `[./]*(?:/|${SUSPICIOUS}[^?]*)`,
  afterPrefix: String.raw`\.*(?:(?:[/?]|${SUSPICIOUS}).*)?`,
  afterPath: String.raw`[./]*(?:(?:\?|${SUSPICIOUS}).*)?`,
  isRough: true,
});

const ESCAPE_OF_PLAIN_CHARACTER = String.raw`${PERCENT}(?:2d|3\d|[46][1-9a-f]|[57][0-9a]|5f)`;

/**
 * Patterns for the requests that escape a letter, a digit, `_` or `-`, which no client needs to. In a path, Envoy has
 * already decoded those that were escaped only once.
 */
export const NEEDLESS_ESCAPE = {
  inPath: `(?i)[^?]*${ESCAPE_OF_PLAIN_CHARACTER}.*`,
  inQuery: String.raw`(?i)[^?]*\?.*${ESCAPE_OF_PLAIN_CHARACTER}.*`,
};

/** Returns a pattern for the queries that have a parameter twice. Envoy reads the first, and many backends the last. */
export function withRepeatedParameter(name: string): string {
  const spelled = parameterName(name, false);
  return `${BEFORE_PARAMETER}${spelled}(?:=.*)?[&;]${spelled}(?:[=&;].*)?`;
}

/**
 * Returns a pattern for every spelling of a query parameter's name. PHP drops spaces before a parameter's name, and
 * PHP, Rails and Express read `name[]` as `name`.
 */
function parameterName(name: string, isRough: boolean): string {
  const spelled = spellTokens(tokensOfText(name), { terminator: "&", isRough });
  return String.raw`(?:\+|${PERCENT}20)*${spelled}(?:(?:\[|${PERCENT}5b)[^=&]*)?`;
}

/** Envoy rejects a pattern of about 700,000 instructions, and takes 10 ms to compile one of this many. */
const MAX_INSTRUCTIONS = 100_000;

/**
 * Builds a pattern from a user's tokens. Each character becomes many instructions, and a count such as `{1,400}`
 * multiplies them. If that makes too many, the pattern is built again with `*` or `+` in place of every count.
 */
function withinEnvoyLimit(tokens: readonly Token[], build: (tokens: readonly Token[]) => string): string {
  const pattern = build(tokens);
  if (!tokens.some(isCount) || patternMeasures(pattern).envoySize <= MAX_INSTRUCTIONS) return pattern;
  return build(tokens.map(withoutCount));
}

function isCount(token: Token): boolean {
  return token.type === "syntax" && token.source.startsWith("{");
}

function withoutCount(token: Token): Token {
  if (token.type !== "syntax" || !isCount(token)) return token;
  return { type: "syntax", source: token.source.startsWith("{0") ? "*" : "+" };
}
