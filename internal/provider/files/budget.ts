// Limits the time and memory that parsing one manifest file may take. A limit on its size is not enough, since tiny
// values, tiny objects and YAML aliases cost far more for each byte. So tokens, objects and what aliases add are
// counted while the file is read.
import { CST, Lexer } from "yaml";

/** What is counted. */
export interface Cost {
  /** Values, comments, punctuation and line ends. */
  tokens: number;
  /** Documents and the items of lists. */
  objects: number;
  /** The characters that aliases add. */
  expansion: number;
}

/** The most that one file may cost. */
export const MAX_COST: Readonly<Cost> = { tokens: 2_000_000, objects: 50_000, expansion: 8 * 1024 * 1024 };

const EXCESS_MESSAGES: Record<keyof Cost, string> = {
  tokens: "has more than 2,000,000 values, punctuation marks and lines",
  objects: "has more than 50,000 documents or list items",
  expansion: "has aliases that add more than 8 MiB",
};

/** Thrown to stop parsing a file that costs too much. Its message is printed after the file's name. */
export class OverBudget extends Error {}

/** Counts what a file, or one YAML document of it, has cost so far. */
export class Budget {
  readonly spent: Cost = { tokens: 0, objects: 0, expansion: 0 };

  /** `whole` is the file's budget, if this one is for a part. Whatever the part spends, the file spends too. */
  constructor(private readonly whole?: Budget) {}

  /** Adds to one of the counts. Throws OverBudget once the total is past `MAX_COST`. */
  spend(what: keyof Cost, amount: number): void {
    this.whole?.spend(what, amount);
    this.spent[what] += amount;
    if (this.spent[what] > MAX_COST[what])
      throw new OverBudget(`${EXCESS_MESSAGES[what]}; split it into several files`);
  }

  spendAll(cost: Cost): void {
    for (const what of Object.keys(cost) as (keyof Cost)[]) this.spend(what, cost[what]);
  }
}

/**
 * Counts the tokens of a text, and stops once they are too many for any file. It is many times quicker than parsing,
 * and keeps nothing.
 */
export function countTokens(text: string): number {
  let count = 0;
  for (const lexeme of new Lexer().lex(text)) {
    // The lexer puts the marker `CST.SCALAR` before each scalar. Neither that nor spaces count.
    if (lexeme === CST.SCALAR || lexeme[0] === " ") continue;
    count++;
    if (count > MAX_COST.tokens) break;
  }
  return count;
}
