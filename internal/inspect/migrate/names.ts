// Names the objects that `postern migrate` writes, so that none replaces an object that someone else made, or another of its own.
import type { KindName } from "../../table/kinds.ts";
import { idOf, type KnownObject, SOURCE_ANNOTATION } from "./objects.ts";

/** Leaves room for a number within Kubernetes' 253 characters. */
const MAX_LENGTH = 245;

export class Names {
  /** The source of each object that exists, by `idOf`. It is empty for one that was not converted. */
  readonly #existing: ReadonlyMap<string, string>;
  readonly #given = new Set<string>();

  constructor(objects: readonly KnownObject[]) {
    this.#existing = new Map(objects.map((each) => [idOf(each), each.metadata.annotations?.[SOURCE_ANNOTATION] ?? ""]));
  }

  /** Returns `wanted`, with a number after it if it is taken. What an earlier run made from the same source is replaced. */
  take(kind: KindName, namespace: string, wanted: string, source: string): string {
    const stem = wanted.slice(0, MAX_LENGTH).replace(/[.-]+$/, "");
    for (let number = 1; ; number++) {
      const name = number === 1 ? stem : `${stem}-${number}`;
      const id = idOf({ kind, metadata: { namespace, name } });
      if (this.#given.has(id) || (this.#existing.get(id) ?? source) !== source) continue;
      this.#given.add(id);
      return name;
    }
  }
}
