import { spawnSync } from "node:child_process";
import { totalmem } from "node:os";
import { type Capacity, DEFAULT_MEMORY_BYTES } from "../../xds/build/overload.ts";

/** For an Envoy on this machine, which inherits Postern's limits. */
export function localCapacity(): Capacity {
  // Node has no call for this. There may be no shell, or it may print "unlimited".
  const openFiles = Number(spawnSync("/bin/sh", ["-c", "ulimit -n"], { encoding: "utf8" }).stdout) || undefined;
  const memoryBytes = Math.min(DEFAULT_MEMORY_BYTES, totalmem(), process.constrainedMemory() || Infinity);
  return { memoryBytes, openFiles };
}
