// A template is text with values from the request in it, such as `https://{Hostname}{URI}`. Policies use them for
// headers and URLs. The translator parses them, and the proxy fills them in, either by Envoy's format strings or in
// Lua.

/** The values that a template can name, besides a header. docs/shaping.md says what each holds. */
export const REQUEST_VALUES = [
  "ClientAddress",
  "EscapedURI",
  "FullForwardedFor",
  "Host",
  "Hostname",
  "Method",
  "Path",
  "Port",
  "Query",
  "ReceivedForwardedFor",
  "RequestID",
  "Scheme",
  "URI",
] as const;

export type RequestValue = (typeof REQUEST_VALUES)[number];

/** Literal text, a value of the request, or one of its headers by its name in lower case. */
export type TemplatePart = string | { readonly value: RequestValue } | { readonly header: string };

export type Template = readonly TemplatePart[];

/** A header whose value is a template. It is left out if that comes out empty. */
export interface TemplatedHeader {
  /** In lower case. */
  readonly name: string;
  readonly template: Template;
}

/** Writes a template as a policy has it. A literal `{` is doubled. */
export function formatTemplate(template: Template): string {
  return template.map(formatPart).join("");
}

function formatPart(part: TemplatePart): string {
  if (typeof part === "string") return part.replaceAll("{", "{{");
  return "header" in part ? `{Header:${part.header}}` : `{${part.value}}`;
}
