// Measures the memory and the open files that an Envoy on this machine can have. Its bootstrap sets Envoy's overload
// limits from them.
import { spawnSync } from "node:child_process";
import { totalmem } from "node:os";
import { type Capacity, DEFAULT_MEMORY_BYTES } from "../../xds/encode/overload.ts";

/** Returns Postern's own limits, which a child process inherits. */
export function localCapacity(): Capacity {
  // Node has no call for this. There may be no shell, or it may print "unlimited".
  const openFiles = Number(spawnSync("/bin/sh", ["-c", "ulimit -n"], { encoding: "utf8" }).stdout) || undefined;
  const memoryBytes = Math.min(DEFAULT_MEMORY_BYTES, totalmem(), process.constrainedMemory() || Infinity);
  return { memoryBytes, openFiles };
}
