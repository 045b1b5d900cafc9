// Escapes text from objects, files, clusters and proxies before it is shown, so that it cannot control a terminal or
// give commands to a CI system. All output goes through these functions. The dashboard loads this file too, so it
// imports nothing.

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

/** Escapes text that goes within a line. The escapes are JSON's, and escaping twice changes nothing more. */
export function printable(text: string): string {
  return replaceUnsafe(text, (char) => (char === "\n" ? "\\n" : unicodeEscape(char)));
}

/** Escapes a whole line. Unlike `printable`, it also escapes a leading `::`. */
export function printableLine(text: string): string {
  return printable(text).replace(COMMAND_START, (_, indent: string) => indent + unicodeEscape(":"));
}

/**
 * Escapes a JSON document, or YAML that has every unsafe character in double quotes. Either parses to the same values
 * afterwards. Line feeds stay: they are layout, since those within strings are escaped already.
 */
export function printableJson(json: string): string {
  return replaceUnsafe(json, (char) => (char === "\n" ? char : unicodeEscape(char)));
}

/** A reviver for `JSON.parse` that escapes every string value, so that each can be shown as it is. */
export function withPrintableStrings(_key: string, value: unknown): unknown {
  return typeof value === "string" ? printable(value) : value;
}
