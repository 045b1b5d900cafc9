// Edits on their way to the inventory. A large one is parsed on another thread, and meanwhile small ones may go ahead.
// Files that were saved together still take hold together, and edits keep their order where access or a move depends on it.
import { OverBudget } from "./budget.ts";
import type { Changes, Inventory } from "./inventory.ts";
import type { Preview } from "./manifest-file.ts";
import type { Parser } from "./parser.ts";
import { PartCache, parseParts } from "./parts.ts";
import type { Content } from "./read.ts";

/** Up to this much new text is parsed at once, which takes about a tenth of a second. */
export const LARGE_EDIT = 32 * 1024;

/** What a document that decides who gets in must mention. */
const ABOUT_ACCESS =
  /TrafficPolicy|BackendTLSPolicy|ProxyConfig|ReferenceGrant|externalAuth|frontend|allowedRoutes|allowedListeners|\bNamespace\b/;

interface Edit extends Preview {
  readonly path: string;
  readonly content: Content | undefined;
}

/** Changes that take hold in one batch. */
interface Held {
  readonly changes: Map<string, Content | undefined>;
  /** All of them were saved after this. */
  readonly since: number;
  bearsOnAccess: boolean;
}

export interface BacklogOptions {
  readonly inventory: Inventory;
  readonly parser: Pick<Parser, "parse">;
  /** A file that is rewritten all the time is saved together with any other only by chance. */
  readonly isRestless: (path: string) => boolean;
  /** `cache` has the parts that are parsed already. */
  readonly apply: (changes: Changes, cache: PartCache) => void;
  readonly onError: (error: unknown) => void;
}

export class Backlog {
  #parsing: Held | undefined;
  #waiting: Held | undefined;

  constructor(private readonly options: BacklogOptions) {}

  /** Whatever was added, and saved before this, has been applied. */
  get appliedUpTo(): number {
    return (this.#parsing ?? this.#waiting)?.since ?? Infinity;
  }

  add(changes: Changes, since: number): void {
    const { isRestless, apply, onError } = this.options;
    const edits = this.#editsIn(changes);
    const isApart = (edit: Edit): boolean => isRestless(edit.path) && (isLarge([edit]) || this.#holds(edit.path));

    for (const group of [edits.filter(isApart), edits.filter((each) => !isApart(each))]) {
      if (group.length === 0) continue;
      const cache = new PartCache();
      const isFirst = !this.#parsing && !this.#waiting;
      const own: Changes = new Map(group.map(({ path, content }) => [path, content]));
      if (!isLarge(group) && (isFirst || this.#mayGoAhead(group, cache))) {
        apply(own, cache);
        continue;
      }
      const held = (this.#waiting ??= { changes: new Map(), since, bearsOnAccess: false });
      for (const [path, content] of own) held.changes.set(path, content);
      held.bearsOnAccess ||= this.#bearsOnAccess(group);
    }
    if (!this.#parsing) this.#work().catch(onError);
  }

  /** For files whose new content is not known yet. All that they had may change. */
  mayGoAheadOf(changes: Changes, paths: readonly string[]): boolean {
    const edits = this.#editsIn(changes);
    const unknown = this.#editsIn(new Map(paths.map((path) => [path, undefined])));
    return !isLarge(edits) && !this.#bearsOnAccess(unknown) && this.#mayGoAhead(edits, new PartCache());
  }

  #editsIn(changes: Changes): Edit[] {
    return Array.from(changes, ([path, content]) => ({
      path,
      content,
      ...this.options.inventory.preview(path, content),
    }));
  }

  #holds(path: string): boolean {
    return [this.#parsing, this.#waiting].some((held) => held?.changes.has(path));
  }

  #mayGoAhead(edits: readonly Edit[], cache: PartCache): boolean {
    if (this.#parsing?.bearsOnAccess || this.#waiting?.bearsOnAccess || this.#bearsOnAccess(edits)) return false;
    if (edits.some(({ path }) => this.#holds(path))) return false;
    // An object that goes may have moved to a file that is held.
    try {
      for (const [text, part] of parseParts(
        edits.flatMap(({ added }) => added),
        [],
      ))
        cache.add(text, part);
    } catch (error) {
      if (error instanceof OverBudget) return false;
      throw error;
    }
    const staying = new Set(Array.from(cache.verdicts.values(), ({ id }) => id));
    return edits.every(({ replacedIds }) => replacedIds.every((id) => staying.has(id)));
  }

  #bearsOnAccess(edits: readonly Preview[]): boolean {
    const { present, missingNames } = this.options.inventory.policyTargets();
    return edits.some(
      ({ added, replaced, replacedIds }) =>
        [...added, ...replaced].some((text) => ABOUT_ACCESS.test(text)) ||
        replacedIds.some((id) => present.has(id)) ||
        missingNames.some((name) => added.some((text) => text.includes(name))),
    );
  }

  async #work(): Promise<void> {
    const { inventory, parser, apply } = this.options;
    while (this.#waiting) {
      const { changes } = (this.#parsing = this.#waiting);
      this.#waiting = undefined;
      const cache = new PartCache();
      for (const [path, content] of changes) {
        const { added, verdicts } = inventory.preview(path, content);
        if (added.length === 0 || !content || !("text" in content)) continue;
        try {
          for (const [text, part] of await parser.parse(added, verdicts)) cache.add(text, part);
        } catch (error) {
          // If the thread itself failed, the inventory parses the file.
          if (error instanceof OverBudget) changes.set(path, { trouble: error.message, ascii: content.text });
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
