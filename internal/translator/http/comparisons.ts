// Bounds the work of comparing a host's rules. Each namespace has its own count, so none can use up another's.
import { patternSize } from "../regex.ts";

/** For each step that compares rules: a part for each of the namespace's own rules, and an equal share of the host's. */
const COMPARISONS = { perOwnRule: 32, perHost: 2000, perHostRule: 4 };
/** What counts as one comparison: bytes of a path times instructions of a pattern to match, and instructions to compile. */
const ONE_COMPARISON = { matching: 500, compiling: 2 };

export class Comparisons {
  #left: number;
  readonly #compiled = new Set<string>();

  constructor(count: number) {
    this.#left = count;
  }

  /** Whether something has been refused. All is refused from then on. */
  get isSpent(): boolean {
    return this.#left < 0;
  }

  has(count: number): boolean {
    return count <= this.#left;
  }

  take(count = 1): boolean {
    this.#left -= count;
    return !this.isSpent;
  }

  takeMatch(pattern: string, text: string): boolean {
    if (this.isSpent) return false;
    const size = patternSize(pattern);
    const compiling = this.#compiled.has(pattern) ? 0 : size / ONE_COMPARISON.compiling;
    this.#compiled.add(pattern);
    return this.take(compiling + (size * text.length) / ONE_COMPARISON.matching);
  }
}

/** Takes the namespace of each of a host's rules, and gives a function from a namespace to its count. */
export function comparisonsFor(
  namespaces: readonly string[],
  { perOwnRule, perHost, perHostRule } = COMPARISONS,
): (namespace: string) => Comparisons {
  const rules = new Map<string, number>();
  for (const each of namespaces) rules.set(each, (rules.get(each) ?? 0) + 1);
  const share = (perHost + perHostRule * namespaces.length) / (rules.size || 1);
  const counts = new Map<string, Comparisons>();
  return (namespace) => {
    const count = counts.get(namespace) ?? new Comparisons(share + perOwnRule * (rules.get(namespace) ?? 0));
    counts.set(namespace, count);
    return count;
  };
}
