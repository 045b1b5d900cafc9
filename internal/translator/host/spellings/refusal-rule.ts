// Builds the rule that answers 400 to a request which a backend could read as a stricter rule's, where no set of checks
// is known to be enough for it. For example, `/public/..%2Fadmin` matches an open `/public`, but a backend may read it
// as `/admin`, whose rule is "stricter": it has more access control. Callers narrow the returned rule to the requests
// that they refuse.
import type { HttpMatch, HttpRule, Origin } from "../../../ir/http.ts";

const ANY_REQUEST: HttpMatch = { path: { type: "prefix", value: "" } };

/**
 * Returns a rule that answers 400. `readAs` is the stricter rule that it protects. The rule has no access checks, since
 * those would ask for credentials ahead of a redirect to HTTPS.
 */
export function refusalRule(readAs: Origin, match: HttpMatch = ANY_REQUEST): HttpRule {
  return { origin: readAs, readAs, match, action: { type: "respond", status: 400, why: "ambiguous-path" }, checks: [] };
}
