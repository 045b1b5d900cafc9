// Folders for Unix sockets that no other user may reach.
import { spawn } from "node:child_process";
import { lstatSync, mkdirSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

/** The path of a Unix socket may have 103 bytes on macOS, and 107 on Linux. */
const LONGEST_PARENT = 72;

const shortOr = (parent: string): string => (Buffer.byteLength(parent) > LONGEST_PARENT ? "/tmp" : parent);

export interface TemporaryFolder {
  readonly path: string;
  readonly remove: () => void;
}

/** It is removed even if Postern is killed: a shell waits for the pipe from Postern to end. */
export function temporaryFolder(): TemporaryFolder {
  const path = mkdtempSync(join(shortOr(tmpdir()), "postern-"));
  const cleaner = spawn("/bin/sh", ["-c", 'read -r _; rm -rf "$1"', "cleaner", path], {
    detached: true,
    stdio: ["pipe", "ignore", "ignore"],
  });
  return {
    path,
    remove() {
      rmSync(path, { recursive: true, force: true });
      cleaner.stdin.destroy();
    },
  };
}

/** The same one for each command of this user. Its name can be guessed, so another user may have made it first. */
export function userFolder(): string {
  const uid = process.getuid?.();
  const path = join(shortOr(process.env["XDG_RUNTIME_DIR"] || tmpdir()), `postern-${uid}`);
  mkdirSync(path, { recursive: true, mode: 0o700 });
  const found = lstatSync(path);
  if (!found.isDirectory() || found.uid !== uid || (found.mode & 0o077) !== 0)
    throw new Error(`${path} is not a folder that only you can open. Remove it, or name a socket with --xds-socket.`);
  return path;
}
