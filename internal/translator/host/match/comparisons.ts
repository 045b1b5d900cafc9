// Limits the work of comparing a host's rules with each other, which could otherwise grow with the square of their
// number. Each step that compares rules gives every namespace a budget of its own, so that no namespace can use up
// another's. When a budget runs out, the step uses a cheaper, coarser fallback that still enforces all access control.
// The unit is one "comparison": checking one pair of rules for requests that both match.
import { patternSize } from "../../regex/regex.ts";

/** How many comparisons one step allows on one host. docs/guarantees.md lists these figures for users. */
interface ComparisonLimits {
  /** A namespace gets this many for each of its own rules. */
  readonly perOwnRule: number;
  /** The namespaces also share a pool equally. It holds `perHost`, plus `perHostRule` for each rule of the host. */
  readonly perHost: number;
  readonly perHostRule: number;
}

const DEFAULT_LIMITS: ComparisonLimits = { perOwnRule: 32, perHost: 2000, perHostRule: 4 };

/**
 * Running a regular expression counts as one comparison for each 500 units of work, where the work is its RE2
 * instructions times the length of the text.
 */
const MATCHING_PER_COMPARISON = 500;
/** Compiling it counts as one comparison for each 2 instructions. */
const COMPILING_PER_COMPARISON = 2;

/** The comparisons that one namespace has left, in one step on one host. */
export class ComparisonBudget {
  #remaining: number;
  /** The regular expressions whose compiling has been counted. */
  readonly #compiled = new Set<string>();

  constructor(count: number) {
    this.#remaining = count;
  }

  /** Whether more was asked for than there was. Every later request is refused too. */
  get isSpent(): boolean {
    return this.#remaining < 0;
  }

  /** Whether this many comparisons are left. It uses none. */
  has(count: number): boolean {
    return count <= this.#remaining;
  }

  /** Uses some comparisons, and returns false if there were not enough. */
  take(count = 1): boolean {
    this.#remaining -= count;
    return !this.isSpent;
  }

  /** Uses the comparisons for running a regular expression on a text, and returns false if there were not enough. */
  takeMatch(pattern: string, text: string): boolean {
    if (this.isSpent) return false;
    const size = patternSize(pattern);
    const compiling = this.#compiled.has(pattern) ? 0 : size / COMPILING_PER_COMPARISON;
    this.#compiled.add(pattern);
    return this.take(compiling + (size * text.length) / MATCHING_PER_COMPARISON);
  }
}

/**
 * Returns a function that gives a namespace's budget, the same object on each call. `namespaces` has one entry for each
 * of the host's rules.
 */
export function comparisonBudgets(
  namespaces: readonly string[],
  { perOwnRule, perHost, perHostRule }: ComparisonLimits = DEFAULT_LIMITS,
): (namespace: string) => ComparisonBudget {
  const ruleCounts = new Map<string, number>();
  for (const namespace of namespaces) ruleCounts.set(namespace, (ruleCounts.get(namespace) ?? 0) + 1);
  const shareOfPool = (perHost + perHostRule * namespaces.length) / (ruleCounts.size || 1);

  const budgets = new Map<string, ComparisonBudget>();
  return (namespace) => {
    let budget = budgets.get(namespace);
    if (!budget) {
      budget = new ComparisonBudget(shareOfPool + perOwnRule * (ruleCounts.get(namespace) ?? 0));
      budgets.set(namespace, budget);
    }
    return budget;
  };
}
