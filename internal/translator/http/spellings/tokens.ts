// Splits a path, a query value or an RE2 pattern into what matches one character, and the syntax around that.
import { BoundedCache } from "../../bounded-cache.ts";
import { hasByte } from "../../byte-set.ts";
import { bytesOf } from "../../regex-syntax.ts";

export type Token =
  /** One character, which may have been written as escapes. */
  | { readonly type: "character"; readonly character: string; readonly source: string }
  /** A class such as `[a-z]`, `\d` or `.`, with the ASCII characters that are in it. */
  | { readonly type: "class"; readonly ascii: string; readonly beyondAscii: boolean }
  /** A parenthesis, a bar, a repetition or a change of flags. */
  | { readonly type: "syntax"; readonly source: string };

/** The escapes of one character of UTF-8. */
const ESCAPED = String.raw`%[0-7]\p{AHex}|%[c-fC-F]\p{AHex}(?:%[89abAB]\p{AHex})+`;

const IN_TEXT = new RegExp(`${ESCAPED}|.`, "gsu");

const IN_PATTERN = new RegExp(
  [
    String.raw`\\Q(?<quoted>.*?)(?:\\E|$)`,
    String.raw`(?<assertion>[\^$]|\\[AzbB])`,
    String.raw`(?<syntax>\(\?P?<\w+>|\(\?[\w\-]*[:)]|[()|*+?]|\{\d+(?:,\d*)?\})`,
    String.raw`(?<set>\[\^?\]?(?:\[:\^?\w+:\]|\\.|[^\]])*\]|\.|\\(?:x\{\w+\}|x..|[0-7]{1,3}|[A-Za-z]))`,
    String.raw`\\?(?<character>${ESCAPED}|.)`,
  ].join("|"),
  "gsu",
);

const ASCII = Array.from({ length: 128 }, (_, code) => String.fromCharCode(code));

export function tokensOfText(text: string): Token[] {
  return (text.match(IN_TEXT) ?? []).map(characterOf);
}

/** The pattern must be valid. Its anchors become empty groups, so the tokens can stand inside a longer pattern. */
export function tokensOfPattern(pattern: string): Token[] {
  return [...pattern.matchAll(IN_PATTERN)].flatMap(({ groups = {} }): Token | Token[] => {
    const { quoted, assertion, syntax, set, character = "" } = groups;
    // Even an empty one keeps two repetitions apart.
    if (quoted === "") return { type: "syntax", source: String.raw`\Q\E` };
    if (quoted !== undefined) return tokensOfText(quoted);
    if (assertion) return { type: "syntax", source: "(?:)" };
    if (syntax) return { type: "syntax", source: syntax.replace(/^\((\?P?<\w+>)?$/, "(?:") };
    return set ? CLASSES.get(set, classOf) : characterOf(character);
  });
}

function characterOf(source: string): Token {
  const isEscaped = source.length > 2;
  const character = isEscaped ? Buffer.from(source.replaceAll("%", ""), "hex").toString() : source;
  return { type: "character", character, source };
}

const CLASSES = new BoundedCache<Token>(1 << 20, (source) => 300 + 2 * source.length);

function classOf(source: string): Token {
  const bytes = bytesOf(source) ?? "";
  const ascii = ASCII.filter((_, byte) => hasByte(bytes, byte)).join("");
  return { type: "class", ascii, beyondAscii: Buffer.from("é").every((byte) => hasByte(bytes, byte)) };
}
