// The endpoints that the dashboard's page calls. They answer by asking replicas,
// which are those of a cluster for `postern dashboard`, or else the one that serves the page. `postern status` gets its
// answer in the same way. A replica is one running Postern. The overview lists the Gateways, routes and backends with
// their problems.
import type { Explanation } from "../inspect/explain/explain.ts";
import { fleetOf, type ReplicaView } from "../inspect/overview/fleet.ts";
import { journeyOf } from "../inspect/overview/journey.ts";
import type { Status, Versioned } from "../inspect/overview/model.ts";
import { narrowToOwn } from "../inspect/overview/narrow.ts";
import type { PageTraffic } from "../inspect/traffic/model.ts";
import type { Endpoints } from "./api-server.ts";
import { askAny, type Replica } from "./client.ts";
import { gatherTraffic } from "./gather-traffic.ts";

/**
 * Returns the endpoints. `list` gives the replicas to ask. `isEveryReplica` is false if that list may be
 * incomplete, so that a proxy which none of them knows may be connected to another replica. With `namespace`, the page draws
 * only that one's objects.
 */
export function pageEndpoints(
  list: () => Promise<readonly Replica[]>,
  isEveryReplica: boolean,
  namespace?: string,
): Endpoints {
  return {
    async status(query): Promise<Status> {
      const status = await gatherStatus(await list(), isEveryReplica, query.get("since") ?? undefined);
      return namespace && status.overview ? { ...status, overview: narrowToOwn(status.overview, namespace) } : status;
    },
    // A journey is the `postern explain` of one request, with the ids of the items to highlight on the page.
    async journeys(query) {
      const question = Object.fromEntries([...query.keys()].map((name) => [name, query.getAll(name)]));
      return (await askAny<Explanation[]>(await list(), "explain", question)).map(journeyOf);
    },
    // The ids of the routes that would take a request for any of some URLs.
    async serving(query): Promise<string[]> {
      const replicas = await list();
      const asked = query.getAll("url").map((url) => askAny<Explanation[]>(replicas, "explain", { url }));
      return (await Promise.all(asked)).flat().flatMap(({ rule }) => (rule ? `${rule.kind} ${rule.object}` : []));
    },
    details: async (query) => askAny(await list(), "rules", { route: query.get("route") ?? "" }),
    async rates(query): Promise<PageTraffic> {
      const route = query.get("route") ?? undefined;
      const traffic = await gatherTraffic(await list(), { namespace, failuresOf: route });
      return { ...traffic, rules: traffic.rules.filter((rule) => rule.route === route) };
    },
  };
}

/**
 * Gets the overview from any one replica, and the proxies from all of them, since each knows only those that are
 * connected to it. If the overview's version is still `since`, the overview is left out.
 */
export async function gatherStatus(
  replicas: readonly Replica[],
  isEveryReplica: boolean,
  since?: string,
): Promise<Status> {
  const asked = await Promise.all(
    replicas.map(async (replica) => ({
      client: replica,
      replica: replica.name,
      // The "fleet" endpoint lists the replica's connected proxies. A failure is kept, to be shown as a problem.
      view: await replica.ask<ReplicaView>("fleet").catch((error: unknown) => error as Error),
    })),
  );
  const answering = asked.filter(({ view }) => !(view instanceof Error)).map(({ client }) => client);
  if (answering.length === 0) throw asked[0]?.view;
  const overview = await askAny<Versioned>(answering, "overview", { since });
  return { ...overview, fleet: fleetOf(asked, isEveryReplica) };
}
