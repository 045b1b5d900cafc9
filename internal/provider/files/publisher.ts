// Hands the objects of the manifest files to the provider as a watch would: only those that were added, changed or
// removed. It also sets the metadata that an API server would, which is the generation and the time of creation.
import { isDeepStrictEqual } from "node:util";
import { keyOf } from "../../object/ref.ts";
import { type KindName, KINDS } from "../../table/kinds.ts";
import type { Sink } from "../source.ts";
import type { Manifest } from "./admission/admit.ts";

interface Published {
  readonly kind: KindName;
  readonly object: Manifest;
  readonly generation: number;
  readonly creationTimestamp?: string;
}

function isServed(kind: string): kind is KindName {
  return kind in KINDS;
}

/** Remembers what its sink has been sent. */
export class Publisher {
  readonly #published = new Map<string, Published>();
  #lastTime: number | undefined;

  constructor(private readonly sink: Sink) {}

  /** Sends the sink the difference between `objects`, which is every object by its id, and what it was sent before. */
  publish(objects: ReadonlyMap<string, Manifest>): void {
    const arrival = this.#nextArrival();
    for (const [id, { kind, object }] of this.#published) {
      if (objects.has(id)) continue;
      this.#published.delete(id);
      this.sink.remove(kind, keyOf(object.metadata));
    }
    for (const [id, object] of objects) {
      const { kind, metadata, spec } = object;
      const old = this.#published.get(id);
      if (old?.object === object || !isServed(kind) || isDeepStrictEqual(old?.object, object)) continue;
      const keepsSpec = old !== undefined && isDeepStrictEqual(old.object.spec, spec);
      const generation = (old?.generation ?? 0) + (keepsSpec ? 0 : 1);
      const creationTimestamp = metadata.creationTimestamp ?? (old ? old.creationTimestamp : arrival);
      this.#published.set(id, { kind, object, generation, creationTimestamp });
      this.sink.put(kind, { ...object, metadata: { ...metadata, generation, creationTimestamp } });
    }
  }

  /**
   * Returns the time of creation for objects that are new in this call. The first objects get none, and so are the
   * oldest. Later times only rise, even if the clock is set back.
   */
  #nextArrival(): string | undefined {
    const isFirst = this.#lastTime === undefined;
    this.#lastTime = Math.max(Date.now(), (this.#lastTime ?? 0) + 1);
    return isFirst ? undefined : new Date(this.#lastTime).toISOString();
  }
}
