import { setTimeout as sleep } from "node:timers/promises";
import { map, tap, timer } from "rxjs";
import { consume } from "../../../internal/collection/consume.ts";
import { Input } from "../../../internal/collection/input.ts";
import { formatMistake } from "../../../internal/provider/files/mistake.ts";
import { type FileReport, watchFiles } from "../../../internal/provider/files/source.ts";
import { type Note, summarize } from "../../../internal/status/summary.ts";
import { renderSummary } from "../../../internal/status/terminal.ts";
import { runControlPlane } from "../control-plane.ts";
import type { ControlPlaneFlags } from "../flags.ts";
import { DetailedError, writeRows } from "../terminal.ts";

/** How long the first summary waits for the proxies, so that a usual start prints only one. */
const START_MS = 3000;

interface Read {
  readonly report: FileReport;
  /** It has at least what was saved before this. */
  readonly upTo: number;
}

const LAST = "last";
const NOTHING_READ: Read = { report: { mistakes: [], hints: [], locate: () => undefined }, upTo: 0 };

export function runFiles(paths: readonly string[], flags: ControlPlaneFlags): Promise<void> {
  return runControlPlane({ ...flags, source: "files" }, (context) => {
    const { graph, provider, ir, statuses, dashboard, onStop, fail } = context;
    const notes = summarize(provider, ir, statuses);
    // A read that still waits on standard input would keep the process alive.
    if (paths.includes("-")) onStop(() => process.stdin.destroy());
    // The report goes through the graph beside the objects, so that it shows only once they are translated.
    const reads = new Input<Read>(graph, "fileReads");
    const translated = (): Read => reads.get(LAST) ?? NOTHING_READ;
    let latest: FileReport | undefined;
    let shown = "";
    let waitsForProxies = true;
    let readUpTo = 0;

    function show(): void {
      const all = Array.from(notes.entries(), ([, note]) => note);
      if (waitsForProxies && !shown && all.some(isStarting)) return;
      const lines = renderSummary(all, translated().report, dashboard());
      const text = lines.join("\n");
      if (text !== shown) writeRows(shown ? ["", ...lines] : lines);
      shown = text;
    }

    const showing = reads.changes.subscribe(show);
    onStop(() => showing.unsubscribe());

    return {
      origin() {
        const { report, upTo } = translated();
        return { type: "files", readUpTo: report === latest ? readUpTo : upTo, report };
      },
      source: watchFiles({ paths, classes: flags.class ?? [], onReadUpTo: (time) => (readUpTo = time) }, provider).pipe(
        tap((report) => {
          if (!latest) requireGuards(report);
          reads.set(LAST, { report, upTo: readUpTo });
          if (!latest) graph.flush();
          latest = report;
        }),
        map(() => ({ unsynced: [], stale: [] })),
      ),
      onSynced() {
        // The proxies' reports change the summary too. The pause lets a run of them show as one.
        const printing = consume(notes.changes, () => sleep(100).then(show)).subscribe({ error: fail });
        printing.add(
          timer(START_MS).subscribe(() => {
            waitsForProxies = false;
            show();
          }),
        );
        onStop(() => printing.unsubscribe());
      },
    };
  });
}

function isStarting(note: Note): boolean {
  return "listeners" in note && note.listeners.some(({ state }) => state === "starting");
}

/** After the start there is no need to stop: what such a mistake concerns stays as it was. */
function requireGuards({ mistakes }: FileReport): void {
  const lines = mistakes.filter(({ leavesOpen }) => leavesOpen).map(formatMistake);
  if (lines.length > 0)
    throw new DetailedError(
      "what may be a policy, or be under one, cannot be read, and what it protects would be open. Correct it:",
      lines.map((line) => `  ${line}`),
    );
}
