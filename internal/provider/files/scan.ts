// Finds the manifest files under some paths, without reading them.
import type { BigIntStats } from "node:fs";
import { lstat, readdir, stat } from "node:fs/promises";
import { extname, join } from "node:path";
import { cannotRead, STDIN } from "./read.ts";

export interface Sighting {
  /** Changes when the file is written, replaced or given other permissions. */
  readonly stamp: string;
  readonly size: number;
  /** Why this file or folder could not be looked at. */
  readonly trouble?: string;
}

const MANIFEST = /\.(ya?ml|json)$/i;

/** A volume's root has a lost+found, which only root may list. */
const SKIPPED_FOLDERS = ["node_modules", "lost+found"];

const BROKEN_LINK = "is a link to something that does not exist; correct it or remove it";

/** A pipe can be read only once, so its stamp never changes. */
const PIPE: Sighting = { stamp: "pipe", size: 0 };

/** File times can be this coarse, so a second write may leave them as they are. */
const TIME_GRAIN_MS = 2000;

/** The stamp of a young file changes once more as it ages, which has it read again after any such write. */
function sightingOf({ ino, size, mtimeNs, ctimeNs, ctimeMs }: BigIntStats): Sighting {
  const isYoung = Date.now() - Number(ctimeMs) < TIME_GRAIN_MS;
  return { stamp: [ino, size, mtimeNs, ctimeNs, isYoung].join(), size: Number(size) };
}

export function isMissing(error: unknown): boolean {
  const { code } = error as NodeJS.ErrnoException;
  return code === "ENOENT" || code === "ENOTDIR";
}

/** By its name: one with no extension may have led to a folder. */
async function isLinkToManifests(path: string): Promise<boolean> {
  if (extname(path) !== "" && !MANIFEST.test(path)) return false;
  return lstat(path).then(
    (stats) => stats.isSymbolicLink(),
    () => false,
  );
}

export async function scan(paths: readonly string[]): Promise<Map<string, Sighting>> {
  const found = new Map<string, Sighting>();
  // Symlinks and overlapping paths can lead to one file twice, or round in a circle.
  const visited = new Set<string>();

  async function visit(path: string, isNamed: boolean): Promise<void> {
    try {
      const stats = await stat(path, { bigint: true });
      const isWanted = isNamed || stats.isDirectory() || (stats.isFile() && MANIFEST.test(path));
      const inode = `${stats.dev}:${stats.ino}`;
      if (!isWanted || visited.has(inode)) return;
      visited.add(inode);
      if (stats.isDirectory()) await visitFolder(path);
      else found.set(path, stats.isFile() ? sightingOf(stats) : PIPE);
    } catch (error) {
      if (isMissing(error) && !(await isLinkToManifests(path))) return;
      const trouble = isMissing(error) ? BROKEN_LINK : cannotRead(error);
      found.set(path, { stamp: trouble, size: 0, trouble });
    }
  }

  async function visitFolder(folder: string): Promise<void> {
    const entries = await readdir(folder, { withFileTypes: true });
    const names = entries.filter((entry) => !entry.isFile() || MANIFEST.test(entry.name)).map(({ name }) => name);
    for (const name of names.sort()) {
      if (!name.startsWith(".") && !SKIPPED_FOLDERS.includes(name)) await visit(join(folder, name), false);
    }
  }

  for (const path of paths) {
    if (path === "-") found.set(STDIN, PIPE);
    else await visit(path, true);
  }
  return found;
}
