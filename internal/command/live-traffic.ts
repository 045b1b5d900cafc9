// `postern top` and `postern logs`: ask every replica about its proxies' requests, again and again. Asking is what keeps the
// proxies reporting, so they stop by themselves when the command ends.
import { setTimeout as sleep } from "node:timers/promises";
import { sumBy, uniq } from "es-toolkit";
import type { Query } from "../admin/client.ts";
import { askEach, gatherTraffic } from "../admin/gather-traffic.ts";
import type { Coverage, ReplicaRequests, RequestEntry, Traffic } from "../inspect/traffic/model.ts";
import { findReplicas, type Replicas } from "./cluster/replicas.ts";
import type { ReplicaOptions } from "./options.ts";

/** Which requests to show. The values of one list are alternatives. */
export interface TrafficOptions extends ReplicaOptions {
  readonly route?: readonly string[];
  readonly host?: readonly string[];
  readonly status?: readonly string[];
  readonly client?: readonly string[];
}

/** What one round of questions gave, and the namespace to which a tenant's rights narrow it. */
export type Round<T> = T & { readonly onlyNamespace?: string };

/** The pause between two rounds of `postern logs`, and a shorter one while a proxy has yet to begin. */
const LOGS_PAUSE_MS = { usual: 500, starting: 50 };

/** Yields the rates every `intervalMs`. An Error stands for a round in which no replica answered. */
export async function* followRates(
  gateway: string | undefined,
  options: TrafficOptions,
  intervalMs: number,
): AsyncIterable<Round<Traffic> | Error> {
  const rounds = everyRound(gateway, options, async (replicas, query) => {
    const { failures: _, ...traffic } = await gatherTraffic(await replicas.list(), query);
    return traffic;
  });
  // The first question only starts the reports.
  await rounds.next();
  await sleep(intervalMs);
  for await (const round of rounds) {
    yield round;
    await sleep(intervalMs);
  }
}

interface Requests extends Coverage {
  readonly requests: readonly RequestEntry[];
}

/** Yields the requests that have ended since the last round. */
export async function* followRequests(
  gateway: string | undefined,
  options: TrafficOptions,
): AsyncIterable<Round<Requests> | Error> {
  const cursors = new Map<string, string>();
  const rounds = everyRound(gateway, options, async (replicas, query): Promise<Requests> => {
    const { answers, gaps } = await askEach(await replicas.list(), (replica) =>
      replica.ask<ReplicaRequests>("requests", { ...query, after: cursors.get(replica.name) }),
    );
    for (const [{ name }, { cursor }] of answers) cursors.set(name, String(cursor));
    const all = [...answers.values()];
    return {
      proxies: sumBy(all, ({ proxies }) => proxies),
      isStarting: all.some(({ isStarting }) => isStarting),
      gaps: uniq([...gaps, ...all.flatMap((answer) => answer.gaps)]),
      requests: all.flatMap(({ requests }) => requests).sort((a, b) => a.time.localeCompare(b.time)),
    };
  });
  for await (const round of rounds) {
    yield round;
    await sleep(!(round instanceof Error) && round.isStarting ? LOGS_PAUSE_MS.starting : LOGS_PAUSE_MS.usual);
  }
}

/** Asks for as long as it is read. Only the first round throws, so that a restart of Postern does not end the command. */
async function* everyRound<T>(
  gateway: string | undefined,
  options: TrafficOptions,
  ask: (replicas: Replicas, query: Query) => Promise<T>,
): AsyncGenerator<Round<T> | Error> {
  const { namespace, route, host, status, client } = options;
  const query = { gateway, namespace, route, host, status, client };
  const replicas = findReplicas(options);
  try {
    const onlyNamespace = (await replicas.tenant?.())?.namespace;
    yield { ...(await ask(replicas, { ...query, isFirst: "true" })), onlyNamespace };
    for (;;) {
      yield await ask(replicas, query).then(
        (answer) => ({ ...answer, onlyNamespace }),
        (error: Error) => error,
      );
    }
  } finally {
    replicas.close();
  }
}
