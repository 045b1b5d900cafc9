// Two conversions of a regular expression's text: to the bytes that Envoy sees, and to a short form for messages.

/**
 * Returns the UTF-8 bytes of a text, as a string with one character for each byte. Envoy runs RE2 in Latin-1 mode,
 * where each byte is a character and there is nothing above 0xFF.
 */
export function asBytes(text: string): string {
  const isAscii = Buffer.byteLength(text) === text.length;
  return isAscii ? text : Buffer.from(text).toString("latin1");
}

const LONGEST_QUOTATION = 100;

/** Shortens a pattern for quoting in a message, since one route may have thousands of long, invalid patterns. */
export function abridged(pattern: string): string {
  if (pattern.length <= LONGEST_QUOTATION) return pattern;
  // The cut must not leave half of a surrogate pair.
  const start = pattern.slice(0, LONGEST_QUOTATION).replace(/[\ud800-\udbff]$/, "");
  return `${start}...`;
}
