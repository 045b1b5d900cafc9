// Says which parts of the IR, and of the Envoy configuration made from it, are secret. Every command that prints either
// one uses this file to hide them.
import { ACCESS_RULE_TRAITS } from "./access-rules.ts";

/**
 * Matches the name of a header or a query parameter that may hold a credential, which a route may set or match in full.
 */
export const CREDENTIAL_NAME = /auth(?!ority)|cookie|key|pass|secret|signature|token|credential/i;

/** The names of the fields, in the IR and in Envoy's messages, that must never be shown. */
export const SECRET_FIELDS: ReadonlySet<string> = new Set(
  Object.values(ACCESS_RULE_TRAITS).flatMap(({ secretFields }) => secretFields),
);

/** A copy of a JSON value in which each of `SECRET_FIELDS` is hidden, at any depth. */
export function redacted(json: unknown): unknown {
  return JSON.parse(JSON.stringify(json, (name, value: unknown) => (SECRET_FIELDS.has(name) ? "[redacted]" : value)));
}
