// Prepares a template (ir/template.ts) for whoever fills it in: Envoy, as a format string, or a script, by
// template.lua.
import type { JsonValue } from "@bufbuild/protobuf";
import type { RequestValue, Template, TemplatedHeader } from "../../ir/template.ts";
import { FULL_FORWARDED_FOR_HEADER, RECEIVED_FORWARDED_FOR_HEADER } from "./client-address.ts";
import { literal } from "./common.ts";

/** Defines `fillTemplate`. It goes before each script that calls that. */
export const TEMPLATE_LUA = new URL("template.lua", import.meta.url);

/** Envoy's format command for each value. The translator lets no `EscapedURI` into a template that Envoy fills in. */
export const FORMAT_COMMANDS: Record<RequestValue, string> = {
  ClientAddress: "%DOWNSTREAM_REMOTE_ADDRESS_WITHOUT_PORT%",
  EscapedURI: "",
  FullForwardedFor: `%REQ(${FULL_FORWARDED_FOR_HEADER})%`,
  Host: "%REQ(:AUTHORITY)%",
  Hostname: String.raw`%CEL(re.extract(request.host, r'^(\[.*\]|[^:]*).*', r'\1'))%`,
  Method: "%REQ(:METHOD)%",
  Path: "%PATH(NQ:PATH)%",
  Port: "%DOWNSTREAM_LOCAL_PORT%",
  Query: "%CEL(request.query)%",
  ReceivedForwardedFor: `%REQ(${RECEIVED_FORWARDED_FOR_HEADER})%`,
  RequestID: "%REQ(X-REQUEST-ID)%",
  Scheme: "%REQ(X-FORWARDED-PROTO)%",
  URI: "%REQ(:PATH)%",
};

const OPTIONAL_VALUES: ReadonlySet<RequestValue> = new Set(["Query", "ReceivedForwardedFor"]);

export function formatString(template: Template, commandFor = (header: string) => `%REQ(${header})%`): string {
  const parts = template.map((part) => {
    if (typeof part === "string") return literal(part);
    return "header" in part ? commandFor(part.header) : FORMAT_COMMANDS[part.value];
  });
  return parts.join("");
}

/** The same for a new Host. There, Envoy would write "-" for a header that the request lacks. */
export function hostFormatString(template: Template): string {
  return formatString(
    template,
    (header) => `%CEL('${header}' in request.headers ? request.headers['${header}'] : '')%`,
  );
}

/** Whether some request makes the template come out empty. */
export function mayBeEmpty(template: Template): boolean {
  return template.every((part) => typeof part !== "string" && ("header" in part || OPTIONAL_VALUES.has(part.value)));
}

/** Returns a template as a value in a script's filter context. */
export function forScript(template: Template): JsonValue {
  return template.map((part) => (typeof part === "string" ? part : { ...part }));
}

export function headersForScript(headers: readonly TemplatedHeader[] = []): JsonValue {
  return headers.map(({ name, template }) => ({ name, template: forScript(template) }));
}
