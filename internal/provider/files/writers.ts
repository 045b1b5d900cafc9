// Finds out, from /proc, whether a manifest file is still open for writing. Such a file is not read yet, since a
// half-written file may parse but lack its last documents, such as the policy that protects a route.
import { constants, lstatSync, readdirSync, readlinkSync, realpathSync } from "node:fs";

/**
 * Returns those of `paths` that some process has open for writing. It works only on Linux,
 * and sees only this user's processes.
 */
export function openForWriting(paths: readonly string[]): Set<string> {
  const byRealPath = new Map(paths.map((path) => [attempt(() => realpathSync(path)), path]));
  byRealPath.delete(undefined);
  const open = new Set<string>();
  if (byRealPath.size === 0) return open;

  for (const pid of list("/proc").filter((name) => /^\d+$/.test(name))) {
    for (const descriptor of list(`/proc/${pid}/fd`)) {
      const link = `/proc/${pid}/fd/${descriptor}`;
      const path = byRealPath.get(attempt(() => readlinkSync(link)));
      // The link's own permissions say how the file was opened.
      if (path && attempt(() => lstatSync(link).mode & constants.S_IWUSR)) open.add(path);
    }
  }
  return open;
}

function list(folder: string): string[] {
  return attempt(() => readdirSync(folder)) ?? [];
}

/** Returns undefined in place of throwing. Processes and their files come and go, and most may not be looked at. */
function attempt<T>(action: () => T): T | undefined {
  try {
    return action();
  } catch {
    return undefined;
  }
}
