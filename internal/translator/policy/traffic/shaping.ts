// The settings that shape requests and responses.
import type { Header, HeaderChanges, HttpsRedirect, PathChange, Respond } from "../../../ir/http.ts";
import type { Compression, ErrorPage } from "../../../ir/shaping.ts";
import { Problem } from "../../conditions.ts";
import { TOKEN, translateHeaderModifier } from "../../http/header-modifier.ts";
import { PATH } from "../../http/rewrite.ts";
import { groupCount, regexFault } from "../../regex.ts";
import { RESERVED } from "./access.ts";
import { fetchFrom, invalid, type SettingContext, type Spec } from "./references.ts";

const UNIT_BYTES: Readonly<Record<string, number>> = { k: 1e3, M: 1e6, G: 1e9, Ki: 2 ** 10, Mi: 2 ** 20, Gi: 2 ** 30 };

export interface FixedResponse extends Respond {
  readonly headers?: HeaderChanges;
}

export function translateSize(size: Spec<"maxRequestSize">): number | Problem {
  const [, count, unit = ""] = /^(\d+)(\D*)$/.exec(String(size)) ?? [];
  return count
    ? Number(count) * (UNIT_BYTES[unit] ?? 1)
    : invalid("spec.maxRequestSize is negative. Give a size such as 10Mi.");
}

export function translateCompression({
  enabled = true,
  encodings = ["br", "gzip"],
  contentTypes = [],
}: Spec<"compression">): Compression {
  return { encodings: enabled ? [...new Set(encodings)] : [], contentTypes };
}

export function translateRegexRewrite({ pattern, replacement }: Spec<"rewrite">): PathChange | Problem {
  // Envoy replaces only what matched. By itself first, or a stray parenthesis could pair with one of these.
  const whole = `^(?:${pattern}).*$`;
  const fault = regexFault(pattern) ?? regexFault(whole);
  if (fault) return invalid(`spec.rewrite.pattern cannot be used: ${fault}. Correct it, in RE2 syntax.`);
  if (!PATH.test(replacement))
    return invalid(
      "spec.rewrite.replacement is not a path. Leave out any query, and percent-encode special characters.",
    );
  const groups = groupCount(pattern);
  const stray = replacement.match(/\$\d/g)?.find((reference) => reference === "$0" || Number(reference[1]) > groups);
  if (stray)
    return invalid(`spec.rewrite.replacement has ${stray}, and the pattern has ${groups} groups. Correct either.`);
  return { type: "regex", pattern: whole, value: replacement.replace(/\$(?=\d)/g, "\\") };
}

export function translateRespond({
  statusCode: status,
  body,
  contentType = "text/plain; charset=utf-8",
}: Spec<"respond">): FixedResponse | Problem {
  if (body === undefined) return { type: "respond", why: "fixed", status };
  if (status === 204 || status === 304) return invalid(`spec.respond has a body, which a ${status} cannot. Remove it.`);
  const headers = translateHeaderModifier({ set: [{ name: "content-type", value: contentType }] }, "spec.respond");
  return headers instanceof Problem
    ? invalid(headers.message)
    : { type: "respond", why: "fixed", status, body, headers };
}

export function translateErrorPages(pages: Spec<"errorPages">, context: SettingContext): ErrorPage[] | Problem {
  const translated: ErrorPage[] = [];
  for (const [
    index,
    { codes, contentType = "text/html; charset=utf-8", body = "", backendRef, path },
  ] of pages.entries()) {
    const backend = backendRef && context.backend(backendRef, `spec.errorPages[${index}].backendRef`);
    if (backend instanceof Problem) return backend;
    translated.push({ codes, contentType, body: backend ? fetchFrom(backend, path) : body });
  }
  return translated;
}

export function translateHttpsRedirect({
  enabled = true,
  statusCode = 308,
  port,
}: Spec<"httpsRedirect">): HttpsRedirect | false {
  return enabled && { status: statusCode, port };
}

export function translateHeaders(
  { set = [], add = [], remove }: Spec<"requestHeaders">,
  field: string,
): HeaderChanges | Problem {
  const valued = (headers: typeof set): Header[] =>
    headers.map(({ name, from, value = `(${from})` }) => ({ name, value, from }));
  const changes = translateHeaderModifier({ set: valued(set), add: valued(add), remove }, field);
  return changes instanceof Problem ? invalid(changes.message) : changes;
}

/** The headers that these changes keep a client from sending. They are removed even while the changes cannot be used. */
export function replacedHeaders({ set = [], remove = [] }: Spec<"requestHeaders"> = {}): string[] {
  const names = [...set.map(({ name }) => name), ...remove].map((name) => name.toLowerCase());
  return names.filter((name) => TOKEN.test(name) && !RESERVED.test(name));
}
