// A file that is still being written can be valid so far, and lack only the policy at its end.
import { constants, lstatSync, readdirSync, readlinkSync, realpathSync } from "node:fs";

/** Those of these files that some process has open for writing. It sees only Linux's processes of the same user. */
export function openForWriting(paths: readonly string[]): Set<string> {
  const byRealPath = new Map(paths.map((path) => [attempt(() => realpathSync(path)), path]));
  byRealPath.delete(undefined);
  const found = new Set<string>();
  if (byRealPath.size === 0) return found;

  for (const pid of list("/proc").filter((name) => /^\d+$/.test(name))) {
    for (const descriptor of list(`/proc/${pid}/fd`)) {
      const link = `/proc/${pid}/fd/${descriptor}`;
      const path = byRealPath.get(attempt(() => readlinkSync(link)));
      // The link's own permissions say how the file was opened.
      if (path && attempt(() => lstatSync(link).mode & constants.S_IWUSR)) found.add(path);
    }
  }
  return found;
}

function list(folder: string): string[] {
  return attempt(() => readdirSync(folder)) ?? [];
}

/** Processes and their files come and go, and most may not be looked at. */
function attempt<T>(action: () => T): T | undefined {
  try {
    return action();
  } catch {
    return undefined;
  }
}
