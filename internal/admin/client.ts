// The client of the admin API. Commands and the dashboard ask a running Postern through a `Replica`, whether that is a pod
// behind a port-forward, a process on this machine, or this very process.
import type { Duplex } from "node:stream";
import { getOver } from "../kube/get-over.ts";
import { AdminError, type Endpoints } from "./api-server.ts";

/** The parameters of a request. A list repeats its parameter, and undefined leaves it out. */
export type Query = Readonly<Record<string, string | readonly string[] | undefined>>;

/** A client for one running Postern: a replica of the controller, or a `postern run`. */
export interface Replica {
  /** Its pod's name, or its address. */
  readonly name: string;
  /** Set if its pod does not run, so that it serves no proxy. */
  readonly isStuck?: boolean;
  /** Gets /api/ENDPOINT. Rejects with an `AdminError` if the replica answers with an error. */
  ask<T>(endpoint: string, query?: Query): Promise<T>;
}

/** Returns a replica that is asked over HTTP. `connect` opens a new connection to its admin port. */
export function replicaAt(name: string, connect: () => Promise<Duplex>): Replica {
  return {
    name,
    async ask<T>(endpoint: string, query: Query = {}): Promise<T> {
      const connection = await connect();
      try {
        const { status, body } = await getOver(connection, `/api/${endpoint}?${toSearchParams(query)}`);
        const answer = parseAnswer(body);
        if (status !== 200) throw new AdminError(status, (answer as { error: string }).error);
        return answer as T;
      } catch (cause) {
        if (cause instanceof AdminError) throw cause;
        throw new Error(`cannot ask Postern at ${name}: ${(cause as Error).message}`, { cause });
      }
    },
  };
}

/** Asks the replicas in turn, and returns the first answer. Every replica translates everything, so any will do. */
export async function askAny<T>(replicas: readonly Replica[], endpoint: string, query?: Query): Promise<T> {
  let firstFailure: unknown;
  for (const replica of replicas) {
    try {
      return await replica.ask<T>(endpoint, query);
    } catch (error) {
      // The request itself is wrong, so the other replicas would refuse it too.
      if (error instanceof AdminError && error.status === 400) throw error;
      firstFailure ??= error;
    }
  }
  throw firstFailure;
}

function parseAnswer(body: string): unknown {
  try {
    return JSON.parse(body);
  } catch {
    throw new Error("what answers there is not its admin API");
  }
}

/** Returns a replica that calls the endpoints of this process directly. */
export function localReplica(endpoints: Endpoints): Replica {
  return {
    name: "local",
    ask: async <T>(endpoint: string, query: Query = {}) => (await endpoints[endpoint]?.(toSearchParams(query))) as T,
  };
}

export function toSearchParams(query: Query): URLSearchParams {
  const params = new URLSearchParams();
  for (const [name, values] of Object.entries(query)) {
    for (const value of [values ?? []].flat()) params.append(name, value);
  }
  return params;
}
