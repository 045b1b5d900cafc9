import { stat } from "node:fs/promises";
import { resolve, sep } from "node:path";
import { isDeepStrictEqual } from "node:util";
import type { Changes } from "./inventory.ts";
import { type Content, readContent } from "./read.ts";
import { isMissing, scan, type Sighting } from "./scan.ts";
import { openForWriting } from "./writers.ts";

/** How long a changed file must stay the same before it is read. */
export const SETTLE_MS = 50;
/** The same for a file that shrank or vanished, which is how a save looks while it is under way. */
export const SHRUNK_SETTLE_MS = 500;
/** How long a settled file waits for others, so that a change to several files is applied as one. */
export const BATCH_MS = 2000;
/** How long a file that does not change waits for its writer to close it. Some programs never do. */
export const WRITER_MS = 60_000;

/** A file that is rewritten this often within `BATCH_MS` is restless. */
const RESTLESS_REWRITES = 3;

interface Pending {
  /** Unset for a file that is gone. */
  readonly sighting?: Sighting;
  readonly changedAt: number;
  readonly settledAt: number;
  /** The last poll at which the file was as it has been read. */
  readonly since: number;
}

async function contentOf(path: string, { trouble }: Sighting): Promise<Content> {
  return trouble ? { trouble } : readContent(path);
}

/**
 * Finds changes by comparing each scan with what was last read. File events would be quicker, but they get lost when
 * symlinks are swapped, in new folders, and on network and container mounts.
 */
export class Tracker {
  readonly #read = new Map<string, { sighting: Sighting; content: Content }>();
  #pending = new Map<string, Pending>();
  /** When each file was lately seen to be written anew. One that only grows may be a single slow save. */
  readonly #rewrites = new Map<string, number[]>();
  #polledAt = 0;

  /** `mayGoAhead` says whether these changes can do without what is being written to some restless files. */
  constructor(
    private readonly paths: readonly string[],
    private readonly mayGoAhead: (changes: Changes, restless: readonly string[]) => boolean = () => false,
  ) {}

  /** Whatever was saved before this has been returned by a poll. */
  get readUpTo(): number {
    return [...this.#pending.values()].reduce((time, { since }) => Math.min(time, since), this.#polledAt);
  }

  isRestless(path: string): boolean {
    const lately = this.#rewrites.get(path)?.filter((time) => time + BATCH_MS > this.#polledAt) ?? [];
    return lately.length >= RESTLESS_REWRITES;
  }

  async readAll(): Promise<Changes> {
    for (const path of this.paths.filter((each) => each !== "-")) {
      if (await stat(path).then(() => false, isMissing)) throw new Error(`${path}: no such file or folder`);
    }
    for (const [path, sighting] of await scan(this.paths)) {
      this.#read.set(path, { sighting, content: await contentOf(path, sighting) });
    }
    return new Map(Array.from(this.#read, ([path, { content }]) => [path, content]));
  }

  /** What has changed and settled since the last call. `now` is in milliseconds, on a clock that only goes forward. */
  async poll(now: number): Promise<Changes> {
    this.#note(await scan(this.paths), now);
    this.#waitForWriters(now);
    const settled = [...this.#pending].filter(([, { settledAt }]) => settledAt <= now);
    const isOverdue = settled.some(([, { settledAt }]) => settledAt + BATCH_MS <= now);
    const unsettled = [...this.#pending].filter(([, { settledAt }]) => settledAt > now).map(([path]) => path);
    const mayProceed = (without: readonly string[]): boolean =>
      isOverdue || without.every((path) => this.isRestless(path));
    if (settled.length === 0 || !mayProceed(unsettled)) return new Map();

    const contents = new Map<string, Content>();
    for (const [path, { sighting }] of settled) if (sighting) contents.set(path, await contentOf(path, sighting));
    // A write that began meanwhile may have been read in part.
    const after = await scan(this.paths);
    const isIntact = ([path, { sighting }]: [string, Pending]): boolean => after.get(path)?.stamp === sighting?.stamp;
    const intact = settled.filter(isIntact);
    const left = [...unsettled, ...settled.filter((each) => !isIntact(each)).map(([path]) => path)];
    if (left.length > 0 && !isOverdue) {
      const read = new Map(intact.map(([path]) => [path, contents.get(path)]));
      // Restless files may be written together, so one waits for another.
      const isCalm = intact.every(([path]) => !this.isRestless(path));
      if (!isCalm || !mayProceed(left) || !this.mayGoAhead(read, left)) return new Map();
    }

    const changes = new Map<string, Content | undefined>();
    for (const [path, { sighting }] of intact) {
      const content = contents.get(path);
      if (!isDeepStrictEqual(content, this.#read.get(path)?.content)) changes.set(path, content);
      if (sighting && content) this.#read.set(path, { sighting, content });
      else this.#read.delete(path);
      this.#pending.delete(path);
    }
    return changes;
  }

  #waitForWriters(now: number): void {
    const due = [...this.#pending].filter(([, each]) => each.settledAt <= now && now < each.changedAt + WRITER_MS);
    const open = openForWriting(due.map(([path]) => path));
    for (const [path, pending] of due) {
      if (open.has(path)) this.#pending.set(path, { ...pending, settledAt: now + SHRUNK_SETTLE_MS });
    }
  }

  #note(found: ReadonlyMap<string, Sighting>, now: number): void {
    const closedFolders = [...found].filter(([, { trouble }]) => trouble).map(([path]) => resolve(path) + sep);
    const pending = new Map<string, Pending>();
    for (const path of new Set([...found.keys(), ...this.#read.keys()])) {
      const sighting = found.get(path);
      const last = this.#read.get(path)?.sighting;
      if (sighting?.stamp === last?.stamp) continue;
      // A file in a folder that cannot be listed is out of sight, not gone.
      if (!sighting && closedFolders.some((folder) => resolve(path).startsWith(folder))) continue;

      const earlier = this.#pending.get(path);
      const isStill = earlier && earlier.sighting?.stamp === sighting?.stamp;
      if (!sighting) this.#rewrites.delete(path);
      else if (!isStill && sighting.size <= ((earlier?.sighting ?? last)?.size ?? -1))
        this.#rewrites.set(path, [...(this.#rewrites.get(path) ?? []), now].slice(-RESTLESS_REWRITES));
      // A restless file is never still for long. If two writes in a row leave it with one size, that is its whole size.
      const isWhole = this.isRestless(path) && !!sighting?.size && sighting.size === earlier?.sighting?.size;
      const hasShrunk = !sighting || (sighting.size < (last?.size ?? 0) && !isWhole);
      const settledAt = now + (hasShrunk ? SHRUNK_SETTLE_MS : SETTLE_MS);
      pending.set(
        path,
        isStill ? earlier : { sighting, changedAt: now, settledAt, since: earlier?.since ?? this.#polledAt },
      );
    }
    this.#pending = pending;
    this.#polledAt = now;
  }
}
