// Counts the work that code does, so that a test can bound it without a clock. Import it first: a function that
// has run before then, as some do while their module loads, is not counted in full.
import type { Resources } from "../../internal/xds/resource.ts";
import { restartCounters, session } from "./counters.ts";
import type { Manifest } from "./manifests.ts";
import { admitted, putObject, type TestPipeline } from "./pipeline.ts";

export interface Work {
  /**
   * How many functions were called and blocks entered, such as loop bodies, in Postern and its packages. One call
   * of a built-in, such as `indexOf`, `JSON.stringify` or a RegExp, counts for nothing, however long its input.
   */
  readonly steps: number;
  /** The functions with the most steps, for a failing test to show. */
  readonly busiest: string;
  /** How often the functions of this name were called. It shows work that is slow in a built-in, such as parsing a key. */
  calls(name: string): number;
}

interface Count {
  readonly name: string;
  readonly file: string;
  readonly calls: number;
  readonly steps: number;
}

/** Reading the counters resets them. A session in the same thread answers before `post` returns. */
function takeCounts(): Count[] {
  let counts: Count[] = [];
  session.post("Profiler.takePreciseCoverage", (error, coverage) => {
    if (error) throw error;
    // The engine's table of reads does the job of a built-in `Map`, and like one it counts for nothing.
    const scripts = coverage.result.filter(({ url }) => !url.endsWith("collection/readers.ts"));
    counts = scripts.flatMap(({ url, functions }) =>
      functions.map(({ functionName, ranges }) => ({
        name: functionName || "(anonymous)",
        file: url.split("/").slice(-2).join("/"),
        calls: ranges[0]!.count,
        steps: ranges.reduce((sum, { count }) => sum + count, 0),
      })),
    );
  });
  return counts;
}

/** The work of a synchronous function. Calls do not nest. */
export function countWork(run: () => unknown): Work {
  restartCounters();
  takeCounts();
  run();
  const counts = takeCounts().sort((a, b) => b.steps - a.steps);
  return {
    steps: counts.reduce((sum, { steps }) => sum + steps, 0),
    busiest: counts
      .slice(0, 8)
      .map(({ name, file, steps }) => `${steps} ${name} in ${file}`)
      .join("\n"),
    calls: (name) => counts.reduce((sum, each) => sum + (each.name === name ? each.calls : 0), 0),
  };
}

/** The work of `pipeline.change`, without that of checking the schemas, which in a cluster is the API server's. */
export function workOfChange(pipeline: TestPipeline, put: readonly Manifest[], remove: readonly Manifest[] = []): Work {
  const objects = put.map(admitted);
  return countWork(() => {
    for (const object of objects) putObject(pipeline.provider, object);
    pipeline.change([], remove);
  });
}

/** The size of all that proxies would be sent. */
export function xdsBytes(resources: Resources): number {
  return Object.values(resources)
    .flatMap((collection) => [...collection.entries()])
    .reduce((sum, [, { body }]) => sum + body.length, 0);
}
