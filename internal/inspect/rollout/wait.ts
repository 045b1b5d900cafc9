// The loop of `postern wait`. It asks every replica for its rollout report, again and again, until some objects are
// live on all their proxies, or one of them is refused. A replica is one running controller, and a round is one request
// to each. A `Rollout` judges one object from the reports.
import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { mapValues } from "es-toolkit";
import { titleOf } from "../../object/ref.ts";
import type { Report } from "./report.ts";
import { type ReplicaReport, type Outcome, Rollout, type Version, waiting } from "./rollout.ts";
import type { Target } from "./targets.ts";

/** A running Postern, which is asked through its admin API. */
interface Replica {
  readonly name: string;
  /** Its pod does not run, so it serves no proxy. */
  readonly isStuck?: boolean;
  ask<T>(endpoint: "rollout", query: { objects: string[] }): Promise<T>;
}

export interface WaitOptions {
  /** Lists the replicas. It is called for each round, since they come and go. */
  readonly replicas: () => Promise<readonly Replica[]>;
  /** Asks the API server for an object's current version. Left out if Postern reads files. */
  readonly versionOf?: (target: Target) => Promise<Version | undefined>;
  /** Counts a route as live once the proxies have it, although other rules take its requests. */
  readonly allowShadowed?: boolean;
  /** Is told, after each round, of each object that is still waited for. */
  readonly onProgress: (result: Result) => void;
  /** Ends the wait at once, with what is known by then. */
  readonly signal: AbortSignal;
}

/** The outcome for one object, as `postern wait -o json` prints it. */
export interface Result extends Outcome {
  /** As in "HTTPRoute default/web". */
  readonly object: string;
  readonly generation?: number;
}

/** The outcome before anything is known. */
export const UNANSWERED = waiting(["Postern, or the API server, has not answered."]);

/** The pause between rounds grows from the first to the most. */
const PAUSE_MS = { first: 20, most: 500 };
/** After this long without an answer, a replica is named in the progress output. */
const SLOW_MS = 1000;

/** Resolves once all are live, or one is refused or missing, or the signal comes. */
export async function waitFor(targets: readonly Target[], options: WaitOptions): Promise<Result[]> {
  const { versionOf, signal } = options;
  let results = targets.map((target): Result => ({ object: titleOf(target), ...UNANSWERED }));
  // One for each target, by index. Undefined if the object does not exist.
  const rollouts: (Rollout | undefined)[] = [];

  /** Updates the results, and reports progress. */
  function show(outcomeOf: (rollout: Rollout) => Outcome): void {
    if (signal.aborted) return;
    results = results.map(({ object }, index) => {
      const rollout = rollouts[index];
      if (!rollout) return { object, state: "missing", reasons: ["Check its name and its namespace."], proxies: [] };
      return { object, generation: rollout.wanted?.generation, ...outcomeOf(rollout) };
    });
    for (const result of results)
      if (result.state === "waiting" && result.reasons.length > 0) options.onProgress(result);
  }

  /**
   * Reads the object from the API server, and pins the version to wait for. Only a new UID replaces that. A later
   * generation does not, or an object that is edited all the time would never be live.
   */
  async function read(target: Target, index: number): Promise<void> {
    const version = await versionOf?.(target);
    if (versionOf && !version) rollouts[index] = undefined;
    else if (!rollouts[index] || rollouts[index].wanted?.uid !== version?.uid)
      rollouts[index] = new Rollout(titleOf(target), version);
  }

  async function poll(): Promise<void> {
    await Promise.all(targets.map(read));
    if (targets.some((_, index) => !rollouts[index])) return show(() => waiting([]));

    // Which replica processes answered in the previous round, if that round found everything live.
    let liveOnInstances: string | undefined;
    for (let pauseMs = PAUSE_MS.first; !signal.aborted; pauseMs = Math.min(1.5 * pauseMs, PAUSE_MS.most)) {
      const { reports, failures } = await askAll(targets, options, (slow) => show(() => waiting(slow)));
      const outcomes = new Map(rollouts.map((rollout) => [rollout, rollout?.assess(reports) ?? waiting([])]));
      const isLive = failures.length === 0 && [...outcomes.values()].every(({ state }) => state === "live");
      // The replicas answer at different moments, so a proxy that moved from one to another could be missed. It takes
      // two rounds in a row, with the same replicas, to be sure.
      const instances = reports
        .map(({ instance }) => instance)
        .sort()
        .join();
      if (isLive && instances !== liveOnInstances) {
        liveOnInstances = instances;
        continue;
      }
      liveOnInstances = undefined;
      show((rollout) => withFailures(outcomes.get(rollout) ?? waiting([]), failures, reports));
      if (isLive || results.some(({ state }) => state === "refused" || state === "missing")) return;

      await sleep(pauseMs);
      // Once polling has slowed, check whether the object was deleted or recreated. A failure of the API server is
      // ignored, since the replicas can still answer.
      if (pauseMs === PAUSE_MS.most) await Promise.allSettled(targets.map(read));
    }
  }

  await Promise.race([poll(), once(signal, "abort")]);
  return results;
}

/** Keeps an object waiting while some replica cannot be asked, since that one may be serving anything, to any proxy. */
function withFailures(outcome: Outcome, failures: readonly string[], reports: readonly ReplicaReport[]): Outcome {
  if (failures.length === 0 || outcome.state === "refused" || outcome.state === "missing") return outcome;
  return waiting([...failures, ...(reports.length > 0 ? outcome.reasons : [])]);
}

/** Asks every replica that runs, or all of them if none does. `onSlow` is told of those that have not answered yet. */
async function askAll(
  targets: readonly Target[],
  { replicas, allowShadowed }: WaitOptions,
  onSlow: (reasons: string[]) => void,
): Promise<{ reports: ReplicaReport[]; failures: string[] }> {
  const reports: ReplicaReport[] = [];
  const failures: string[] = [];
  const listed = await replicas().catch((error: Error) => {
    failures.push(error.message);
    return [];
  });
  const asked = listed.every(({ isStuck }) => isStuck) ? listed : listed.filter(({ isStuck }) => !isStuck);
  const silent = new Set(asked);
  const timer = setInterval(() => onSlow([...silent].map(({ name }) => `Replica ${name} has not answered.`)), SLOW_MS);
  await Promise.all(
    asked.map(async (replica) => {
      try {
        const report = await replica.ask<Report>("rollout", { objects: targets.map(titleOf) });
        const objects = mapValues(report.objects, (object) =>
          allowShadowed && object.isOnlyShadowed ? { ...object, faults: [] } : object,
        );
        reports.push({ ...report, objects, replica: replica.name });
      } catch (error) {
        failures.push(`Replica ${replica.name} gives no report: ${(error as Error).message}`);
      }
      silent.delete(replica);
    }),
  );
  clearInterval(timer);
  return { reports, failures };
}
