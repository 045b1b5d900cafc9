// `postern run`: runs the control plane on manifest files, and follows edits to them. With no API server to hold
// status, it prints a summary of the Gateways and their problems whenever that changes.
import { setTimeout as sleep } from "node:timers/promises";
import { map, tap, timer } from "rxjs";
import { consume } from "../collection/consume.ts";
import { Input } from "../collection/input.ts";
import { type Note, summarize } from "../inspect/summary/notes.ts";
import { renderSummary } from "../inspect/summary/text.ts";
import { formatFileProblem } from "../provider/files/file-problem.ts";
import { type FileReport, watchFiles } from "../provider/files/source.ts";
import { DetailedError } from "../text/detailed-error.ts";
import { type ControlPlane, type Mode, runControlPlane } from "./control-plane.ts";
import type { ControlPlaneOptions } from "./options.ts";

/** How long the first summary waits for the proxies, so that a usual start prints only one. */
const FIRST_SUMMARY_WAIT_MS = 3000;

/** How long a later summary waits, so that a run of changes is printed as one. */
const SUMMARY_PAUSE_MS = 100;

/** One reading of the files. */
interface FileRead {
  readonly report: FileReport;
  /** The reading has at least what was saved before this time, on the clock of `performance.now()`. */
  readonly upTo: number;
}

/** The only key of the collection of readings. */
const LAST_READ = "last";
const NOTHING_READ: FileRead = { report: { problems: [], hints: [], locate: () => undefined }, upTo: 0 };

type PrintLines = (lines: readonly string[]) => void;

/** Serves the Gateways in the files. Resolves once a signal has come and everything has stopped. */
export function runFiles(paths: readonly string[], options: ControlPlaneOptions, print: PrintLines): Promise<void> {
  return runControlPlane({ ...options, source: "files" }, (controlPlane) =>
    fileMode(paths, options.class ?? [], controlPlane, print),
  );
}

function fileMode(
  paths: readonly string[],
  classes: readonly string[],
  { graph, provider, table, ir, statuses, dashboardUrl, onStop, fail }: ControlPlane,
  print: PrintLines,
): Mode {
  // A collection that follows the status: a note for each Gateway's listeners, and one for each problem.
  const notes = summarize(provider, { table, ir, statuses });
  // A read that still waits on standard input would keep the process alive.
  if (paths.includes("-")) onStop(() => process.stdin.destroy());

  // The latest reading is an input of the incremental graph, like the objects that were read. It is published in the
  // same batch as they are, so its report (the errors in the files) shows only once they have been translated.
  const reads = new Input<FileRead>(graph, "fileReads");
  const translatedRead = (): FileRead => reads.get(LAST_READ) ?? NOTHING_READ;
  let newestReport: FileReport | undefined;
  let readUpTo = 0;

  function takeReport(report: FileReport): void {
    const isFirst = !newestReport;
    if (isFirst) refuseToStartUnprotected(report);
    reads.set(LAST_READ, { report, upTo: readUpTo });
    if (isFirst) graph.flush();
    newestReport = report;
  }

  let printedSummary = "";
  let waitsForProxies = true;

  function printSummaryIfChanged(): void {
    const allNotes = Array.from(notes.entries(), ([, note]) => note);
    const isFirst = !printedSummary;
    if (isFirst && waitsForProxies && allNotes.some(hasStartingListener)) return;
    const lines = renderSummary(allNotes, translatedRead().report, dashboardUrl());
    const summary = lines.join("\n");
    if (summary !== printedSummary) print(isFirst ? lines : ["", ...lines]);
    printedSummary = summary;
  }

  const printingReads = reads.changes.subscribe(printSummaryIfChanged);
  onStop(() => printingReads.unsubscribe());

  return {
    origin() {
      const { report, upTo } = translatedRead();
      // `postern wait` uses `readUpTo` to tell that an edit has been translated. The variable also advances when the
      // files are found unchanged, but may be reported only once the newest reading has been translated.
      return { type: "files", readUpTo: report === newestReport ? readUpTo : upTo, report };
    },

    source: watchFiles({ paths, classes, onReadUpTo: (time) => (readUpTo = time) }, provider).pipe(
      tap(takeReport),
      map(() => ({ unsynced: [], stale: [] })),
    ),

    onSynced() {
      // The proxies' reports change the summary too, as when a port opens.
      const printSoon = (): Promise<void> => sleep(SUMMARY_PAUSE_MS).then(printSummaryIfChanged);
      // `consume` makes one call at a time, and merges the changes that come meanwhile.
      const printing = consume(notes.changes, printSoon).subscribe({ error: fail });
      printing.add(
        timer(FIRST_SUMMARY_WAIT_MS).subscribe(() => {
          waitsForProxies = false;
          printSummaryIfChanged();
        }),
      );
      onStop(() => printing.unsubscribe());
    },
  };
}

function hasStartingListener(note: Note): boolean {
  return "listeners" in note && note.listeners.some(({ state }) => state === "starting");
}

/**
 * Throws if a mistake in the files may hide a policy, since its routes would then be served without it. After the start
 * there is no need to stop: the objects that such a mistake concerns stay as they last were.
 */
function refuseToStartUnprotected({ problems }: FileReport): void {
  // `leavesOpen` marks an error after which the other files could let in requests that were meant to be kept out.
  const lines = problems.filter(({ leavesOpen }) => leavesOpen).map(formatFileProblem);
  if (lines.length > 0)
    throw new DetailedError(
      "what may be a policy, or be under one, cannot be read, and what it protects would be open. Correct it:",
      lines.map((line) => `  ${line}`),
    );
}
