// Makes the items of the overview, and gives each the messages of its own problems. A problem whose object gets no
// item, such as one in a Secret or in a file that cannot be parsed, is left over, and the overview lists it under
// "others". The overview is what `postern status` and the dashboard show. An item's `place` is its file and line.
import { keyOf } from "../../object/ref.ts";
import { fieldAndMessage, formatLocation } from "../../provider/files/file-problem.ts";
import type { FileReport } from "../../provider/files/inventory.ts";
import type { Note } from "../summary/notes.ts";
import { type Item, itemOf, listenerId } from "./model.ts";

/** Holds the problems that no item has taken yet. */
export class ItemProblems {
  /** By the item's id. */
  readonly #untaken = new Map<string, Item>();

  constructor(
    notes: readonly Note[],
    /** Set if the objects are from files. */
    private readonly files: FileReport | undefined,
  ) {
    for (const problem of files?.problems ?? []) {
      const { object } = problem;
      const place = formatLocation(problem);
      const item = object ? { ...itemOf(object.kind, keyOf(object)), place } : itemOf("File", place);
      this.#add(item, fieldAndMessage(problem));
    }
    this.addNotes(notes);
  }

  addNotes(notes: readonly Note[]): void {
    for (const note of notes) {
      if (!("problem" in note)) continue;
      const { ref, problem } = note;
      const item = itemOf(ref.kind, keyOf(ref));
      // `section` is set if the problem is a listener's, and is the listener's name.
      this.#add(ref.section ? { ...item, id: listenerId(item.id, ref.section) } : item, problem.message);
    }
  }

  /** Whether some problem is waiting for the item with this id. */
  has(id: string): boolean {
    return this.#untaken.has(id);
  }

  /** Returns the item for an object, with its problems and its place in the files. Each problem is given out once. */
  takeItem(kind: string, key: string, id = `${kind} ${key}`): Item {
    const { problems = [], place } = this.#untaken.get(id) ?? {};
    this.#untaken.delete(id);
    const location = this.files?.locate(kind, key);
    return { id, kind, key, place: place ?? (location && formatLocation(location)), problems };
  }

  /** Returns an item for everything whose problems have not been taken. */
  takeRest(): Item[] {
    return [...this.#untaken.values()].map(({ kind, key, id }) => this.takeItem(kind, key, id));
  }

  #add(item: Item, message: string): void {
    const known = this.#untaken.get(item.id) ?? item;
    this.#untaken.set(item.id, { ...known, problems: [...new Set([...known.problems, message])] });
  }
}
