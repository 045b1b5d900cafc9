// Removes secrets from the JSON of Envoy's admin interface, before `postern proxy` shows it. Envoy itself redacts only the
// fields that its authors have marked, and that leaves out a JWKS, for one, which may hold an HMAC key.
import { CREDENTIAL_NAME, SECRET_FIELDS } from "../../ir/redaction.ts";
import { withoutQuotedResource } from "../nack-reason.ts";

/** What is shown in place of a secret. */
export const REDACTED = "[redacted]";

/** The fields whose values are never shown. `initial_metadata` holds the headers that are sent to a trace collector. */
export const HIDDEN_FIELDS = new Set([...SECRET_FIELDS, "private_key", "generic_secret", "initial_metadata"]);

/** An object of the dump that may set or match a header or a query parameter. */
interface Parent {
  readonly key?: unknown;
  readonly name?: unknown;
}

/** Parses an answer of Envoy's admin interface, with its secrets replaced. */
export function redactedDump(json: string): unknown {
  // JSON.parse calls the reviver for every field, with `this` set to the object that holds the field.
  return JSON.parse(json, function (this: Parent, field, value: unknown) {
    if (HIDDEN_FIELDS.has(field)) return REDACTED;
    // `details` is the reason for a rejection, which may quote the whole resource.
    if (field === "details" && typeof value === "string") return withoutQuotedResource(value) ?? REDACTED;
    return holdsCredential(this, field) ? REDACTED : value;
  });
}

/** Whether `field` is the value of a header or a query parameter whose name suggests a credential. */
function holdsCredential(parent: Parent, field: string): boolean {
  // A header that a route sets is { key, value }. A matcher is { name, string_match }.
  if (field !== "value" && field !== "string_match") return false;
  const name = field === "value" ? parent.key : parent.name;
  return typeof name === "string" && CREDENTIAL_NAME.test(name);
}
