// The interface between the provider and its two sources of objects: the API server (kubernetes.ts) and YAML files
// (files/). A source writes objects to a `Sink`, and reports with a `SourceHealth` whether it can read all kinds.
import type { KubeObject } from "../kube/object.ts";
import type { KindName } from "../table/kinds.ts";

/** Where a source puts what it reads. Calls made in one turn of the event loop reach the translator as one batch. */
export interface Sink {
  /** Adds or replaces an object, which must have passed validation and have its defaults. */
  put(kind: KindName, object: KubeObject): void;
  /** Removes the object with this `keyOf`. */
  remove(kind: KindName, key: string): void;
  /**
   * Whether the sink has this generation of the object already, so that the spec is unchanged,
   * as after a write of status.
   */
  hasGeneration?(kind: KindName, object: KubeObject): boolean;
}

/** A kind that the source cannot read at present, and why. */
export interface UnreadableKind {
  readonly kind: string;
  readonly reason: string;
}

/** Which kinds a source is not up to date with. Both lists are empty if all is well. */
export interface SourceHealth {
  /** Kinds that have never been read in full. Nothing is served while there is one. */
  readonly unsynced: readonly UnreadableKind[];
  /** Kinds that were read in full once, and cannot be watched now. What was last read of them is served. */
  readonly stale: readonly UnreadableKind[];
}
