// Splits a path, a query value or an RE2 regular expression into tokens: the pieces that match one character, and the
// syntax around them. spell-tokens.ts then replaces each character by all the ways to write it, and as-sent.ts by the
// one way in which it was written. `/v[12]+` has the tokens `/`, `v`, the class `[12]` and the syntax `+`.
import { BoundedCache } from "../../../collection/bounded-cache.ts";
import { hasByte } from "../../regex/byte-set.ts";
import { bytesMatchedBy } from "../../regex/regex-syntax.ts";

/** One piece of a text or of a regular expression. */
export type Token =
  /** One character. `source` is how it was written, which may be as percent escapes. */
  | { readonly type: "character"; readonly character: string; readonly source: string }
  /**
   * A class such as `[a-z]`, `\d` or `.`, with the ASCII characters in it, and whether it takes other characters too.
   */
  | { readonly type: "class"; readonly ascii: string; readonly beyondAscii: boolean }
  /**
   * A parenthesis, a bar, a repetition or a change of flags. An anchor is an empty group, with the original in
   * `anchor`.
   */
  | { readonly type: "syntax"; readonly source: string; readonly anchor?: string };

/** Matches the percent escapes of one character of UTF-8. */
const ESCAPED_CHARACTER = String.raw`%[0-7]\p{AHex}|%[c-fC-F]\p{AHex}(?:%[89abAB]\p{AHex})+`;

const TOKEN_IN_TEXT = new RegExp(`${ESCAPED_CHARACTER}|.`, "gsu");

const TOKEN_IN_PATTERN = new RegExp(
  [
    // Literal text between \Q and \E.
    String.raw`\\Q(?<quotation>.*?)(?:\\E|$)`,
    // An anchor or a word boundary.
    String.raw`(?<assertion>[\^$]|\\[AzbB])`,
    // The start of a group, a change of flags, a bar, a closing parenthesis or a repetition.
    String.raw`(?<syntax>\(\?P?<\w+>|\(\?[\w\-]*[:)]|[()|*+?]|\{\d+(?:,\d*)?\})`,
    // A class in brackets, a dot, or an escape such as \d or \x41.
    String.raw`(?<set>\[\^?\]?(?:\[:\^?\w+:\]|\\.|[^\]])*\]|\.|\\(?:x\{\w+\}|x..|[0-7]{1,3}|[A-Za-z]))`,
    // Any other character, with or without a backslash.
    String.raw`\\?(?<character>${ESCAPED_CHARACTER}|.)`,
  ].join("|"),
  "gsu",
);

/** Matches the start of a capturing group, named or not. */
const CAPTURING_GROUP = /^\((\?P?<\w+>)?$/;

const ASCII = Array.from({ length: 128 }, (_, code) => String.fromCharCode(code));

/** Splits plain text into its characters. */
export function tokensOfText(text: string): Token[] {
  return (text.match(TOKEN_IN_TEXT) ?? []).map(characterToken);
}

/**
 * Splits a valid regular expression. Its anchors become empty groups and its groups stop capturing, so that the tokens
 * can stand inside a longer pattern.
 */
export function tokensOfPattern(pattern: string): Token[] {
  return [...pattern.matchAll(TOKEN_IN_PATTERN)].flatMap(({ groups = {} }): Token | Token[] => {
    const { quotation, assertion, syntax, set, character = "" } = groups;
    // Even an empty quotation must stay, since it keeps two repetitions apart.
    if (quotation === "") return { type: "syntax", source: String.raw`\Q\E` };
    if (quotation !== undefined) return tokensOfText(quotation);
    if (assertion) return { type: "syntax", source: "(?:)", anchor: assertion };
    if (syntax) return { type: "syntax", source: syntax.replace(CAPTURING_GROUP, "(?:") };
    return set ? CLASS_TOKENS.get(set, classToken) : characterToken(character);
  });
}

/** Whether a character token's `source` is percent escapes. A character itself is at most two UTF-16 units long. */
export function isPercentEscaped(source: string): boolean {
  return source.length > 2;
}

function characterToken(source: string): Token {
  const character = isPercentEscaped(source) ? Buffer.from(source.replaceAll("%", ""), "hex").toString() : source;
  return { type: "character", character, source };
}

/** Caches `classToken` in about 1 MiB. The function estimates the bytes of one entry. */
const CLASS_TOKENS = new BoundedCache<Token>(1 << 20, (source) => 300 + 2 * source.length);

function classToken(source: string): Token {
  const bytes = bytesMatchedBy(source) ?? "";
  const ascii = ASCII.filter((_, byte) => hasByte(bytes, byte)).join("");
  // One sample stands for all the characters beyond ASCII.
  const beyondAscii = Buffer.from("é").every((byte) => hasByte(bytes, byte));
  return { type: "class", ascii, beyondAscii };
}
