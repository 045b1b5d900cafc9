// What the page asks, answered by asking replicas: those of a cluster, or the one that serves the page.
import type { Explanation } from "../../explain/explain.ts";
import { sectionsOf } from "../../explain/text.ts";
import { objectOf } from "../../ir/http.ts";
import type { Endpoints } from "../api-server.ts";
import { askAny, type Replica } from "../client.ts";
import { fleetOf, type ReplicaView } from "./fleet.ts";
import { type Journey, listenerId, type Status, type Versioned } from "./model.ts";

export function pageEndpoints(list: () => Promise<readonly Replica[]>, isEveryReplica: boolean): Endpoints {
  return {
    status: async (query) => gatherStatus(await list(), isEveryReplica, query.get("since") ?? undefined),
    async journeys(query) {
      const question = Object.fromEntries([...query.keys()].map((name) => [name, query.getAll(name)]));
      return (await askAny<Explanation[]>(await list(), "explain", question)).map(journeyOf);
    },
  };
}

export async function gatherStatus(
  replicas: readonly Replica[],
  isEveryReplica: boolean,
  since?: string,
): Promise<Status> {
  const asked = await Promise.all(
    replicas.map(async (each) => ({
      each,
      replica: each.name,
      view: await each.ask<ReplicaView>("fleet").catch((error: unknown) => error as Error),
    })),
  );
  const answering = asked.filter(({ view }) => !(view instanceof Error)).map(({ each }) => each);
  if (answering.length === 0) throw asked[0]?.view;
  return { ...(await askAny<Versioned>(answering, "overview", { since })), fleet: fleetOf(asked, isEveryReplica) };
}

function journeyOf(explanation: Explanation): Journey {
  const { gateway, listener, rule, checks, outcomes } = explanation;
  const isRefused = checks.some(({ result }) => result === "refuses");
  const path = [
    gateway && `Gateway ${gateway}`,
    listener && listenerId(objectOf(listener), listener.section),
    rule && objectOf(rule),
    ...(isRefused ? [] : outcomes.flatMap(({ backend }) => backend?.name.match(/\w+ [\w-]+\/[\w.-]+/g) ?? [])),
  ];
  return { sections: sectionsOf(explanation), path: path.flatMap((id) => id ?? []) };
}
