// Makes sure that the log names the object that Postern was working on, should that work kill it. See thread.ts.
import { getHeapStatistics } from "node:v8";
import { Worker } from "node:worker_threads";
import type { Logger } from "pino";
import type { Collection } from "../collection/collection.ts";
import { observeWork } from "../collection/current-work.ts";
import type { Graph } from "../collection/graph.ts";
import { SharedState } from "./shared-state.ts";

export interface ThreadOptions {
  readonly memory: SharedArrayBuffer;
  readonly limits: {
    readonly containerBytes: number;
    readonly heapBytes: number;
    /** One thread cannot measure another's heap, so the watchdog takes this from the whole process's memory. */
    readonly outsideHeapBytes: number;
  };
}

const HEARTBEAT_MS = 500;
const MAX_CHANGED = 10;

/** `inputs` are named for the kinds of their objects. Returns the function that stops it. */
export function startWatchdog(graph: Graph, inputs: readonly Collection<unknown>[], log: Logger): () => void {
  const state = new SharedState();
  observeWork(state);
  const heartbeat = setInterval(() => state.beat(), HEARTBEAT_MS).unref();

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
