// Parses a template of a TrafficPolicy, such as `https://{Hostname}{URI}`, into the parts that ir/template.ts
// describes.
import {
  REQUEST_VALUES,
  type RequestValue,
  type Template,
  type TemplatedHeader,
  type TemplatePart,
} from "../../ir/template.ts";
import type { Field } from "../../object/field.ts";
import { invalid, Problem } from "../../object/problem.ts";
import { FRAMING, LEGACY_COMMAND } from "../route/http/header-changes.ts";

/**
 * Who fills a template in. Envoy's format strings cannot escape a URI, and a script runs where the connection's port
 * and the recorded X-Forwarded-For are out of reach.
 */
export type FilledBy = "envoy" | "script";

export const UNAVAILABLE_VALUES: Record<FilledBy, readonly RequestValue[]> = {
  envoy: ["EscapedURI"],
  script: ["Port", "ReceivedForwardedFor", "FullForwardedFor"],
};

/** Matches an escaped brace, a name in braces, a stray brace, or a run of other text. */
const TOKENS = /\{\{|\{([^{}]*)\}|\{|[^{]+/g;

export function parseTemplate(text: string, field: Field, filledBy: FilledBy): Template | Problem {
  if (/\p{Cc}/u.test(text)) return invalid(field, "has a line break or another control character. Remove that.");
  if (LEGACY_COMMAND.test(text))
    return invalid(field, "has text that Envoy would rewrite as one of its commands. Change it.");
  const known = REQUEST_VALUES.filter((value) => !UNAVAILABLE_VALUES[filledBy].includes(value));
  const parts: TemplatePart[] = [];
  for (const [token, name] of text.matchAll(TOKENS)) {
    const header = /^Header:([\w-]+)$/.exec(name ?? "")?.[1]?.toLowerCase();
    const value = known.find((each) => each === name);
    if (header && !header.startsWith("x-postern-")) parts.push({ header });
    else if (value) parts.push({ value });
    else if (token === "{{") parts.push("{");
    else if (!token.startsWith("{")) parts.push(token);
    else
      return invalid(
        field,
        `has ${token.slice(0, 64)}. Name one of ${known.join(", ")} or Header:NAME in braces, or write {{ for a brace.`,
      );
  }
  return parts;
}

/** Translates the headers that a script is to set. */
export function parseTemplatedHeaders(
  headers: readonly { readonly name: string; readonly template: string }[],
  field: Field,
): TemplatedHeader[] | Problem {
  const parsed: TemplatedHeader[] = [];
  for (const [index, { name, template: text }] of headers.entries()) {
    if (FRAMING.test(name) || /^(host|connection|upgrade|x-(envoy|postern)-.*)$/i.test(name))
      return invalid(field.child(index), `names the header ${name}, which is reserved. Use another.`);
    const template = parseTemplate(text, field.child(index, "template"), "script");
    if (template instanceof Problem) return template;
    parsed.push({ name: name.toLowerCase(), template });
  }
  return parsed;
}
