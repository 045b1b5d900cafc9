// Estimates what templates cost a proxy beyond their text, for the weight of a rule (rule-weight.ts).
import { sumBy } from "es-toolkit";
import type { Template, TemplatedHeader, TemplatePart } from "../../ir/template.ts";
import { KIB } from "./budget.ts";

/** A command in one of Envoy's format strings. */
const COMMAND = KIB / 4;
/** Envoy has no command for some values, and compiles an expression for each use of those. */
const EXPRESSION = 8 * KIB;
const BY_EXPRESSION: readonly string[] = ["Hostname", "Query"];
/** A script gets its settings as a protobuf Struct, in which each list and each value is a message. */
const SCRIPT_VALUE = 1 * KIB;

/** Returns the weight of a template that Envoy fills in. */
export function formatWeight(template: Template = []): number {
  return sumBy(template, partWeight);
}

function partWeight(part: TemplatePart): number {
  if (typeof part === "string") return 0;
  return "value" in part && BY_EXPRESSION.includes(part.value) ? EXPRESSION : COMMAND;
}

/** Returns the weight of templates that a script fills in. */
export function scriptWeight(templates: readonly Template[]): number {
  return SCRIPT_VALUE * sumBy(templates, (template) => 1 + template.length);
}

export function scriptHeadersWeight(headers: readonly TemplatedHeader[] = []): number {
  return scriptWeight(headers.map(({ template }) => template));
}
