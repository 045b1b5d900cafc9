// The IR of a TrafficPolicy's `slashes`, which has a rule merge, decode or reject `//` and `%2F` in paths.
// slash-rule.ts makes the extra rule that does so.

/** What a rule does with unusual slashes. It is left out of a rule that keeps both kinds. */
export interface Slashes {
  /** What to do with `//`. */
  readonly repeated: "Keep" | "Merge" | "Reject";
  /** What to do with `%2F` and `%5C`. */
  readonly escaped: "Keep" | "Decode" | "Reject";
  /**
   * A pattern for the raw paths that would match the rule once they are merged or decoded. Left out if the rule's own
   * match already covers all of those.
   */
  readonly paths?: string;
}

/** Whether the rule changes some paths, and does not only reject them. */
export function changesPath({ repeated, escaped }: Slashes): boolean {
  return repeated === "Merge" || escaped === "Decode";
}
