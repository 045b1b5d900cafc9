// What a place for the counts of shared rate limits must do. Each client has a leaky bucket: a request adds one to it, it
// drains at the limit's rate, and a request that would take it past the limit's burst is refused. That admits the same
// requests as Envoy's token buckets do. The bucket holds what was used and not what is left, so it stays true when the
// limit is edited.
import type { Rate } from "../../ir/shared-limits.ts";

/** The most buckets that one owner has. A further one takes the place of another of that owner's. */
export const MAX_BUCKETS_PER_OWNER = 100_000;

/** The outcome of one request. */
export interface Usage {
  readonly isAdmitted: boolean;
  /** What is in the bucket afterwards. It has a fraction, since the bucket drains evenly. */
  readonly used: number;
}

export interface Counts {
  /** Counts a request in one of an owner's buckets, unless that is full. It rejects if the counts cannot be reached. */
  take(owner: string, bucket: string, rate: Rate): Promise<Usage>;
  close(): void;
}
