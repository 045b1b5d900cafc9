// Makes text from objects, files, clusters and proxies safe to show. The browser loads this too, so it imports nothing.

/**
 * What a terminal, a browser or a CI log would act on: control characters, line and paragraph separators, marks that
 * change the direction of text, and halves of surrogate pairs. GitHub Actions and Azure Pipelines also find a command
 * at `##[` or `##vso[`, anywhere in a line. The joiners of emoji and of Persian are not among these.
 */
const UNSAFE = /[\p{Cc}\p{Cs}\p{Zl}\p{Zp}\p{Bidi_Control}]|\[(?<=##(?:vso)?\[)/giu;

/** GitHub Actions takes a line for a command if it begins with `::`, after any indentation. */
const COMMAND_START = /^(\s*):(?=:)/;

function unicodeEscape(char: string): string {
  return `\\u${char.charCodeAt(0).toString(16).padStart(4, "0")}`;
}

/** Replaces each unsafe character with what `escape` makes of it. */
export function replaceUnsafe(text: string, escape: (char: string) => string): string {
  return text.replace(UNSAFE, escape);
}

/** For text within a line. The escapes are JSON's, and escaping twice changes nothing more. */
export function printable(text: string): string {
  return replaceUnsafe(text, (char) => (char === "\n" ? "\\n" : unicodeEscape(char)));
}

/** For a whole line. */
export function printableLine(text: string): string {
  return printable(text).replace(COMMAND_START, (_, indent: string) => indent + unicodeEscape(":"));
}

/**
 * For JSON, and for YAML that has every unsafe character in double quotes. Either parses to the same values afterwards.
 * Its line feeds are layout, since those of its strings are escaped already.
 */
export function printableJson(json: string): string {
  return replaceUnsafe(json, (char) => (char === "\n" ? char : unicodeEscape(char)));
}

/** For `JSON.parse`, so that each string can be shown as it is. */
export function withPrintableStrings(_key: string, value: unknown): unknown {
  return typeof value === "string" ? printable(value) : value;
}
