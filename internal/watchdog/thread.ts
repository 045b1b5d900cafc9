// The watchdog's thread. It logs what the main thread is working on when that is stuck, or memory is about to run out.
// In both cases the process may be killed before the main thread runs again.
import { writeSync } from "node:fs";
import { workerData } from "node:worker_threads";
import { printableJson } from "../text/escape.ts";
import { objectName } from "./object-name.ts";
import { SharedState } from "./shared-state.ts";
import type { ThreadOptions } from "./watchdog.ts";

/** Memory can fill at a gigabyte a second, so it is read often while there is work. */
const BUSY_MS = 20;
const IDLE_MS = 500;
/** The time without a heartbeat. The event loop has then been blocked for at least a second. */
const BLOCKED_MS = 1500;
const REPEAT_MS = 15_000;
/** Memory is reported at this share of its limit, and again at each step above it. */
const NEAR_LIMIT = 0.75;
const STEP = 0.03;
const WARN = 40;
const MIB = 2 ** 20;

const { memory, limits } = workerData as ThreadOptions;
const state = new SharedState(memory);

/** In pino's format, but straight to the descriptor: a worker's own streams go through the main thread. */
function log(msg: string, details: object): void {
  const { work } = state;
  const changed = state.changed.read();
  const line = {
    level: WARN,
    time: Date.now(),
    ...(work && {
      [work.isUnderWay ? "object" : "lastObject"]: objectName(work.collection, work.key),
      stage: work.stage,
    }),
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

function checkEventLoop(elapsedMs: number): void {
  if (heartbeats !== state.heartbeats) {
    [heartbeats, blockedMs, nextReportMs] = [state.heartbeats, 0, BLOCKED_MS];
    return;
  }
  // A longer gap means that the whole process was stopped, this thread too.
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

function checkMemory(): void {
  const bytes = process.memoryUsage.rss();
  const stepBytes = STEP * limitBytes;
  if (bytes >= nextReportBytes) {
    nextReportBytes = bytes + stepBytes;
    log("memory is near its limit", { usedMiB: Math.round(bytes / MIB), limitMiB: Math.round(limitBytes / MIB) });
  }
  // After a fall that is more than the garbage collector's usual swing, the next rise is news again.
  nextReportBytes = Math.max(firstReportBytes, Math.min(nextReportBytes, bytes + 8 * stepBytes));
}

for (;;) {
  const began = performance.now();
  state.pause(BUSY_MS, IDLE_MS);
  checkEventLoop(performance.now() - began);
  checkMemory();
}
