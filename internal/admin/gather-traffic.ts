// Asks every replica about live traffic, since each has only the proxies that are connected to it.
import type { PageTraffic, ReplicaTraffic } from "../inspect/traffic/model.ts";
import { trafficOf } from "../inspect/traffic/rates.ts";
import { AdminError } from "./api-server.ts";
import type { Query, Replica } from "./client.ts";

/** The answers of the replicas that gave one, and a sentence for each that did not. */
interface Gathered<T> {
  readonly answers: ReadonlyMap<Replica, T>;
  readonly gaps: readonly string[];
}

/** Rejects if the question is wrong, or if no replica answers. */
export async function askEach<T>(
  replicas: readonly Replica[],
  ask: (replica: Replica) => Promise<T>,
): Promise<Gathered<T>> {
  const running = replicas.every(({ isStuck }) => isStuck) ? replicas : replicas.filter(({ isStuck }) => !isStuck);
  const answers = new Map<Replica, T>();
  const failures = new Map<Replica, Error>();
  await Promise.all(
    running.map((replica) =>
      ask(replica).then(
        (answer) => answers.set(replica, answer),
        (error: Error) => failures.set(replica, error),
      ),
    ),
  );
  const refusal = [...failures.values()].find((error) => error instanceof AdminError && error.status === 400);
  if (refusal || answers.size === 0) throw refusal ?? failures.values().next().value;
  const gaps = Array.from(
    failures,
    ([{ name }, { message }]) => `The proxies of replica ${name} are left out: ${message}`,
  );
  return { answers, gaps };
}

/** Returns the rates over all the replicas, and the last failures of the route in the query's `failuresOf`. */
export async function gatherTraffic(replicas: readonly Replica[], query: Query): Promise<PageTraffic> {
  const gathered = await askEach(replicas, (replica) => replica.ask<ReplicaTraffic>("traffic", query));
  const answers = [...gathered.answers.values()];
  const failures = answers.flatMap((answer) => answer.failures).sort((a, b) => b.time.localeCompare(a.time));
  return { ...trafficOf(answers, gathered.gaps), failures };
}
