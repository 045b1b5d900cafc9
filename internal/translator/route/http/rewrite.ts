// Translates the URLRewrite filter, which changes the Host or the path of a request on its way to the backend.
// The RequestRedirect filter has the same two fields, and so shares their translation.
import type { HTTPRoutePath, HTTPRouteUrlRewrite } from "../../../../api/gateway/types.ts";
import type { Forward, PathChange } from "../../../ir/http.ts";
import type { Field } from "../../../object/field.ts";
import { Problem } from "../../../object/problem.ts";
import type { RouteFilter } from "./filter.ts";
import { PATH, trimSlash } from "./matches.ts";

/** Translates the filter. On a backendRef, it keeps whichever of the rule's hostname and path it does not set. */
export const URL_REWRITE: RouteFilter<"urlRewrite"> = {
  name: "urlRewrite",
  translate(spec, { field, earlier }) {
    const rewrite = translateRewrite(spec, field.child("urlRewrite"));
    if (rewrite instanceof Problem) return rewrite;
    const { hostname = earlier.rewrite?.hostname, path = earlier.rewrite?.path } = rewrite;
    return { rewrite: { hostname, path } };
  },
};

/** Translates the change of host and path that a URLRewrite and a RequestRedirect have in common. */
export function translateRewrite(
  { hostname, path }: HTTPRouteUrlRewrite,
  field: Field,
): Pick<Forward, "hostname" | "path"> | Problem {
  if (!path) return { hostname };
  const text = path.replaceFullPath ?? path.replacePrefixMatch ?? "";
  if (PATH.test(text)) return { hostname, path: pathChange(path, text) };
  const message = `${field}.path has ${JSON.stringify(text)}, which is not a path. Begin it with "/", leave out any query, and percent-encode special characters.`;
  return new Problem(field.child("path"), "UnsupportedValue", message);
}

function pathChange({ type }: HTTPRoutePath, text: string): PathChange {
  return type === "ReplaceFullPath" ? { type: "full", value: text || "/" } : { type: "prefix", value: trimSlash(text) };
}
