// Turns the tokens of a path or a query value (tokens.ts) into an RE2 pattern for all the ways to write them in a URL.
// Each character may be itself or a percent escape, even one that is escaped again, so `a` also becomes `%61`, `%41`
// and `%2561`. patterns.ts puts the result inside a pattern that ignores case.
import { uniq } from "es-toolkit";
import { BoundedCache } from "../../../collection/bounded-cache.ts";
import { anyOf, characterClass, hexDigitsPattern } from "./pattern-building.ts";
import type { Token } from "./tokens.ts";

/** Matches the start of an escape, which may itself have been escaped: the `%` of `%2F`, or the `%25` of `%252F`. */
export const PERCENT = "%(?:25)*";

/** Matches the characters that no client needs to escape. */
const PLAIN_CHARACTERS = /[\w-]/g;

/** Where the tokens stand in a URL, and how precisely they are spelled. */
interface SpellingOptions {
  /** The character that ends the text unless it is escaped: `?` in a path, and `&` in a query. */
  readonly terminator: "?" | "&";
  /** Leaves out the escapes of letters, digits, `_` and `-`, which makes the pattern far smaller. */
  readonly isRough?: boolean;
  /** For a path, it returns the pattern for a slash. `mayBeLast` says that nothing needs to follow the slash. */
  readonly slash?: (mayBeLast: boolean) => string;
}

/** Returns a pattern for every spelling of the tokens. */
export function spellTokens(tokens: readonly Token[], options: SpellingOptions): string {
  const { slash } = options;
  const patterns = tokens.map((token, index) => {
    if (token.type === "syntax") return withoutFlags(token.source);
    if (token.type === "class") {
      // The escape of any byte from 0x80 up.
      const beyondAscii = token.beyondAscii ? `${PERCENT}[89a-f][0-9a-f]` : "";
      const repeatedSlashes = slash && token.ascii.includes("/") ? "/+" : "";
      return anyOf([spellAscii(token.ascii, options), beyondAscii, repeatedSlashes]);
    }
    const { character, source } = token;
    if (slash && character === "/") return `(?:${slash(!isRequiredCharacter(tokens, index + 1))})`;
    const isAscii = /^[\0-\x7f]$/.test(character);
    if (isAscii) return anyOf([spellAscii(character, options)]);
    // The escapes were no valid UTF-8, so they have no other spelling.
    if (character === "\uFFFD") return anyOf([source]);
    // Any other character appears as the escapes of its UTF-8 bytes, in either case of the letter.
    const cases = uniq([character, character.toLowerCase(), character.toUpperCase()]);
    return anyOf(cases.map((text) => Buffer.from(text).toString("hex").replace(/../g, `${PERCENT}$&`)));
  });
  return patterns.join("");
}

/**
 * Neutralizes the flags in a piece of regex syntax, such as `(?-i)` or `(?s:`. The whole pattern ignores case, so no
 * part of it may change that.
 */
function withoutFlags(syntax: string): string {
  return syntax.replace(/^\(\?[\w-]*\)$/, "(?i)").replace(/^\(\?[\w-]*:$/, "(?:");
}

/** Caches `spellAscii` in about 1 MiB. The function estimates the bytes of one entry. */
const ASCII_SPELLINGS = new BoundedCache<string>(1 << 20, (key, value) => 100 + key.length + value.length);

/**
 * Returns the alternatives for any one of some ASCII characters: the character itself, or its escape in either case.
 */
function spellAscii(ascii: string, { terminator, isRough = false }: SpellingOptions): string {
  return ASCII_SPELLINGS.get(`${terminator}${Number(isRough)}${ascii}`, () => {
    // In a query, a plus is a space.
    const characters = terminator === "&" && /[ +]/.test(ascii) ? `${ascii} +` : ascii;
    const unescaped = characters.replaceAll(terminator, "");
    const skipsEscapes = isRough && characters.replace(PLAIN_CHARACTERS, "") === "";
    const escaped = skipsEscapes ? "" : characters.toLowerCase() + characters.toUpperCase();

    const alternatives: string[] = [];
    if (unescaped) alternatives.push(characterClass(unescaped));
    if (escaped) alternatives.push(PERCENT + hexDigitsPattern(escaped));
    return alternatives.join("|");
  });
}

/** Whether the token at `index` is a character other than a slash, to which no repetition can apply. */
function isRequiredCharacter(tokens: readonly Token[], index: number): boolean {
  const token = tokens[index];
  return token?.type === "character" && token.character !== "/" && tokens[index + 1]?.type !== "syntax";
}
