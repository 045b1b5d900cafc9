import type { KubeObject } from "../kube/object.ts";
import type { KindName } from "./kinds.ts";

/** Where a source puts what it reads. Calls made in one turn of the event loop reach the table as one batch. */
export interface Sink {
  put(kind: KindName, object: KubeObject): void;
  remove(kind: KindName, key: string): void;
}

export interface KindTrouble {
  readonly kind: string;
  readonly reason: string;
}

export interface SourceHealth {
  /** Kinds that have never been read in full. Nothing is served while there is one. */
  readonly unsynced: readonly KindTrouble[];
  /** Kinds that were read in full once, and cannot be followed now. */
  readonly stale: readonly KindTrouble[];
}
