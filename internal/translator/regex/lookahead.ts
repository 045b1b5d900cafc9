// Rewrites the common use of a negative lookahead, which RE2 lacks, as a pattern without one. That use excludes some
// beginnings from the rest of a path, as `/(?!internal/|metrics)(.*)` does.

/** Matches `(?!a|b)` of plain texts, any opening parentheses, and then a `.*` that only the pattern's end follows. */
const LOOKAHEAD = /(?<!\\)\(\?!((?:[\w/~|-]|\\[./-])+)\)(\(*)\.\*(?=\)*\$?(?:\.\*)?$)/;

/** Longer texts would nest too deeply. */
const MAX_LENGTH = 200;

/**
 * Returns a pattern that matches the same texts and has the same groups. One with no such lookahead is returned as it
 * is.
 */
export function withoutLookahead(pattern: string): string {
  const found = LOOKAHEAD.exec(pattern);
  if (!found) return pattern;
  const [whole, alternatives = "", parentheses] = found;
  const excluded = alternatives.replaceAll("\\", "").split("|");
  if (excluded.includes("") || alternatives.length > MAX_LENGTH) return pattern;
  // A further `.*` at the end would let any text match, so it goes.
  const end = pattern.slice(found.index + whole.length).replace(/\.\*$/, "");
  return pattern.slice(0, found.index) + parentheses + notBeginningWith(excluded) + end;
}

/** Returns a pattern for all the texts that begin with none of these. */
function notBeginningWith(texts: readonly string[]): string {
  const firstCharacters = [...new Set(texts.map((text) => text.charAt(0)))];
  const continuations = firstCharacters.flatMap((character) => {
    const rests = texts.filter((text) => text.startsWith(character)).map((text) => text.slice(1));
    return rests.includes("") ? [] : escaped(character) + notBeginningWith(rests);
  });
  return `(?:${[`[^${firstCharacters.map(escaped).join("")}].*`, ...continuations].join("|")})?`;
}

function escaped(character: string): string {
  return character.replace(/[.-]/, "\\$&");
}
