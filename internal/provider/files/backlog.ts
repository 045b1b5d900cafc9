// Schedules edits of manifest files between tracker.ts, which finds them, and inventory.ts, which applies them. A small
// edit is applied at once. A large one is parsed on a worker thread, and meanwhile small ones may overtake it. Files
// that were saved together still take effect together. Edits keep their order if they may affect access control, or if
// an object may be moving between files.
import { partition } from "es-toolkit";
import { titleOf } from "../../object/ref.ts";
import { OverBudget } from "./budget.ts";
import type { Changes, Inventory } from "./inventory.ts";
import type { Preview } from "./manifest-file.ts";
import type { Parser } from "./parser.ts";
import { PartCache, parseParts } from "./parts.ts";
import type { Content } from "./read.ts";

/** Up to this much new text is parsed at once, which takes about a tenth of a second. */
export const LARGE_EDIT = 32 * 1024;

/** Matches the text of any document that can affect access control. */
const MENTIONS_ACCESS =
  /TrafficPolicy|BackendTLSPolicy|ProxyConfig|ReferenceGrant|externalAuth|frontend|allowedRoutes|allowedListeners|\bNamespace\b/;

/**
 * The new content of one file, which is undefined if it was deleted,
 * with the texts of the documents that it adds and replaces.
 */
interface Edit extends Preview {
  readonly path: string;
  readonly content: Content | undefined;
}

/** Changes that wait to be parsed, and will take effect together. */
interface Batch {
  readonly changes: Map<string, Content | undefined>;
  /** All of them were saved after this time. */
  readonly since: number;
  affectsAccess: boolean;
}

export interface BacklogOptions {
  readonly inventory: Inventory;
  readonly parser: Pick<Parser, "parse">;
  /** Whether a file is "busy", which means that it is being rewritten all the time. */
  readonly isBusy: (path: string) => boolean;
  /** Applies changes to the inventory. `cache` has the YAML documents that are parsed already. */
  readonly apply: (changes: Changes, cache: PartCache) => void;
  readonly onError: (error: unknown) => void;
}

/**
 * The queue of edits. It has at most two batches: the one that is being parsed,
 * and the one that later edits join meanwhile.
 */
export class Backlog {
  #parsing: Batch | undefined;
  #waiting: Batch | undefined;

  constructor(private readonly options: BacklogOptions) {}

  /** A `performance.now()` time. Every change that was saved before it, and was passed to `add`, has been applied. */
  get appliedUpTo(): number {
    return (this.#parsing ?? this.#waiting)?.since ?? Infinity;
  }

  /** Applies the changes now, or queues them. They were all saved after the time `since`. */
  add(changes: Changes, since: number): void {
    const { isBusy, apply, onError } = this.options;
    const edits = this.#editsIn(changes);
    // If a busy file changes at the same time as another, that is only chance. So when the busy file has to be queued,
    // the other files are not queued with it.
    const waitsAlone = (edit: Edit): boolean => isBusy(edit.path) && (isLarge([edit]) || this.#isQueued(edit.path));

    for (const group of partition(edits, waitsAlone)) {
      if (group.length === 0) continue;
      const cache = new PartCache();
      const isIdle = !this.#parsing && !this.#waiting;
      const groupChanges: Changes = new Map(group.map(({ path, content }) => [path, content]));
      if (!isLarge(group) && (isIdle || this.#mayGoAhead(group, cache))) {
        apply(groupChanges, cache);
        continue;
      }
      this.#waiting ??= { changes: new Map(), since, affectsAccess: false };
      const batch = this.#waiting;
      for (const [path, content] of groupChanges) batch.changes.set(path, content);
      batch.affectsAccess ||= this.#affectsAccess(group);
    }
    if (!this.#parsing) this.#work().catch(onError);
  }

  /**
   * Whether `changes` can be applied before the files at `paths`,
   * whose new content is unknown and may replace all they had.
   */
  mayGoAheadOf(changes: Changes, paths: readonly string[]): boolean {
    const edits = this.#editsIn(changes);
    const unknown = this.#editsIn(new Map(paths.map((path) => [path, undefined])));
    return !isLarge(edits) && !this.#affectsAccess(unknown) && this.#mayGoAhead(edits, new PartCache());
  }

  #editsIn(changes: Changes): Edit[] {
    return Array.from(changes, ([path, content]) => ({
      path,
      content,
      ...this.options.inventory.preview(path, content),
    }));
  }

  #isQueued(path: string): boolean {
    return [this.#parsing, this.#waiting].some((batch) => batch?.changes.has(path));
  }

  /** Whether the edits can overtake the queued batches. What it parses to find out, it adds to `cache`. */
  #mayGoAhead(edits: readonly Edit[], cache: PartCache): boolean {
    if (this.#parsing?.affectsAccess || this.#waiting?.affectsAccess || this.#affectsAccess(edits)) return false;
    if (edits.some(({ path }) => this.#isQueued(path))) return false;
    // An edit that removes an object must wait, since the object may have moved to a file that is queued.
    const addedTexts = edits.flatMap(({ added }) => added);
    try {
      for (const [text, part] of parseParts(addedTexts, [])) cache.add(text, part);
    } catch (error) {
      if (error instanceof OverBudget) return false;
      throw error;
    }
    const staying = new Set(Array.from(cache.admissions.values(), ({ ref }) => ref && titleOf(ref)));
    return edits.every(({ replacedIds }) => replacedIds.every((id) => staying.has(id)));
  }

  /** Whether the edits touch an access rule or a policy's target, or may add a target that is missing. */
  #affectsAccess(edits: readonly Preview[]): boolean {
    const { present, missingNames, selectedKinds } = this.options.inventory.policyTargets();
    return edits.some(
      ({ added, replaced, replacedIds }) =>
        [...added, ...replaced].some((text) => MENTIONS_ACCESS.test(text)) ||
        replacedIds.some((id) => present.has(id)) ||
        selectedKinds.some((kind) => [...added, ...replaced].some((text) => text.includes(kind))) ||
        missingNames.some((name) => added.some((text) => text.includes(name))),
    );
  }

  /** Parses and applies the queued batches, one after another. */
  async #work(): Promise<void> {
    const { inventory, parser, apply } = this.options;
    while (this.#waiting) {
      const { changes } = this.#waiting;
      this.#parsing = this.#waiting;
      this.#waiting = undefined;
      const cache = new PartCache();
      for (const [path, content] of changes) {
        const { added, admissions } = inventory.preview(path, content);
        if (added.length === 0 || !content || !("text" in content)) continue;
        try {
          for (const [text, part] of await parser.parse(added, admissions)) cache.add(text, part);
        } catch (error) {
          // If the thread itself failed, the inventory parses the file on the main thread.
          if (error instanceof OverBudget) changes.set(path, { error: error.message, ascii: content.text });
        }
      }
      apply(changes, cache);
    }
    this.#parsing = undefined;
  }
}

function isLarge(edits: readonly Preview[]): boolean {
  return edits.flatMap(({ added }) => added).reduce((sum, { length }) => sum + length, 0) > LARGE_EDIT;
}
