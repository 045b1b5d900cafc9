// Finds out which manifest files have changed, and reads each once its writer seems to have finished.
// It polls, and compares each scan with what it last read. File events would be quicker, but they get lost when symlinks
// are swapped, in new folders, and on network and container mounts.
import { resolve, sep } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { partition } from "es-toolkit";
import type { Changes } from "./inventory.ts";
import { type Content, readContent } from "./read.ts";
import { type FileState, requireExisting, scan } from "./scan.ts";
import { openForWriting } from "./writers.ts";

/** How long a changed file must stay the same before it is read. It has then "settled". */
export const SETTLE_MS = 50;
/** How long a file that shrank or vanished takes to settle. That is how a save looks while it is under way. */
export const SHRUNK_SETTLE_MS = 500;
/** How long a settled file waits for others, so that a change to several files is applied as one. */
export const BATCH_MS = 2000;
/** How long a file that does not change waits for its writer to close it. Some programs never do. */
export const WRITER_MS = 60_000;

/** A file that is rewritten this often within `BATCH_MS` is "busy". It may never settle, so others need not wait for it. */
const BUSY_REWRITES = 3;

/** A change to a file that has been seen, and not read yet. */
interface PendingChange {
  /** Unset for a file that is gone. */
  readonly state?: FileState;
  readonly changedAt: number;
  /** When the file will have settled, if it stays as it is. */
  readonly settledAt: number;
  /** The time of the last poll at which the file was still as it had been read. */
  readonly since: number;
}

async function contentOf(path: string, { error }: FileState): Promise<Content> {
  return error ? { error } : readContent(path);
}

/** Follows the files under some paths. Call `readAll` once, and then `poll` again and again. */
export class Tracker {
  /** Each file as it was last read, by path. The state's `stamp` changes whenever the file does. */
  readonly #read = new Map<string, { state: FileState; content: Content }>();
  #pending = new Map<string, PendingChange>();
  /** When each file was lately seen to be written anew. Growing does not count, since that may be one slow save. */
  readonly #rewrites = new Map<string, number[]>();
  #polledAt = 0;

  /** `mayGoAhead` says whether some changes can be applied without what is being written to some busy files. */
  constructor(
    private readonly paths: readonly string[],
    private readonly mayGoAhead: (changes: Changes, busyPaths: readonly string[]) => boolean = () => false,
  ) {}

  /** Whatever was saved before this time has been returned by a poll. */
  get readUpTo(): number {
    return [...this.#pending.values()].reduce((time, { since }) => Math.min(time, since), this.#polledAt);
  }

  /** Whether the file is being rewritten all the time. */
  isBusy(path: string): boolean {
    const lately = this.#rewrites.get(path)?.filter((time) => time + BATCH_MS > this.#polledAt) ?? [];
    return lately.length >= BUSY_REWRITES;
  }

  /** Reads every file at once. Rejects if one of the paths does not exist. */
  async readAll(): Promise<Changes> {
    await requireExisting(this.paths);
    for (const [path, state] of await scan(this.paths)) {
      this.#read.set(path, { state, content: await contentOf(path, state) });
    }
    return new Map(Array.from(this.#read, ([path, { content }]) => [path, content]));
  }

  /** Returns what has changed and settled since the last call. `now` is in milliseconds, on a clock that never goes back. */
  async poll(now: number): Promise<Changes> {
    this.#notePending(await scan(this.paths), now);
    this.#waitForWriters(now);
    const [settled, unsettled] = partition([...this.#pending], ([, { settledAt }]) => settledAt <= now);
    // Settled files wait for the unsettled ones, unless those are all busy or the wait has passed `BATCH_MS`.
    const isOverdue = settled.some(([, { settledAt }]) => settledAt + BATCH_MS <= now);
    const areAllBusy = (files: readonly [string, PendingChange][]): boolean =>
      files.every(([path]) => this.isBusy(path));
    if (settled.length === 0 || !(isOverdue || areAllBusy(unsettled))) return new Map();

    const contents = new Map<string, Content>();
    for (const [path, { state }] of settled) if (state) contents.set(path, await contentOf(path, state));
    // A write that began meanwhile may have been read in part.
    const rescan = await scan(this.paths);
    const [intact, rewritten] = partition(settled, ([path, { state }]) => rescan.get(path)?.stamp === state?.stamp);
    const leftBehind = [...unsettled, ...rewritten];
    if (leftBehind.length > 0 && !isOverdue) {
      // Busy files may be written together, so one waits for another.
      if (intact.some(([path]) => this.isBusy(path)) || !areAllBusy(leftBehind)) return new Map();
      const ready = new Map(intact.map(([path]) => [path, contents.get(path)]));
      const busyPaths = leftBehind.map(([path]) => path);
      if (!this.mayGoAhead(ready, busyPaths)) return new Map();
    }

    const changes = new Map<string, Content | undefined>();
    for (const [path, { state }] of intact) {
      const content = contents.get(path);
      if (!isDeepStrictEqual(content, this.#read.get(path)?.content)) changes.set(path, content);
      if (state && content) this.#read.set(path, { state, content });
      else this.#read.delete(path);
      this.#pending.delete(path);
    }
    return changes;
  }

  /** Puts off the files that would be read now, if some process still has them open for writing. */
  #waitForWriters(now: number): void {
    const due = [...this.#pending].filter(
      ([, change]) => change.settledAt <= now && now < change.changedAt + WRITER_MS,
    );
    const open = openForWriting(due.map(([path]) => path));
    for (const [path, change] of due) {
      if (open.has(path)) this.#pending.set(path, { ...change, settledAt: now + SHRUNK_SETTLE_MS });
    }
  }

  /** Records which files of a scan differ from what was read, and when each will have settled. */
  #notePending(scanned: ReadonlyMap<string, FileState>, now: number): void {
    const unlistedFolders = [...scanned].filter(([, { error }]) => error).map(([path]) => resolve(path) + sep);
    const pending = new Map<string, PendingChange>();
    for (const path of new Set([...scanned.keys(), ...this.#read.keys()])) {
      const state = scanned.get(path);
      const lastRead = this.#read.get(path)?.state;
      if (state?.stamp === lastRead?.stamp) continue;
      // A file in a folder that cannot be listed is out of sight, not gone.
      if (!state && unlistedFolders.some((folder) => resolve(path).startsWith(folder))) continue;

      if (!state) this.#rewrites.delete(path);
      const earlier = this.#pending.get(path);
      if (earlier && earlier.state?.stamp === state?.stamp) {
        pending.set(path, earlier);
        continue;
      }
      const previous = earlier?.state ?? lastRead;
      const wasRewritten = state && previous && state.size <= previous.size;
      if (wasRewritten) this.#rewrites.set(path, [...(this.#rewrites.get(path) ?? []), now].slice(-BUSY_REWRITES));
      // A busy file would never outlast `SHRUNK_SETTLE_MS`. If two writes in a row leave it with the same size, it is
      // taken to be complete, even if it is smaller than before.
      const isWhole = this.isBusy(path) && !!state?.size && state.size === earlier?.state?.size;
      const hasShrunk = !state || (state.size < (lastRead?.size ?? 0) && !isWhole);
      const settledAt = now + (hasShrunk ? SHRUNK_SETTLE_MS : SETTLE_MS);
      pending.set(path, { state, changedAt: now, settledAt, since: earlier?.since ?? this.#polledAt });
    }
    this.#pending = pending;
    this.#polledAt = now;
  }
}
