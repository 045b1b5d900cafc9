// Fills in a template for one request, as the proxy would. A value that only the proxy knows, such as the request's ID,
// stays as its name in braces.
import { formatTemplate, type RequestValue, type Template } from "../../ir/template.ts";
import { type Request, valuesOf } from "./request.ts";

const VALUES: { readonly [Name in RequestValue]?: (request: Request) => string | undefined } = {
  ClientAddress: ({ from }) => from,
  Host: ({ authority }) => authority,
  Hostname: ({ authority }) => authority.replace(/:\d*$/, ""),
  Method: ({ method }) => method,
  Path: ({ path }) => path,
  Query: ({ query }) => query.slice(1),
  Scheme: (request) => valuesOf(request, "x-forwarded-proto")[0],
  URI: ({ path, query }) => path + query,
};

export function fillTemplate(template: Template, request: Request): string {
  const texts = template.map((part) => {
    if (typeof part === "string") return part;
    if ("header" in part) return valuesOf(request, part.header).join(",");
    return VALUES[part.value]?.(request) ?? formatTemplate([part]);
  });
  return texts.join("");
}
