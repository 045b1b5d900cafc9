// Defines how a resource recovers when a proxy rejects it (a NACK), so that one bad object does not hold up all the others.
// The resource lists what each Kubernetes object contributed to it, and can be encoded again with some of those objects
// failing closed. encode/recovery-strategies.ts does that for each type, and server/delivery.ts searches for the object at fault.
import type { ObjectRef } from "../object/ref.ts";

/** Something that one object put into a resource, such as a route's rule. An object may have several in one resource. */
export interface Contribution {
  /**
   * Names what can fail closed: an object's title, such as "HTTPRoute default/web", or a `matchId`. Ids are written
   * into xDS versions, which a proxy hands back when it reconnects, perhaps to a controller replica of another release,
   * so their form must not change.
   */
  readonly id: string;
  /** The whole object. Left out for a match, and where the object is the resource's own Gateway. */
  readonly ref?: ObjectRef;
  /** Set if this stands for a rule's match or a hostname, and not for an object: see `matchId`. */
  readonly isMatch?: boolean;
  /** Set for a policy's inline access rules. A policy changes the routes around it too, so it is suspected before them. */
  readonly isPolicy?: boolean;
  /** The IR that was contributed. The server compares its JSON to tell whether the object has been edited. */
  readonly content: unknown;
}

const MATCH_ID_PREFIX = "#";

/**
 * Returns the id of a rule's match or of a virtual host's hostname, from a digest of it. A rule that fails closed keeps
 * its match and answers 500. The match may be the very thing that Envoy rejects, so it can be left out by this id.
 */
export function matchId(contentDigest: string): string {
  return MATCH_ID_PREFIX + contentDigest;
}

/** Whether an id that a proxy handed back in an xDS version is a `matchId`. A `Contribution` says so in `isMatch`. */
export function isMatchId(id: string): boolean {
  return id.startsWith(MATCH_ID_PREFIX);
}

/** How one type of resource recovers. `Source` is the IR that a resource of that type is encoded from. */
export interface RecoveryStrategy<Source> {
  contributions(source: Source): readonly Contribution[];
  /** Encodes the resource so that the contributions with these ids let no traffic through. */
  encodeClosed(source: Source, closedIds: ReadonlySet<string>): Uint8Array;
  /**
   * Encodes the same settings in bytes that differ for each attempt. Envoy records an ECDS resource as seen before it
   * builds the filter. If building fails and the same bytes are sent again, Envoy ACKs them without building, and keeps
   * its old filter.
   */
  reencode?(source: Source, attempt: number): Uint8Array;
}

/**
 * A `RecoveryStrategy` with the IR of one resource. It does no work until a proxy has rejected that resource. Its
 * fields are private because collections detect a change by deep equality of public fields (collection/collection.ts),
 * and a resource whose bytes are the same must not count as changed.
 */
export class Recovery<Source = unknown> {
  readonly #strategy: RecoveryStrategy<Source>;
  readonly #source: Source;

  constructor(strategy: RecoveryStrategy<Source>, source: Source) {
    this.#strategy = strategy;
    this.#source = source;
  }

  contributions(): readonly Contribution[] {
    return this.#strategy.contributions(this.#source);
  }

  encodeClosed(closedIds: ReadonlySet<string>): Uint8Array {
    return this.#strategy.encodeClosed(this.#source, closedIds);
  }

  reencode(attempt: number): Uint8Array | undefined {
    return this.#strategy.reencode?.(this.#source, attempt);
  }
}
