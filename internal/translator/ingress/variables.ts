// Turns text with nginx's variables in it, such as `https://$host$request_uri`, into one of Postern's templates.
import type { RequestValue } from "../../ir/template.ts";
import { type FilledBy, UNAVAILABLE_VALUES } from "../values/template.ts";

const REQUEST_VARIABLES: ReadonlyMap<string, RequestValue> = new Map(
  Object.entries({
    args: "Query",
    best_http_host: "Host",
    document_uri: "Path",
    escaped_request_uri: "EscapedURI",
    full_x_forwarded_for: "FullForwardedFor",
    host: "Hostname",
    http_host: "Host",
    pass_access_scheme: "Scheme",
    pass_port: "Port",
    proxy_add_x_forwarded_for: "FullForwardedFor",
    query_string: "Query",
    remote_addr: "ClientAddress",
    req_id: "RequestID",
    request_id: "RequestID",
    request_method: "Method",
    request_uri: "URI",
    scheme: "Scheme",
    server_name: "Hostname",
    server_port: "Port",
    the_real_ip: "ClientAddress",
    uri: "Path",
  } as const),
);

/** Matches the long way to write the path with its query. */
const WHOLE_URI = /\$uri\$is_args\$(args|query_string)\b/g;

/** The variables whose values are known before any request, such as `namespace` and `service_name`. */
export type KnownVariables = ReadonlyMap<string, string>;

/** A template, or the first variable that cannot be put in one. */
export type Converted = { readonly template: string } | { readonly unknown: string };

export function toTemplate(text: string, filledBy: FilledBy, known: KnownVariables = new Map()): Converted {
  let unknown: string | undefined;
  const template = text
    .replaceAll(WHOLE_URI, "$$request_uri")
    .replace(/\$\{(\w+)\}|\$(\w+)|\{/g, (token, braced?: string, bare?: string) => {
      const name = (braced ?? bare)?.toLowerCase();
      if (!name) return "{{";
      const value = REQUEST_VARIABLES.get(name);
      if (value && !UNAVAILABLE_VALUES[filledBy].includes(value)) return `{${value}}`;
      if (!value && /^http_(?!x_postern_)./.test(name))
        return `{Header:${name.slice("http_".length).replaceAll("_", "-")}}`;
      if (!known.has(name)) unknown ??= token;
      return known.get(name)?.replaceAll("{", "{{") ?? "";
    });
  return unknown ? { unknown } : { template };
}

/** Returns a header for a policy: with a plain value if the template is only text. */
export function headerWith(name: string, template: string): { name: string; value?: string; template?: string } {
  return template.replaceAll("{{", "").includes("{")
    ? { name, template }
    : { name, value: template.replaceAll("{{", "{") };
}
