import { isDeepStrictEqual } from "node:util";
import { compareText } from "../../table/resources.ts";
import type { Sink } from "../source.ts";
import { idOf, type Manifest } from "./admission/admit.ts";
import { cluesInDocument, cluesInText } from "./clues.ts";
import { changesToHold, closeGaps, type PolicyTargets, policyTargetsIn } from "./gaps.ts";
import { hintsFor } from "./hints.ts";
import { withImplied } from "./implied.ts";
import { type Definition, ManifestFile, type Preview, type Refusal } from "./manifest-file.ts";
import { type FieldPath, formatPlace, type Mistake } from "./mistake.ts";
import type { PartCache } from "./parts.ts";
import { Publisher } from "./publisher.ts";
import type { Content } from "./read.ts";

export interface FileReport {
  readonly mistakes: readonly Mistake[];
  readonly hints: readonly string[];
  /** Where an object is written, or one of its fields. One that is only implied is nowhere. */
  locate(kind: string, key: string, field?: FieldPath): Required<Pick<Mistake, "file" | "line">> | undefined;
}

/** The new content of each file that changed; undefined for one that is gone. */
export type Changes = ReadonlyMap<string, Content | undefined>;

/** The objects of all the files together. */
export class Inventory {
  readonly #files = new Map<string, ManifestFile>();
  readonly #publisher: Publisher;
  #lastGood: ReadonlyMap<string, Manifest> = new Map();
  /** The same with the stand-ins. Unset before the first read. */
  #inForce: ReadonlyMap<string, Manifest> | undefined;

  constructor(
    private readonly classes: readonly string[],
    sink: Sink,
    private readonly namespace?: string,
  ) {
    this.#publisher = new Publisher(sink);
  }

  /** A file that cannot be read counts as losing all that it has. */
  preview(path: string, content: Content | undefined): Preview {
    return (this.#files.get(path) ?? new ManifestFile(path)).preview(content && "text" in content ? content.text : "");
  }

  policyTargets(): PolicyTargets {
    return policyTargetsIn(this.#inForce ?? new Map());
  }

  /** What `cache` has is not parsed again, and the rest is added to it. */
  apply(changes: Changes, cache?: PartCache): FileReport {
    for (const [path, content] of changes) this.#update(path, content, cache);
    const files = [...this.#files.values()].sort((a, b) => compareText(a.file, b.file));
    const refusals = files.flatMap((file) => file.refusals);

    const winners = new Map<string, Definition>();
    const objects = new Map<string, Manifest>();
    for (const definition of files.flatMap((file) => file.definitions)) {
      const winner = winners.get(definition.id);
      if (winner) {
        refusals.push(duplicateOf(winner, definition));
        continue;
      }
      winners.set(definition.id, definition);
      const object = definition.object ?? this.#lastGood.get(definition.id);
      if (object) objects.set(definition.id, object);
    }

    const { standIns, gaps } = closeGaps(refusals, objects);
    const inForce = new Map([...objects, ...standIns]);
    const mistakes = refusals.flatMap((refusal) =>
      !this.#inForce && gaps.has(refusal)
        ? refusal.mistakes.map((mistake): Mistake => ({ ...mistake, leavesOpen: true }))
        : refusal.mistakes,
    );
    for (const { id, cause } of this.#inForce ? changesToHold(gaps, this.#inForce, inForce) : []) {
      restore(objects, this.#lastGood, id);
      restore(inForce, this.#inForce, id);
      const { file, line } = winners.get(id) ?? cause;
      const message = `stays as it was, since the mistake at ${formatPlace(cause)} could leave it open; correct that`;
      mistakes.push({ file, line, object: id, message });
    }
    this.#lastGood = objects;
    this.#inForce = inForce;

    const all = withImplied(inForce, this.classes);
    this.#publisher.publish(all);
    return {
      mistakes: mistakes.sort((a, b) => compareText(a.file, b.file) || (a.line ?? 0) - (b.line ?? 0)),
      hints: this.#files.size > 0 ? hintsFor(all) : ["there is no .yaml, .yml or .json file there; check the path"],
      locate(kind, key, field = []) {
        const winner = winners.get(idOf(kind, key));
        return winner && { file: winner.file, line: winner.lineOf(field) };
      },
    };
  }

  #update(path: string, content: Content | undefined, cache?: PartCache): void {
    if (!content) {
      this.#files.delete(path);
      return;
    }
    const file = this.#files.get(path) ?? new ManifestFile(path, this.namespace);
    this.#files.set(path, file);
    if ("text" in content) file.update(content.text, cache);
    else file.fail(content.trouble, content.ascii);
  }
}

/** A second definition is refused like any other document, but nothing is lost by that if the two are the same. */
function duplicateOf(winner: Definition, { id, file, line, object }: Definition): Refusal {
  const message = `is already defined at ${formatPlace(winner)}, which wins; remove or rename one of the two`;
  const isLost = object && !isDeepStrictEqual(object.spec, winner.object?.spec);
  return {
    clues: isLost ? cluesInDocument({ ...object }, []) : cluesInText(""),
    mistakes: [{ file, line, object: id, message }],
  };
}

function restore(objects: Map<string, Manifest>, earlier: ReadonlyMap<string, Manifest> | undefined, id: string): void {
  const object = earlier?.get(id);
  if (object) objects.set(id, object);
  else objects.delete(id);
}
