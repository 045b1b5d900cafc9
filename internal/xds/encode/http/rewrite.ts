// Encodes a change of a request's path, for both rewrites and redirects. It uses Envoy's cheap `prefix_rewrite` where
// that gives the result that the Gateway API asks for, and `regex_rewrite` elsewhere.
import type { RegexMatchAndSubstituteSchema } from "../../../../api/envoy/envoy/type/matcher/v3/regex_pb.ts";
import type { HttpMatch, PathChange } from "../../../ir/http.ts";
import type { Init } from "../common.ts";
import { hasLetterInEscape, patternOfPath } from "./matches.ts";

/** The name and the value of a field that RouteAction and RedirectAction both have. */
type PathRewrite =
  | { case: "prefixRewrite"; value: string }
  | { case: "regexRewrite"; value: Init<typeof RegexMatchAndSubstituteSchema> };

/**
 * Returns the rewrite for a rule with this match. The translator lets no backslash into a path, so a replacement names
 * a captured group only where it is meant to.
 */
export function pathRewrite(change: PathChange, { path }: HttpMatch): PathRewrite {
  const { type, value } = change;
  if (change.type === "regex") return substitute(change.pattern, value);
  if (type === "full") return substitute("^.*$", value);
  // What is left is ReplacePrefixMatch. The IR's prefixes have no final slash, so "/" is the empty string here. Envoy
  // matches that prefix as "/" and replaces the slash too, so the replacement puts it back.
  if (path.value === "") return { case: "prefixRewrite", value: `${value}/` };
  const prefix = `^${patternOfPath(path.value)}`;
  // A prefix with escapes is matched by a pattern, and so must be replaced by one.
  if (value !== "") return hasLetterInEscape(path.value) ? substitute(prefix, value) : { case: "prefixRewrite", value };
  // The prefix is to be stripped. An empty `prefix_rewrite` means no rewrite to Envoy, and "/" would turn /prefix/rest
  // into //rest. The pattern takes all the slashes after the prefix, since a backend could read //rest as a host.
  return substitute(`${prefix}/*`, "/");
}

function substitute(regex: string, substitution: string): PathRewrite {
  return { case: "regexRewrite", value: { pattern: { regex }, substitution } };
}
