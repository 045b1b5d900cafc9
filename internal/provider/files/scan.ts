// Lists the manifest files under some paths, without reading them. Each gets a stamp that changes when the file does,
// so tracker.ts can find edits by comparing one scan with the next.
import type { BigIntStats } from "node:fs";
import { lstat, readdir, stat } from "node:fs/promises";
import { extname, join } from "node:path";
import { cannotRead, STDIN } from "./read.ts";

/** What a scan sees of one file. */
export interface FileState {
  /** Changes when the file is written, replaced or given other permissions. */
  readonly stamp: string;
  readonly size: number;
  /** Why this file or folder could not be looked at. */
  readonly error?: string;
}

const MANIFEST = /\.(ya?ml|json)$/i;

/** A volume's root has a lost+found, which only root may list. */
const SKIPPED_FOLDERS = ["node_modules", "lost+found"];

const BROKEN_LINK = "is a link to something that does not exist; correct it or remove it";

/** A pipe can be read only once, so its stamp never changes. */
const PIPE: FileState = { stamp: "pipe", size: 0 };

/** File times can be this coarse, so a second write may leave them as they are. */
const TIME_GRAIN_MS = 2000;

/**
 * Returns a file's stamp and size. The stamp of a file that was just written changes once more as the file ages. It is
 * then read again, in case a second write left its times as they were.
 */
function stateOf({ ino, size, mtimeNs, ctimeNs, ctimeMs }: BigIntStats): FileState {
  const isYoung = Date.now() - Number(ctimeMs) < TIME_GRAIN_MS;
  return { stamp: [ino, size, mtimeNs, ctimeNs, isYoung].join(), size: Number(size) };
}

/** Whether a system call failed because the path does not exist. */
export function isMissing(error: unknown): boolean {
  const { code } = error as NodeJS.ErrnoException;
  return code === "ENOENT" || code === "ENOTDIR";
}

/** Rejects if one of the paths that a user gave does not exist. */
export async function requireExisting(paths: readonly string[]): Promise<void> {
  for (const path of paths.filter((given) => given !== "-")) {
    if (await stat(path).then(() => false, isMissing)) throw new Error(`${path}: no such file or folder`);
  }
}

/**
 * Whether a path that leads nowhere is a symlink that may have led to manifests. One with no extension may have led to
 * a folder.
 */
async function isLinkToManifests(path: string): Promise<boolean> {
  if (extname(path) !== "" && !MANIFEST.test(path)) return false;
  return lstat(path).then(
    (stats) => stats.isSymbolicLink(),
    () => false,
  );
}

/**
 * Returns the files by path. A file that is named in `paths` counts whatever its extension, and "-" is standard input.
 * `isSkipped` is asked about each file and folder that is found in a folder.
 */
export async function scan(
  paths: readonly string[],
  isSkipped: (path: string, isFolder: boolean) => boolean = () => false,
): Promise<Map<string, FileState>> {
  const files = new Map<string, FileState>();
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
      else files.set(path, stats.isFile() ? stateOf(stats) : PIPE);
    } catch (error) {
      if (isMissing(error) && !(await isLinkToManifests(path))) return;
      const message = isMissing(error) ? BROKEN_LINK : cannotRead(error);
      files.set(path, { stamp: message, size: 0, error: message });
    }
  }

  async function visitFolder(folder: string): Promise<void> {
    const entries = await readdir(folder, { withFileTypes: true });
    const names = entries
      .filter((entry) => !entry.isFile() || MANIFEST.test(entry.name))
      .filter(({ name }) => !name.startsWith(".") && !SKIPPED_FOLDERS.includes(name))
      .filter((entry) => !isSkipped(join(folder, entry.name), entry.isDirectory()))
      .map(({ name }) => name);
    for (const name of names.sort()) await visit(join(folder, name), false);
  }

  for (const path of paths) {
    if (path === "-") files.set(STDIN, PIPE);
    else await visit(path, true);
  }
  return files;
}
