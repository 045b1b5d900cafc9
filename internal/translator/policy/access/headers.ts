// The headers that a policy may not name, and the check with which each access rule rejects them.
import type { Field } from "../../../object/field.ts";
import { invalid, type Problem } from "../../../object/problem.ts";

/**
 * Matches the headers that an access listener (the internal Envoy listener that runs a policy's access rules) does not
 * get and may not set. They frame or route the request, or are Postern's own.
 */
export const RESERVED_HEADER =
  /^(host|content-(type|length)|transfer-encoding|connection|keep-alive|upgrade|expect|te|date|set-cookie|x-forwarded-proto|x-(envoy|postern)-.*)$/i;

/** Returns a problem for the first of `names` that an access rule cannot read or set. */
export function checkHeaders(field: Field, names: readonly (string | undefined)[]): Problem | undefined {
  const reserved = names.find((name) => name && RESERVED_HEADER.test(name));
  return reserved ? invalid(field, `names the header ${reserved}, which is reserved. Use another.`) : undefined;
}
