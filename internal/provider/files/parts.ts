// Parses a manifest file in parts, one for each YAML document, and caches each part by its text. An edit to one
// document of a large file therefore parses and admits (defaults and validates) only that document.
import type { Admission } from "./admission/admit.ts";
import { Budget, type Cost, countTokens, MAX_COST } from "./budget.ts";
import { entriesOf, type Entry } from "./entries.ts";
import { splitDocuments } from "./yaml.ts";

/** What was parsed from the text of one document. */
export interface Part {
  /** The objects that the document defines: one, or the items of a list. */
  readonly entries: readonly Entry[];
  /** How many line feeds it has. */
  readonly lines: number;
  /** How many YAML tokens it has. Tokens and `cost` count against the limits on a file (budget.ts). */
  readonly tokens: number;
  /** What parsing it spent of the budget of its file, apart from its tokens. */
  readonly cost: Cost;
}

/** Parts that have been parsed. Share one only between reads that have the same default namespace. */
export class PartCache {
  /** The parts, by their text. */
  readonly parts = new Map<string, Part>();
  /** The result of admitting each object, by its JSON, so that an edit to one item of a list admits no other again. */
  readonly admissions = new Map<string, Admission>();

  add(text: string, part: Part): void {
    this.parts.set(text, part);
    for (const { json, admission } of part.entries) if (json) this.admissions.set(json, admission);
  }
}

/**
 * Cuts a file into the texts of its parts. It stops at one more than a file may have, which `parseParts` then refuses.
 */
export function splitParts(text: string): string[] {
  return splitDocuments(text, MAX_COST.objects + 1);
}

/**
 * Returns each text with its part, from one of the caches if it is there. Throws OverBudget if the texts together cost
 * too much. A part costs the same whether or not it is cached.
 */
export function parseParts(
  texts: readonly string[],
  caches: readonly PartCache[],
  namespace?: string,
): [string, Part][] {
  // What can be known without parsing comes first, so that most files that are over the limits are refused at once.
  const estimate = new Budget();
  estimate.spend("objects", texts.length);
  const counted = texts.map((text) => {
    const cached = caches.find(({ parts }) => parts.has(text))?.parts.get(text);
    const tokens = cached?.tokens ?? countTokens(text);
    estimate.spend("tokens", tokens);
    return { text, cached, tokens };
  });

  const cachedAdmission = (json: string): Admission | undefined =>
    caches.find(({ admissions }) => admissions.has(json))?.admissions.get(json);
  const budget = new Budget();
  return counted.map(({ text, cached, tokens }) => {
    const cost = new Budget(budget);
    if (cached) cost.spendAll(cached.cost);
    const part = cached ?? {
      entries: entriesOf(text, cachedAdmission, cost, namespace),
      lines: text.split("\n").length - 1,
      tokens,
      cost: cost.spent,
    };
    return [text, part];
  });
}
