import { isDeepStrictEqual } from "node:util";
import { keyOf } from "../../table/resources.ts";
import { type KindName, KINDS } from "../kinds.ts";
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

/** Tells a sink what changed, and sets the metadata that an API server would: generation and time of creation. */
export class Publisher {
  readonly #published = new Map<string, Published>();
  #lastTime: number | undefined;

  constructor(private readonly sink: Sink) {}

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
      const generation = old ? old.generation + (isDeepStrictEqual(old.object.spec, spec) ? 0 : 1) : 1;
      const creationTimestamp = metadata.creationTimestamp ?? (old ? old.creationTimestamp : arrival);
      this.#published.set(id, { kind, object, generation, creationTimestamp });
      this.sink.put(kind, { ...object, metadata: { ...metadata, generation, creationTimestamp } });
    }
  }

  /** The first objects get no time, and so are the oldest. Later times only rise, even if the clock is set back. */
  #nextArrival(): string | undefined {
    const isFirst = this.#lastTime === undefined;
    this.#lastTime = Math.max(Date.now(), (this.#lastTime ?? 0) + 1);
    return isFirst ? undefined : new Date(this.#lastTime).toISOString();
  }
}
