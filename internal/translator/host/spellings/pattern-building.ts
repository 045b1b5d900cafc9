// Small helpers that write pieces of RE2 regular expressions: literal text, alternatives, character classes and the
// like. The patterns that recognise other spellings of a request, such as `/%61dmin` for `/admin` (patterns.ts), are
// assembled from them. They keep what they write short,
// since Envoy compiles every pattern again whenever any route changes.

/** A pattern that matches nothing. */
const NOTHING = String.raw`[^\x00-\xff]`;

/** Returns a pattern that matches exactly this text. */
export function quoted(text: string): string {
  // Puts a backslash before each ASCII character that is not a letter, a digit or `_`.
  return text.replace(/[^\w\P{ASCII}]/gu, String.raw`\$&`);
}

/**
 * Returns a pattern that matches any text but this one, since RE2 has no negative lookahead. For "ab" it is
 * `(?:|[^a].*|a(?:|[^b].*|b.+))`. Only the first 100 characters are compared, and only while they are printable ASCII.
 */
export function anyTextBut(text: string): string {
  const [compared = ""] = /^[ -~]{0,100}/.exec(text) ?? [];
  const afterCompared = compared === text ? ".+" : NOTHING;
  return [...compared]
    .map(quoted)
    .reduceRight((rest, character) => `(?:|[^${character}].*|${character}${rest})`, afterCompared);
}

/**
 * Returns one element that matches any of the patterns, so that a repetition can follow it. Empty ones are left out.
 */
export function anyOf(patterns: readonly string[]): string {
  const alternatives = patterns.filter(Boolean).join("|") || NOTHING;
  // A single word character needs no group.
  return /^\w$/.test(alternatives) ? alternatives : `(?:${alternatives})`;
}

/** Returns a class of those of the characters that can stand in a request line, which are the printable ASCII ones. */
export function characterClass(characters: string): string {
  const printable = characters.replace(/[^!-~]/g, "");
  if (/^\w$/.test(printable)) return printable;
  return printable ? `[${asRanges(printable)}]` : NOTHING;
}

/** Returns the inside of a class: `a-d` for "abcd". */
function asRanges(characters: string): string {
  const codes = sortedBytes(characters);
  const isInsideRange = (code: number, index: number): boolean =>
    codes[index - 1] === code - 1 && codes[index + 1] === code + 1;
  // The characters inside a range are marked, and each run of marks then becomes one hyphen.
  const marked = codes.map((code, index) => (isInsideRange(code, index) ? "\0" : quoted(String.fromCharCode(code))));
  return marked.join("").replace(/\0+/g, "-");
}

/** Returns a pattern for the two hex digits of any of the ASCII characters: `[46][12]` for "ABab". */
export function hexDigitsPattern(characters: string): string {
  // For each first (high) hex digit, the second (low) digits that occur with it.
  const lowsByHigh = new Map<string, string>();
  for (const code of sortedBytes(characters)) {
    const high = String(code >> 4);
    lowsByHigh.set(high, (lowsByHigh.get(high) ?? "") + (code & 15).toString(16));
  }
  // First digits that have the same second digits share one pair of classes.
  const highsByLows = new Map<string, string>();
  for (const [high, lows] of lowsByHigh) highsByLows.set(lows, (highsByLows.get(lows) ?? "") + high);
  const pairs = Array.from(highsByLows, ([lows, highs]) => characterClass(highs) + characterClass(lows));
  return pairs.length === 1 ? pairs.join("") : anyOf(pairs);
}

function sortedBytes(characters: string): number[] {
  return [...new Set(Buffer.from(characters))].sort((a, b) => a - b);
}
