// V8 gives counters only to the functions that it compiles from here on, so this is loaded before the code to measure.
import { Session } from "node:inspector";
import { setFlagsFromString } from "node:v8";

export const session = new Session();
session.connect();
session.post("Profiler.enable");
session.post("Profiler.startPreciseCoverage", { callCount: true, detailed: true });

// Node's own library is compiled already, so its calls are counted only while it is not optimised. This is the part of
// it that every collection runs.
for (const compiler of ["turbo", "maglev"]) setFlagsFromString(`--${compiler}-filter=-innerDeepEqual`);
