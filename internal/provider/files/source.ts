// The entry point for reading objects from manifest files in place of a cluster, either once or as they are edited.
// Both ways put the objects into a `Sink`, as the API server's watches would, and report what is wrong with the files.
// `Tracker` polls for changed files, `Backlog` schedules their parsing,
// and `Inventory` decides which objects are in force.
import { setTimeout as sleep } from "node:timers/promises";
import { Observable } from "rxjs";
import type { Sink } from "../source.ts";
import { Backlog } from "./backlog.ts";
import { foreignPolicyHints } from "./hints.ts";
import { type Changes, type FileReport, Inventory } from "./inventory.ts";
import type { FileContents } from "./manifest-file.ts";
import { Parser } from "./parser.ts";
import { Tracker } from "./tracker.ts";

export type { FileReport } from "./inventory.ts";

export interface FileOptions {
  /** Files and folders; "-" is standard input. */
  readonly paths: readonly string[];
  /** Only for `readFiles`. The files' contents, if they were read elsewhere. */
  readonly contents?: Changes;
  /** GatewayClasses to serve as Postern's own, whatever the files say of them. */
  readonly classes: readonly string[];
  /** The namespace of the objects that name none. */
  readonly namespace?: string;
  /** Only for `readFiles`. What the files have, if they were also parsed elsewhere. */
  readonly parsed?: readonly FileContents[];
  /**
   * Only for `watchFiles`. It is told a `performance.now()` such that whatever was saved before then has been emitted.
   */
  readonly onReadUpTo?: (time: number) => void;
}

/**
 * Returns the pause before the next poll. It grows with the CPU time of a poll, so that a large tree does not keep a
 * core busy.
 */
function pauseAfter(pollMs: number): number {
  return Math.min(Math.max(100, 10 * pollMs), 2000);
}

/**
 * The CPU time of a poll is taken to be the least of this many recent ones. The slower ones also read a large file, or
 * ran beside other work.
 */
const POLLS_COMPARED = 20;

/** Reads the files once. Rejects if a path does not exist. */
export async function readFiles(options: FileOptions, sink: Sink): Promise<FileReport> {
  const { paths, contents, parsed, classes, namespace } = options;
  const inventory = new Inventory(classes, sink, namespace);
  return parsed ? inventory.applyContents(parsed) : inventory.apply(contents ?? (await new Tracker(paths).readAll()));
}

/** Emits after the first read and after each change, until unsubscribed. Errors if a path does not exist at first. */
export function watchFiles({ paths, classes, onReadUpTo }: FileOptions, sink: Sink): Observable<FileReport> {
  return new Observable((subscriber) => {
    const tracker = new Tracker(paths, (changes, busyPaths) => backlog.mayGoAheadOf(changes, busyPaths));
    const inventory = new Inventory(classes, sink);
    const stop = new AbortController();
    const { signal } = stop;

    const parser = new Parser();
    const backlog: Backlog = new Backlog({
      inventory,
      parser,
      isBusy: (path) => tracker.isBusy(path),
      apply(changes, cache) {
        signal.throwIfAborted();
        emit(inventory.apply(changes, cache));
      },
      onError,
    });

    function emit(report: FileReport): void {
      subscriber.next({ ...report, hints: [...report.hints, ...foreignPolicyHints(report.foreignPolicies ?? [])] });
    }

    function onError(error: unknown): void {
      if (!signal.aborted) subscriber.error(error);
    }

    async function follow(): Promise<never> {
      const everything = await tracker.readAll();
      signal.throwIfAborted();
      emit(inventory.apply(everything));
      let lastPollsMs: number[] = [];
      for (;;) {
        const usage = process.cpuUsage();
        const since = tracker.readUpTo;
        const changes = await tracker.poll(performance.now());
        const { user, system } = process.cpuUsage(usage);
        lastPollsMs = [...lastPollsMs, (user + system) / 1000].slice(-POLLS_COMPARED);
        signal.throwIfAborted();
        if (changes.size > 0) backlog.add(changes, since);
        onReadUpTo?.(Math.min(tracker.readUpTo, backlog.appliedUpTo));
        await sleep(pauseAfter(Math.min(...lastPollsMs)), undefined, { signal });
      }
    }

    follow().catch(onError);
    return () => {
      stop.abort();
      parser.close();
    };
  });
}
