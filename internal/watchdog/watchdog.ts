// Starts the watchdog, which makes sure that the log names the object that Postern was working on if that work hangs it
// or uses up its memory. This file is the main thread's side: it writes a heartbeat and the current work to shared
// memory (shared-state.ts). A second thread (thread.ts) reads them and does the logging.
import { getHeapStatistics } from "node:v8";
import { Worker } from "node:worker_threads";
import type { Logger } from "pino";
import type { Collection } from "../collection/collection.ts";
import { observeWork } from "../collection/current-work.ts";
import type { Graph } from "../collection/graph.ts";
import { SharedState } from "./shared-state.ts";

/** What the watchdog's thread is started with. */
export interface ThreadOptions {
  /** The memory behind `SharedState`. */
  readonly memory: SharedArrayBuffer;
  readonly limits: {
    /** The container's memory limit, or Infinity. */
    readonly containerBytes: number;
    /** The limit of the main thread's JavaScript heap. */
    readonly heapBytes: number;
    /**
     * The memory that was in use outside that heap at the start. One thread cannot measure another's heap, so the
     * watchdog estimates it as the whole process's memory less this.
     */
    readonly outsideHeapBytes: number;
  };
}

const HEARTBEAT_MS = 500;
/** How many of a batch's changed objects the log names. */
const MAX_CHANGED = 10;

/**
 * Starts the watchdog, and returns the function that stops it. `graph` is the incremental engine, which translates
 * changes in batches. `inputs` are its collections of Kubernetes objects, and each must be named for their kind.
 */
export function startWatchdog(graph: Graph, inputs: readonly Collection<unknown>[], log: Logger): () => void {
  const state = new SharedState();
  observeWork(state);
  const heartbeat = setInterval(() => state.beat(), HEARTBEAT_MS).unref();

  // The first few objects that changed in the current batch. The list is cleared after each batch.
  const changed: string[] = [];
  for (const input of inputs) {
    input.follow(({ key }) => {
      if (changed.length === MAX_CHANGED) return;
      changed.push(`${input.name} ${key}`);
      state.changed.write(changed.join("\n"));
    });
  }
  const batches = graph.batches.subscribe(() => {
    changed.length = 0;
    state.changed.write("");
  });

  const heap = getHeapStatistics();
  const limits = {
    containerBytes: process.constrainedMemory() || Infinity,
    heapBytes: heap.heap_size_limit,
    outsideHeapBytes: process.memoryUsage.rss() - heap.total_physical_size,
  };
  // scripts/bundle.mjs puts the thread beside the chunk that this ends up in. It needs none of Node's options.
  const thread = new Worker(new URL("watchdog-thread.js", import.meta.url), {
    workerData: { memory: state.memory, limits } satisfies ThreadOptions,
    execArgv: [],
    env: {},
    resourceLimits: { maxYoungGenerationSizeMb: 1 },
  });
  thread.on("error", (error) => log.error({ err: error }, "the watchdog has stopped")).unref();

  return () => {
    observeWork(undefined);
    clearInterval(heartbeat);
    batches.unsubscribe();
    void thread.terminate();
  };
}
