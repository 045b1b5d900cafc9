// V8 gives counters only to the functions that it compiles from here on, so this is loaded before the code to measure.
import { Session } from "node:inspector";
import { setFlagsFromString } from "node:v8";

export const session = new Session();
session.connect();
session.post("Profiler.enable");
restartCounters();

/** This also discards optimised code. V8 reports no count for a small function that has run only in that form. */
export function restartCounters(): void {
  session.post("Profiler.startPreciseCoverage", { callCount: true, detailed: true });
}

// Node's own library is compiled already, so its calls are counted only while it is not optimised. This is the part of
// it that every collection runs.
for (const compiler of ["turbo", "maglev"]) setFlagsFromString(`--${compiler}-filter=-innerDeepEqual`);
