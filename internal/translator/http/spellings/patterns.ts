// RE2 patterns for Envoy's `:path` header, which holds the path and the query.
//
// Envoy has resolved dot segments and merged slashes by then. A backend may go further, and these patterns allow for all
// that common ones do: they decode escapes, even twice, take a backslash for a slash, drop `;parameters`, resolve the dot
// segments that appear by that, and ignore case, a final slash, and spaces or dots at the end of a segment.
import type { HttpMatch, ValueMatch } from "../../../ir/http.ts";
import { BoundedCache } from "../../bounded-cache.ts";
import { patternMeasures } from "../../regex.ts";
import { type Token, tokensOfPattern, tokensOfText } from "./tokens.ts";

type Path = HttpMatch["path"];

/** Begins an escape, which may itself have been escaped: `%2F`, `%252F`. */
const PERCENT = "%(?:25)*";

const DOT = String.raw`(?:\.|${PERCENT}2e)`;
const SEMICOLON = `(?:;|${PERCENT}3b)`;
const PARAMETERS = `(?:${SEMICOLON}[^/?]*)?`;
/** What some backends trim from the end of a segment. */
const PADDING = String.raw`(?:\.|${PERCENT}(?:2[0e]|0[9ad]))*`;
/** The query's start, or what a second parser would take for the path's end. */
const END_OF_PATH = String.raw`(?:\?|${PERCENT}(?:3f|23|00))`;
const ANY_QUERY = String.raw`(?:\?.*)?`;

/** How the parts of a path may be spelled. */
interface Grammar {
  /** All that may stand between two segments. */
  readonly gap: string;
  /** What may follow a prefix, and a whole path. */
  readonly afterPrefix: string;
  readonly afterPath: string;
  /** Whether the characters of `PLAIN` are never escaped. */
  readonly isRough: boolean;
}

/** The patterns for all the spellings of a match's path and query. */
export class Spellings {
  readonly #grammar: Grammar;
  /** A rule is in many hosts, and a pattern is slow to take apart. */
  readonly #known = new WeakMap<Path, string>();

  constructor(grammar: Grammar) {
    this.#grammar = grammar;
  }

  /** The paths that a backend could read as ones that `path` matches, other than by way of `..`. */
  anySpellingOf(path: Path): string {
    const pattern = this.#known.get(path) ?? this.#spell(path);
    this.#known.set(path, pattern);
    return pattern;
  }

  #spell({ type, value }: Path): string {
    const { gap, afterPrefix, afterPath } = this.#grammar;
    if (type !== "regex") {
      const body = spell(tokensOfText(value.replace(/\/$/, "")), "?", this.#grammar, () => gap);
      return `(?i)${body}${type === "exact" ? afterPath : afterPrefix}`;
    }
    // `/admin/.*` covers `/admin` too, which differs from `/admin/` only in its final slash.
    const slash = (mayBeLast: boolean): string => (mayBeLast ? `${gap}|${afterPath}$` : gap);
    return compilable(
      tokensOfPattern(value),
      (tokens) => `(?i)(?:${spell(tokens, "?", this.#grammar, slash)})${afterPath}`,
    );
  }

  /** The queries in which any parameter could be read as one that meets the match. */
  withParameter({ name, type, value }: ValueMatch): string {
    return compilable(type === "regex" ? tokensOfPattern(value) : tokensOfText(value), (tokens) => {
      const spelled = spell(tokens, "&", this.#grammar);
      // A pattern may match the empty value of a parameter that has no equals sign.
      const assignment = type === "regex" ? `(?:=(?:${spelled}))?` : `=${spelled}`;
      return `${BEFORE_PARAMETER}${parameterName(name, this.#grammar)}${assignment}(?:[&;].*)?`;
    });
  }
}

/** With `keepsEscapes`, the operator has said that no backend takes `%2F` for a slash. */
export class PathSpellings extends Spellings {
  readonly #slash: string;

  constructor(keepsEscapes: boolean) {
    const slash = keepsEscapes ? "/" : `(?:/|${PERCENT}(?:2f|5c))`;
    // `;x/./` is a gap too.
    const gap = `(?:${PADDING}${PARAMETERS}${slash})+`;
    super({
      gap,
      afterPrefix: `${PADDING}(?:(?:${SEMICOLON}|${slash}|${END_OF_PATH}).*)?`,
      afterPath: `(?:${gap})?${PADDING}${PARAMETERS}(?:${END_OF_PATH}.*)?`,
      isRough: false,
    });
    this.#slash = slash;
  }

  /** The paths with a `..` that Envoy did not see as a segment, such as `/a/..%2Fb`. */
  withHiddenParent(): string {
    const end = `(?:(?:${SEMICOLON}|${this.#slash}|${END_OF_PATH}|${PERCENT}(?:20|0[9ad])).*)?`;
    return `(?i)[^?]*${this.#slash}${DOT}{2}${end}`;
  }

