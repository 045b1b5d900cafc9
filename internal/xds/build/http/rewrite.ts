import type { RegexMatchAndSubstituteSchema } from "../../../../api/envoy/envoy/type/matcher/v3/regex_pb.ts";
import type { HttpMatch, PathChange } from "../../../ir/http.ts";
import type { Init } from "../common.ts";
import { hasLetterInEscape, patternOfPath } from "./matches.ts";

export type PathRewrite =
  | { case: "prefixRewrite"; value: string }
  | { case: "regexRewrite"; value: Init<typeof RegexMatchAndSubstituteSchema> };

/** The translator lets no backslash into a path, so no replacement names a capture unless it is meant to. */
export function pathRewrite(change: PathChange, { path }: HttpMatch): PathRewrite {
  const { type, value } = change;
  if (change.type === "regex") return substitute(change.pattern, value);
  if (type === "full") return substitute("^.*$", value);
  // The empty prefix is matched as "/", and Envoy replaces that slash too.
  if (path.value === "") return { case: "prefixRewrite", value: `${value}/` };
  const prefix = `^${patternOfPath(path.value)}`;
  if (value !== "") return hasLetterInEscape(path.value) ? substitute(prefix, value) : { case: "prefixRewrite", value };
  // To Envoy an empty replacement means none, and "/" would turn /prefix/rest into //rest.
  return substitute(`${prefix}/?`, "/");
}

function substitute(regex: string, substitution: string): PathRewrite {
  return { case: "regexRewrite", value: { pattern: { regex }, substitution } };
}
