// RE2 patterns for Envoy's `:path` header, which holds the path and the query.
//
// Envoy has resolved dot segments and merged slashes by then. A backend may go further, and these patterns allow for all
// that common ones do: they decode escapes, even twice, take a backslash for a slash, drop `;parameters`, resolve the dot
// segments that appear by that, and ignore case, a final slash, and spaces or dots at the end of a segment.
import type { HttpMatch, ValueMatch } from "../../../ir/http.ts";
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

/** The patterns for paths. With `keepsEscapes`, the operator has said that no backend takes `%2F` for a slash. */
export class PathSpellings {
  readonly #slash: string;
  /** All that may stand between two segments, `;x/./` included. */
  readonly #gap: string;
  /** A rule is in many hosts, and a pattern takes milliseconds to take apart. */
  readonly #known = new WeakMap<Path, string>();

  constructor(keepsEscapes: boolean) {
    this.#slash = keepsEscapes ? "/" : `(?:/|${PERCENT}(?:2f|5c))`;
    this.#gap = `(?:${PADDING}${PARAMETERS}${this.#slash})+`;
  }

  /** The paths that a backend could read as ones that `path` matches, other than by way of `..`. */
  anySpellingOf(path: Path): string {
    const pattern = this.#known.get(path) ?? this.#spell(path);
    this.#known.set(path, pattern);
    return pattern;
  }

  #spell({ type, value }: Path): string {
    const end = `${PADDING}${PARAMETERS}(?:${END_OF_PATH}.*)?`;
    if (type === "regex") {
      // `/admin/.*` covers `/admin` too, which differs from `/admin/` only in its final slash.
      const body = spell(tokensOfPattern(value), "?", `(?:${this.#gap}|${end}$)`);
      return `(?i)(?:${body})(?:${this.#gap})?${end}`;
    }
    const body = spell(tokensOfText(value.replace(/\/$/, "")), "?", this.#gap);
    if (type === "exact") return `(?i)${body}(?:${this.#gap})?${end}`;
    return `(?i)${body}${PADDING}(?:(?:${SEMICOLON}|${this.#slash}|${END_OF_PATH}).*)?`;
  }

  /** The paths with a `..` that Envoy did not see as a segment, such as `/a/..%2Fb`. */
  withHiddenParent(): string {
    const end = `(?:(?:${SEMICOLON}|${this.#slash}|${END_OF_PATH}|${PERCENT}(?:20|0[9ad])).*)?`;
    return `(?i)[^?]*${this.#slash}${DOT}{2}${end}`;
  }

  /** The paths that have one of these segments, anywhere. */
  withSegment(segments: readonly string[]): string {
    const any = segments.map((each) => spell(tokensOfText(each), "?", this.#gap)).join("|");
    return `(?i)[^?]*${this.#slash}(?:${any})${PADDING}(?:(?:${SEMICOLON}|${this.#slash}|${END_OF_PATH}).*)?`;
  }

  /** The paths that a backend could divide into other segments than Envoy does. */
  withHiddenSeparator(): string {
    const slashes = this.#slash === "/" ? "" : "|2f|5c";
    return `(?i)[^?]*(?:;|${PERCENT}(?:3b|3f|23|00${slashes})).*`;
  }
}

const DECODING = new PathSpellings(false);
const KEEPING = new PathSpellings(true);

export function pathSpellings(keepsEscapes: boolean): PathSpellings {
  return keepsEscapes ? KEEPING : DECODING;
}

/** The paths that `path` matches, as they are sent. */
export function exactly({ type, value }: Path): string {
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

/** The queries in which any parameter could be read as one that meets the match. */
export function withParameter({ name, type, value }: ValueMatch): string {
  const spelled = spell(type === "regex" ? tokensOfPattern(value) : tokensOfText(value), "&");
  // A pattern may match the empty value of a parameter that has no equals sign.
  const assignment = type === "regex" ? `(?:=(?:${spelled}))?` : `=${spelled}`;
  return `${BEFORE_PARAMETER}${parameterName(name)}${assignment}(?:[&;].*)?`;
}

/** Envoy reads the first of a repeated parameter, and many backends the last. */
export function withRepeatedParameter(name: string): string {
  const spelled = parameterName(name);
  return `${BEFORE_PARAMETER}${spelled}(?:=.*)?[&;]${spelled}(?:[=&;].*)?`;
}

/** PHP drops spaces before a name, and it, Rails and Express read `name[]` as `name`. */
function parameterName(name: string): string {
  return String.raw`(?:\+|${PERCENT}20)*${spell(tokensOfText(name), "&")}(?:(?:\[|${PERCENT}5b)[^=&]*)?`;
}

/** `end` is the character that ends the text unless it is escaped. In a path, `slash` stands for each slash. */
function spell(tokens: readonly Token[], end: "?" | "&", slash?: string): string {
  function anyOf(ascii: string): string[] {
    // In a query, a plus is a space.
    const all = end === "&" && /[ +]/.test(ascii) ? `${ascii} +` : ascii;
    const cases = new Set(all.toLowerCase() + all.toUpperCase());
    if (cases.size === 0) return [];
    const unescaped = all.replaceAll(end, "");
    return [...(unescaped ? [classOf(unescaped)] : []), `${PERCENT}${hexDigitsOf([...cases])}`];
  }

  const parts = tokens.map((token) => {
    // The whole pattern ignores case, so no part of it may change that.
    if (token.type === "syntax") return token.source.replace(/^\(\?[\w-]*\)$/, "(?i)").replace(/^\(\?[\w-]*:$/, "(?:");
    if (token.type === "class")
      return either([...anyOf(token.ascii), ...(token.beyondAscii ? [`${PERCENT}[89a-f][0-9a-f]`] : [])]);
    const { character, source } = token;
    if (slash && character === "/") return `(?:${slash})`;
    if (/^[\0-\x7f]$/.test(character)) return either(anyOf(character));
    const cases = new Set([character, character.toLowerCase(), character.toUpperCase()]);
    const escapes = [...cases].map((each) => Buffer.from(each).toString("hex").replace(/../g, `${PERCENT}$&`));
    return either(character === "\uFFFD" ? [source] : escapes);
  });
  return parts.join("");
}

function asSent(token: Token): string {
  if (token.type === "syntax") return token.source;
  if (token.type === "class") return either([classOf(token.ascii.replace("?", ""))]);
  return token.source.length > 2 ? `(?i:${token.source})` : `(?:${classOf(token.source.replace("?", ""))})`;
}

/** Matches nothing. */
const NOTHING = String.raw`[^\x00-\xff]`;

function either(patterns: readonly string[]): string {
  return `(?:${patterns.join("|") || NOTHING})`;
}

/** Only printable ASCII can stand in a request line. */
function classOf(characters: string): string {
  const printable = characters.replace(/[^!-~]/g, "");
  if (/^\w$/.test(printable)) return printable;
  return printable ? `[${printable.replace(/\W/g, "\\$&")}]` : NOTHING;
}

/** As in `(?:4[12]|6[12])`. */
function hexDigitsOf(characters: readonly string[]): string {
  const lowByHigh = new Map<string, string>();
  for (const character of characters) {
    const [high = "", low = ""] = character.charCodeAt(0).toString(16).padStart(2, "0");
    lowByHigh.set(high, (lowByHigh.get(high) ?? "") + low);
  }
  return either([...lowByHigh].map(([high, low]) => `${high}[${low}]`));
}