  /** The paths that have one of these segments, anywhere. */
  withSegment(segments: readonly string[]): string {
    const any = segments.map((each) => spell(tokensOfText(each), "?", { isRough: false })).join("|");
    return `(?i)[^?]*${this.#slash}(?:${any})${PADDING}(?:(?:${SEMICOLON}|${this.#slash}|${END_OF_PATH}).*)?`;
  }

  /** The paths that a backend could divide into other segments than Envoy does. */
  withHiddenSeparator(): string {
    const slashes = this.#slash === "/" ? "" : "|2f|5c";
    return `(?i)[^?]*(?:;|${PERCENT}(?:3b|3f|23|00${slashes})).*`;
  }
}

/** No client needs to escape these. */
const PLAIN = /[\w-]/g;
const ESCAPE_OF_PLAIN = String.raw`${PERCENT}(?:2d|3\d|[46][1-9a-f]|[57][0-9a]|5f)`;
/** A semicolon, or the start of any escape that has a meaning at the edge of a segment. */
const ODD = "(?:;|%[0235])";

/**
 * Patterns of about a fifth of the weight. They match all that the exact ones do and a little more, except for the
 * requests of `NEEDLESS_ESCAPE`.
 */
export const ROUGH_SPELLINGS = new Spellings({
  gap: `[./]*(?:/|${ODD}[^?]*)`,
  afterPrefix: String.raw`\.*(?:(?:[/?]|${ODD}).*)?`,
  afterPath: String.raw`[./]*(?:(?:\?|${ODD}).*)?`,
  isRough: true,
});

/** The requests with an escape of a letter, a digit, `_` or `-`. In a path, Envoy has decoded those that were escaped once. */
export const NEEDLESS_ESCAPE = {
  inPath: `(?i)[^?]*${ESCAPE_OF_PLAIN}.*`,
  inQuery: String.raw`(?i)[^?]*\?.*${ESCAPE_OF_PLAIN}.*`,
};

/** Envoy rejects a pattern of about 700,000 instructions, and takes 10 ms for one of this many. */
const MOST_INSTRUCTIONS = 100_000;

/** Each character becomes many instructions. If that is too many, any number of repetitions stands for a counted one. */
function compilable(tokens: readonly Token[], patternOf: (tokens: readonly Token[]) => string): string {
  const pattern = patternOf(tokens);
  const isCounted = (token: Token): boolean => token.type === "syntax" && token.source.startsWith("{");
  if (!tokens.some(isCounted) || patternMeasures(pattern).envoySize <= MOST_INSTRUCTIONS) return pattern;
  return patternOf(
    tokens.map((token) =>
      isCounted(token) && "source" in token ? { type: "syntax", source: token.source[1] === "0" ? "*" : "+" } : token,
    ),
  );
}

const DECODING = new PathSpellings(false);
const KEEPING = new PathSpellings(true);

export function pathSpellings(keepsEscapes: boolean): PathSpellings {
  return keepsEscapes ? KEEPING : DECODING;
}

/** The paths that `path` matches, as they are sent. */
export function exactly(path: Path): string {
  const pattern = AS_SENT.get(path) ?? patternAsSent(path);
  AS_SENT.set(path, pattern);
  return pattern;
}

const AS_SENT = new WeakMap<Path, string>();

function patternAsSent({ type, value }: Path): string {
  if (type === "regex") return `(?:${tokensOfPattern(value).map(asSent).join("")})${ANY_QUERY}`;
  const body = tokensOfText(value).map(asSent).join("");
  return type === "exact" ? `${body}${ANY_QUERY}` : `${body}(?:[/?].*)?`;
}

export function quoted(text: string): string {
  return text.replace(/[^\w\P{ASCII}]/gu, String.raw`\$&`);
}

/** Any text but this one. Only its first characters are compared, up to 100 and while they are ASCII. */
export function otherThan(text: string): string {
  const [start = ""] = /^[ -~]{0,100}/.exec(text) ?? [];
  const goesOn = start === text ? ".+" : NOTHING;
  return [...start].map(quoted).reduceRight((rest, each) => `(?:|[^${each}].*|${each}${rest})`, goesOn);
}

/** Up to a parameter's name. Some parsers split at semicolons too. */
const BEFORE_PARAMETER = String.raw`(?i)[^?]*\?(?:.*[&;])?`;

/** Envoy reads the first of a repeated parameter, and many backends the last. */
export function withRepeatedParameter(name: string): string {
  const spelled = parameterName(name, { isRough: false });
  return `${BEFORE_PARAMETER}${spelled}(?:=.*)?[&;]${spelled}(?:[=&;].*)?`;
}

/** PHP drops spaces before a name, and it, Rails and Express read `name[]` as `name`. */
function parameterName(name: string, grammar: Pick<Grammar, "isRough">): string {
  return String.raw`(?:\+|${PERCENT}20)*${spell(tokensOfText(name), "&", grammar)}(?:(?:\[|${PERCENT}5b)[^=&]*)?`;
}

/** `end` is the character that ends the text unless it is escaped. In a path, `slash` gives what stands for each slash. */
function spell(
  tokens: readonly Token[],
  end: "?" | "&",
  { isRough }: Pick<Grammar, "isRough">,
  slash?: (mayBeLast: boolean) => string,
): string {
  function anyOf(ascii: string): string {
    return ALTERNATIVES.get(`${end}${Number(isRough)}${ascii}`, () => {
      // In a query, a plus is a space.
      const all = end === "&" && /[ +]/.test(ascii) ? `${ascii} +` : ascii;
      const unescaped = all.replaceAll(end, "");
      const escaped = isRough && !all.replace(PLAIN, "") ? "" : all.toLowerCase() + all.toUpperCase();
      return [...(unescaped ? [classOf(unescaped)] : []), ...(escaped ? [PERCENT + hexDigitsOf(escaped)] : [])].join(
        "|",
      );
    });
  }

  const parts = tokens.map((token, index) => {
    // The whole pattern ignores case, so no part of it may change that.
    if (token.type === "syntax") return token.source.replace(/^\(\?[\w-]*\)$/, "(?i)").replace(/^\(\?[\w-]*:$/, "(?:");
    if (token.type === "class")
      return either([anyOf(token.ascii), token.beyondAscii ? `${PERCENT}[89a-f][0-9a-f]` : ""]);
    const { character, source } = token;
    if (slash && character === "/") return `(?:${slash(!isRequired(tokens, index + 1))})`;
    if (/^[\0-\x7f]$/.test(character)) return either([anyOf(character)]);
    const cases = new Set([character, character.toLowerCase(), character.toUpperCase()]);
    const escapes = [...cases].map((each) => Buffer.from(each).toString("hex").replace(/../g, `${PERCENT}$&`));
    return either(character === "\uFFFD" ? [source] : escapes);
  });
  return parts.join("");
}

const ALTERNATIVES = new BoundedCache<string>(1 << 20, (key, value) => 100 + key.length + value.length);

/** Whether the token is a character other than a slash, to which no repetition can apply. */
function isRequired(tokens: readonly Token[], index: number): boolean {
  const token = tokens[index];
  return token?.type === "character" && token.character !== "/" && tokens[index + 1]?.type !== "syntax";
}

function asSent(token: Token): string {
  if (token.type === "syntax") return token.source;
  if (token.type === "class") return either([classOf(token.ascii.replace("?", ""))]);
  return token.source.length > 2 ? `(?i:${token.source})` : either([classOf(token.source.replace("?", ""))]);
}

/** Matches nothing. */
const NOTHING = String.raw`[^\x00-\xff]`;

function either(patterns: readonly string[]): string {
  const any = patterns.filter(Boolean).join("|") || NOTHING;
  return /^\w$/.test(any) ? any : `(?:${any})`;
}

/** Only printable ASCII can stand in a request line. */
function classOf(characters: string): string {
  const printable = characters.replace(/[^!-~]/g, "");
  if (/^\w$/.test(printable)) return printable;
  return printable ? `[${inRanges(printable)}]` : NOTHING;
}

/** For the inside of a class: `a-d` for "abcd". */
function inRanges(characters: string): string {
  const codes = [...new Set(Buffer.from(characters))].sort((a, b) => a - b);
  const isBetween = (code: number, index: number): boolean =>
    codes[index - 1] === code - 1 && codes[index + 1] === code + 1;
  const marked = codes.map((code, index) => (isBetween(code, index) ? "\0" : quoted(String.fromCharCode(code))));
  return marked.join("").replace(/\0+/g, "-");
}

/** As in `[46][12]`, for "ABab". */
function hexDigitsOf(characters: string): string {
  const lowsByHigh = new Map<string, string>();
  for (const code of [...new Set(Buffer.from(characters))].sort((a, b) => a - b))
    lowsByHigh.set(String(code >> 4), (lowsByHigh.get(String(code >> 4)) ?? "") + (code & 15).toString(16));
  const highsByLows = new Map<string, string>();
  for (const [high, lows] of lowsByHigh) highsByLows.set(lows, (highsByLows.get(lows) ?? "") + high);
  const pairs = Array.from(highsByLows, ([lows, highs]) => classOf(highs) + classOf(lows));
  return pairs.length === 1 ? pairs.join("") : either(pairs);
}
