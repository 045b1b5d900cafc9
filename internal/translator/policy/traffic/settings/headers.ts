// Translates the lists of headers that a TrafficPolicy sets, adds and removes.
import type { Header, HeaderChanges } from "../../../../ir/http.ts";
import type { Field } from "../../../../object/field.ts";
import { Problem } from "../../../../object/problem.ts";
import { TOKEN, translateHeaderModifier } from "../../../route/http/header-changes.ts";
import { parseTemplate } from "../../../values/template.ts";
import { RESERVED_HEADER } from "../../access/headers.ts";
import type { Spec } from "../references.ts";

type HeaderSpec = NonNullable<Spec<"requestHeaders">["set"]>[number];

export function translateHeaders(
  spec: Spec<"requestHeaders">,
  { field }: { readonly field: Field },
): HeaderChanges | Problem {
  const lists: Record<"set" | "add", Header[]> = { set: [], add: [] };
  for (const list of ["set", "add"] as const) {
    for (const [index, written] of (spec[list] ?? []).entries()) {
      const header = translateHeader(written, field.child(list, index));
      if (header instanceof Problem) return header;
      lists[list].push(header);
    }
  }
  const changes = translateHeaderModifier({ ...lists, remove: spec.remove }, field);
  return changes instanceof Problem ? changes.with({ reason: "Invalid" }) : changes;
}

/** A header whose value comes from the request gets a placeholder, such as "(Host)", which only commands print. */
function translateHeader(
  { name, from, value = `(${from})`, template: text, ifAbsent }: HeaderSpec,
  field: Field,
): Header | Problem {
  if (text === undefined) return { name, value, from, ifAbsent };
  const template = parseTemplate(text, field.child("template"), "envoy");
  return template instanceof Problem ? template : { name, value: text, template, ifAbsent };
}

/**
 * Returns the headers that `requestHeaders` sets or removes, in lower case. A backend may trust that clients cannot
 * send these, so they are removed even while the setting is broken.
 */
export function replacedHeaders({ set = [], remove = [] }: Spec<"requestHeaders"> = {}): string[] {
  const names = [...set.map(({ name }) => name), ...remove].map((name) => name.toLowerCase());
  return names.filter((name) => TOKEN.test(name) && !RESERVED_HEADER.test(name));
}
