// The watchdog's thread, which watchdog.ts starts. It logs what the main thread is working on when that thread is
// stuck, or memory is about to run out. In both cases the process may be killed before the main
// thread can log anything itself.
import { writeSync } from "node:fs";
import { workerData } from "node:worker_threads";
import { describeKey } from "../ir/keys.ts";
import { printableJson } from "../text/escape.ts";
import { SharedState } from "./shared-state.ts";
import type { ThreadOptions } from "./watchdog.ts";

/** How often to check while there is work. Memory can fill at a gigabyte a second. */
const BUSY_MS = 20;
/** How much longer to wait between checks while there is none. */
const IDLE_MS = 500;
/** The time without a heartbeat after which to warn. The event loop has then been blocked for at least a second. */
const BLOCKED_MS = 1500;
const REPEAT_MS = 15_000;
/** Memory is reported at this share of its limit, and again at each step above it. */
const NEAR_LIMIT = 0.75;
const STEP = 0.03;
const PINO_WARN_LEVEL = 40;
const MIB = 2 ** 20;

const { memory, limits } = workerData as ThreadOptions;
const state = new SharedState(memory);

/** Writes a warning in pino's format, straight to standard error: a worker's own streams go through the main thread. */
function log(msg: string, details: object): void {
  const { work } = state;
  const changed = state.changed.read();
  const line = {
    level: PINO_WARN_LEVEL,
    time: Date.now(),
    ...(work && {
      [work.isUnderWay ? "object" : "lastObject"]: describeKey(work.collection, work.key),
      stage: work.stage,
    }),
    // Shared memory holds the list as one text, with a line for each object.
    ...(changed && { changed: changed.split("\n") }),
    ...details,
    msg,
  };
  try {
    writeSync(2, `${printableJson(JSON.stringify(line))}\n`);
  } catch {
    // The pipe is full or closed, and there is nowhere else to say so.
  }
}

let heartbeats = state.heartbeats;
let blockedMs = 0;
let nextReportMs = BLOCKED_MS;

/** Warns if the heartbeat has stopped, and again every `REPEAT_MS` for as long as it has. */
function checkEventLoop(elapsedMs: number): void {
  if (heartbeats !== state.heartbeats) {
    heartbeats = state.heartbeats;
    blockedMs = 0;
    nextReportMs = BLOCKED_MS;
    return;
  }
  // The time counted is capped at the longest pause. A longer gap means that the whole process was suspended, this
  // thread too, and not that the event loop was blocked.
  blockedMs += Math.min(elapsedMs, BUSY_MS + IDLE_MS);
  if (blockedMs < nextReportMs) return;
  nextReportMs += REPEAT_MS;
  log("the event loop is blocked", { seconds: Math.floor(blockedMs / 1000) });
}

const limitBytes = Math.min(limits.containerBytes, limits.heapBytes + limits.outsideHeapBytes);
const firstReportBytes = Math.min(
  NEAR_LIMIT * limits.containerBytes,
  NEAR_LIMIT * limits.heapBytes + limits.outsideHeapBytes,
);
let nextReportBytes = firstReportBytes;

/** Warns when the process's memory nears the container's limit or the heap's, whichever comes first. */
function checkMemory(): void {
  const bytes = process.memoryUsage.rss();
  const stepBytes = STEP * limitBytes;
  if (bytes >= nextReportBytes) {
    nextReportBytes = bytes + stepBytes;
    log("memory is near its limit", { usedMiB: Math.round(bytes / MIB), limitMiB: Math.round(limitBytes / MIB) });
  }
  // Lower the threshold again once memory has fallen by more than 8 steps, so that the next rise is reported. Smaller
  // falls are the garbage collector's usual swing.
  nextReportBytes = Math.max(firstReportBytes, Math.min(nextReportBytes, bytes + 8 * stepBytes));
}

for (;;) {
  const began = performance.now();
  state.pause(BUSY_MS, IDLE_MS);
  checkEventLoop(performance.now() - began);
  checkMemory();
}
