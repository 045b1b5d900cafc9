// Makes folders that no other user can open, for the Unix sockets of xDS and of Envoy's admin interface. Both give out
// private keys or control of the proxy, and neither asks who is calling.
import { spawn } from "node:child_process";
import { lstatSync, mkdirSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

/**
 * The path of a Unix socket may have only 103 bytes on macOS, and 107 on Linux, so the folder above ours must be short.
 */
const MAX_PARENT_BYTES = 72;

const shortEnoughOrTmp = (parent: string): string => (Buffer.byteLength(parent) > MAX_PARENT_BYTES ? "/tmp" : parent);

interface TemporaryFolder {
  readonly path: string;
  readonly remove: () => void;
}

/**
 * Makes a new folder. It is removed even if Postern is killed, by a shell that waits for the pipe from Postern to end.
 */
export function temporaryFolder(): TemporaryFolder {
  const path = mkdtempSync(join(shortEnoughOrTmp(tmpdir()), "postern-"));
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

/**
 * Returns a folder that is the same for every Postern command of this user, and makes it if need be. Its name can be
 * guessed, so this throws if another user has made it first.
 */
export function userFolder(): string {
  const uid = process.getuid?.();
  const path = join(shortEnoughOrTmp(process.env["XDG_RUNTIME_DIR"] || tmpdir()), `postern-${uid}`);
  mkdirSync(path, { recursive: true, mode: 0o700 });
  const stats = lstatSync(path);
  if (!stats.isDirectory() || stats.uid !== uid || (stats.mode & 0o077) !== 0)
    throw new Error(`${path} is not a folder that only you can open. Remove it, or name a socket with --xds-socket.`);
  return path;
}
