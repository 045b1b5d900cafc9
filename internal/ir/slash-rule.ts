// Makes the extra rule that carries out a TrafficPolicy's `slashes`. That setting merges, decodes or rejects `//`,
// `%2F` and `%5C` in paths. The rule is made here, beside the IR, so that the xDS encoder, the memory budget and
// `postern explain` all see the same rule.
import type { HttpRule } from "./http.ts";

/** The body of the 400 for a path that is rejected. */
const SLASH_REFUSAL = "This route takes no path with these repeated or escaped slashes.\n";

/**
 * Returns the rule to put just before the given one, or undefined if that has no `slashes`. The extra rule matches the
 * requests whose path has unwanted slashes. For Merge and Decode, a filter then corrects the path and Envoy matches the
 * request again from the first rule, so it cannot get around any rule's access checks. For Reject the path is not
 * changed, so the request stays on the extra rule and gets its 400.
 */
export function slashRuleBefore({ origin, match, slashes }: HttpRule): HttpRule | undefined {
  if (!slashes) return undefined;
  const unwanted = [
    ...(slashes.repeated === "Keep" ? [] : ["//"]),
    ...(slashes.escaped === "Keep" ? [] : ["%2f", "%5c"]),
  ];
  return {
    origin,
    match: {
      ...match,
      // `slashes.paths` also covers the paths that match the rule only once they are merged or decoded.
      path: slashes.paths === undefined ? match.path : { type: "regex", value: slashes.paths },
      // `:path` includes the query, so the pattern looks only before the first "?".
      also: [...(match.also ?? []), { name: ":path", type: "regex", value: `(?i)[^?]*(?:${unwanted.join("|")}).*` }],
    },
    action: { type: "respond", status: 400, body: SLASH_REFUSAL },
    // An empty list turns off the Gateway's access checks too. This rule forwards nothing.
    checks: [],
  };
}
