// Parses the text that a policy reads from one key of a Secret or a ConfigMap. Many policies may name one large Secret,
// so it is parsed once, and all of them share the result.
import type { Reference } from "../../../../api/v1alpha1/schema.ts";
import type { AccessSecretKey } from "../../../../api/v1alpha1/traffic-policy/access.ts";
import { Reused } from "../../../collection/reused.ts";
import type { Field } from "../../../object/field.ts";
import { invalid, type Problem } from "../../../object/problem.ts";
import type { Secret } from "../../../table/resources.ts";

/** A policy's reference to a Secret, or to a ConfigMap if `kind` says so. */
export type DataRef = Reference & { readonly kind?: string };

/**
 * The result of parsing a text. The result is shared between policies, so a fault is not yet a `Problem` of any one.
 * `fault` is the rest of a sentence that begins with the name of the referring field, as in "has no keys. Add one."
 */
export type Parsed<T> = { readonly value: T } | { readonly fault: string };

/** What one key of a Secret holds. Each key has one format, which all the rules that read it share. */
export interface SecretFormat<T> {
  /** Which of `ACCESS_SECRET_KEYS` holds the text. */
  readonly key: AccessSecretKey;
  /** Set if the text is in this field of the table's Secret instead, which is made from several keys. */
  readonly madeOfKeys?: "usersByKey";
  /** The text is trimmed, and never empty. A fault must not quote it. */
  parse(text: string): Parsed<T>;
  /** Makes up a text that `parse` accepts, for a command that lacks the real Secret. It differs for each `seed`. */
  placeholder(seed: string): string;
}

/** Turns a fault into a problem of the field that the text came from. */
export function valueOrProblem<T>(parsed: Parsed<T>, field: Field): T | Problem {
  return "fault" in parsed ? invalid(field, parsed.fault) : parsed.value;
}

/**
 * The cache of parsed texts, keyed by the identity of the object and of the format. An edit of a Secret makes a new
 * object, so nothing here goes stale.
 */
const PARSED = new Reused<Parsed<unknown> | undefined>();

/**
 * Parses the key of `object` that `format` names. `encoding` is base64 for a Secret, and utf8 for a ConfigMap. Returns
 * undefined if the key is missing or blank.
 */
export function parseData<T>(object: Secret, encoding: BufferEncoding, format: SecretFormat<T>): Parsed<T> | undefined {
  const parsed = PARSED.get(object, format, [], () => {
    // Unlike a Buffer's toString, this drops a byte order mark.
    const text = new TextDecoder().decode(Buffer.from(object[format.madeOfKeys ?? format.key] ?? "", encoding)).trim();
    return text ? format.parse(text) : undefined;
  });
  return parsed as Parsed<T> | undefined;
}
