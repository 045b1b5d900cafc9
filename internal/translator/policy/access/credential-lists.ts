// What the rules `basicAuth` and `apiKeys` share: each reads a Secret with one NAME:VALUE on each line. This file
// parses such a list, and estimates the memory that it takes in Envoy. No message here may quote a line, since that
// holds a credential.
import type { Parsed } from "../traffic/secret-data.ts";

/**
 * A list of more characters than this, or about 700 users, goes to a credential store: an internal Envoy listener that
 * holds it once for all policies. A shorter one takes little memory in each policy, and saves each request a hop.
 */
export const LONGEST_INLINE_LIST = 32 * 1024;

/** The memory that Envoy needs for one user or key, apart from its text. */
const BYTES_PER_CREDENTIAL = 100;
/** Envoy keeps several copies of a filter's settings. */
const BYTES_PER_CHARACTER = 5;

/** One line of a list: a user and a password's hash, or a client and its key. */
export interface Credential {
  /** The line's number, from 1. */
  readonly line: number;
  readonly name: string;
  readonly value: string;
}

/**
 * Parses a list, skipping blank lines and comments. `form` is how messages describe a valid line, as in "USER:HASH".
 */
export function parseCredentials(file: string, form: string): Parsed<Credential[]> {
  const credentials: Credential[] = [];
  for (const [index, line] of file.split(/\r\n?|\n/).entries()) {
    if (/^\s*(#|$)/.test(line)) continue;
    // The name has no colon or control character, and the value is printable ASCII with no space.
    const [, name, value] = /^([^:\p{C}]*[^:\p{C}\s])\s*:\s*([!-~]+)$/u.exec(line.trim()) ?? [];
    if (!name || !value)
      return { fault: `has something other than ${form} on line ${index + 1}. Correct it, in UTF-8.` };
    credentials.push({ line: index + 1, name, value });
  }
  return credentials.length > 0 ? { value: credentials } : { fault: `has no line ${form}. Add one.` };
}

/** Writes the list anew, with no comments and no spaces around the colons. */
export function formatCredentials(credentials: readonly Credential[]): string {
  return credentials.map(({ name, value }) => `${name}:${value}`).join("\n");
}

/** The first credential whose name, or whose value, an earlier one has too. */
export function firstRepeated(credentials: readonly Credential[], part: "name" | "value"): Credential | undefined {
  const seen = new Set<string>();
  for (const credential of credentials) {
    if (seen.has(credential[part])) return credential;
    seen.add(credential[part]);
  }
  return undefined;
}

/** The bytes of Envoy's memory that a list of `count` credentials takes. */
export function credentialListWeight(count: number, text: string): number {
  return BYTES_PER_CREDENTIAL * count + BYTES_PER_CHARACTER * text.length;
}
