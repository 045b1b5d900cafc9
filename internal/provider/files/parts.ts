// A file is parsed in parts, one for each document, so that text that was seen before is not parsed again.
import type { Verdict } from "./admission/admit.ts";
import { Budget, type Cost, countTokens, MAX_COST } from "./budget.ts";
import { entriesOf, type Entry } from "./entries.ts";
import { splitDocuments } from "./yaml.ts";

export interface Part {
  readonly entries: readonly Entry[];
  /** How many line feeds it has. */
  readonly lines: number;
  readonly tokens: number;
  readonly cost: Cost;
}

/** What has been parsed. All of it has one default namespace. */
export class PartCache {
  readonly parts = new Map<string, Part>();
  /** By an entry's JSON, so that an edit to one item of a list admits no other again. */
  readonly verdicts = new Map<string, Verdict>();

  add(text: string, part: Part): void {
    this.parts.set(text, part);
    for (const { json, verdict } of part.entries) if (json) this.verdicts.set(json, verdict);
  }
}

export function splitParts(text: string): string[] {
  return splitDocuments(text, MAX_COST.objects + 1);
}

/** Throws OverBudget. A part costs the same whether or not one of the caches has it. */
export function parseParts(
  texts: readonly string[],
  caches: readonly PartCache[],
  namespace?: string,
): [string, Part][] {
  // What can be known without parsing comes first, so that most files that are too much are refused at once.
  const estimate = new Budget();
  estimate.spend("objects", texts.length);
  const counted = texts.map((text) => {
    const known = caches.find(({ parts }) => parts.has(text))?.parts.get(text);
    const tokens = known?.tokens ?? countTokens(text);
    estimate.spend("tokens", tokens);
    return { text, known, tokens };
  });

  const verdictOf = (json: string): Verdict | undefined =>
    caches.find(({ verdicts }) => verdicts.has(json))?.verdicts.get(json);
  const budget = new Budget();
  return counted.map(({ text, known, tokens }) => {
    const cost = new Budget(budget);
    if (known) cost.spendAll(known.cost);
    const part = known ?? {
      entries: entriesOf(text, verdictOf, cost, namespace),
      lines: text.split("\n").length - 1,
      tokens,
      cost: cost.spent,
    };
    return [text, part];
  });
}
