// Translates the access rule `forwardAuth`, which has the proxy ask an external authorization
// server about each request.
import { invalid, Problem } from "../../../object/problem.ts";
import { KIB } from "../../budget/budget.ts";
import { fetchFrom } from "../traffic/references.ts";
import { checkHeaders } from "./headers.ts";
import type { AccessRuleTranslator } from "./rule-translator.ts";

/**
 * The entry for `forwardAuth` in the table of access rules. `weight` estimates the bytes of Envoy's memory that a rule
 * takes. `identityHeaders` are copied from the server's answer, to tell the backend who the client is.
 */
export const FORWARD_AUTH: AccessRuleTranslator<"forwardAuth"> = {
  translate({ backendRef, path, signInURL, identityHeaders = [] }, context) {
    const { field } = context;
    const backend = context.backend(backendRef, field.child("backendRef"));
    if (backend instanceof Problem) return backend;
    if (signInURL?.includes("#")) return invalid(field.child("signInURL"), "has a fragment. Remove it.");
    const problem = checkHeaders(field, identityHeaders);
    if (problem) return problem;
    return {
      server: fetchFrom(backend, path),
      signInUrl: signInURL,
      identityHeaders: identityHeaders.map((name) => name.toLowerCase()),
    };
  },
  weight: () => 15 * KIB,
  identityHeaders: ({ identityHeaders = [] }) => identityHeaders,
};
