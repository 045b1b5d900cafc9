// What the admin API answers. A command that reads files calls the same functions.
import { REVISION } from "../check/upgrade/upgrade.ts";
import { runInSlices } from "../collection/slices.ts";
import { explaining } from "../explain/explain.ts";
import { BadQuestion, type Question } from "../explain/request.ts";
import type { World } from "../explain/world.ts";
import type { FileReport } from "../provider/files/inventory.ts";
import type { SourceHealth } from "../provider/source.ts";
import type { XdsServer } from "../xds/server/server.ts";
import { AdminError, type Endpoints } from "./api-server.ts";
import { type Inputs, inputsOf, type Translating, withoutSecrets } from "./inputs.ts";
import { slicedOverviewEndpoint, type Subject } from "./overview/build.ts";
import type { ReplicaView } from "./overview/fleet.ts";
import { type Origin, rolloutEndpoint } from "./rollout/report.ts";
import { type LocalEnvoys, proxyDump } from "./proxy-dump.ts";
import { podsIn, type WithPods } from "./proxy-pods.ts";

export interface Controller {
  readonly world: Translating & Subject & WithPods;
  readonly health: () => SourceHealth;
  readonly xds: XdsServer;
  readonly origin: () => Origin;
  readonly localEnvoys?: LocalEnvoys;
}

export interface ServedInputs extends Inputs {
  /** Tells a newer `postern check` which upgrade steps lie ahead. The first release has none. */
  readonly revision?: number;
}

export function adminEndpoints({ world, health, xds, localEnvoys, origin }: Controller): Endpoints {
  const whenSynced =
    (endpoint: Endpoints[string]): Endpoints[string] =>
    (query) => {
      const [waiting] = health().unsynced;
      if (waiting) throw new AdminError(503, `Postern is not ready: ${waiting.kind} is not synced: ${waiting.reason}`);
      return endpoint(query);
    };

  function files(): FileReport | undefined {
    const from = origin();
    return from.type === "files" ? from.report : undefined;
  }

  return {
    inputs: whenSynced(async (query): Promise<ServedInputs> => {
      const inputs = inputsOf(world);
      const omitted = query.get("endpoints") === "false" && { EndpointSlice: [], Pod: [] };
      const shown = await withoutSecrets({ ...inputs, objects: { ...inputs.objects, ...omitted } });
      return { ...shown, revision: REVISION };
    }),
    origin: () => origin().type,
    rollout: whenSynced(rolloutEndpoint({ world, health, xds, origin })),
    dump: proxyDump(localEnvoys),
    explain: whenSynced(explainEndpoint(world)),
    overview: whenSynced(slicedOverviewEndpoint(world, files)),
    fleet: (): ReplicaView => ({ streams: xds.proxies(), pods: podsIn(world) ?? [], health: health() }),
  };
}

export function explainEndpoint(world: World): Endpoints[string] {
  return async (query) => {
    try {
      return await runInSlices(explaining(world, questionIn(query)));
    } catch (error) {
      throw error instanceof BadQuestion ? new AdminError(400, error.message) : error;
    }
  };
}

function questionIn(query: URLSearchParams): Question {
  const get = (name: string): string | undefined => query.get(name) || undefined;
  return {
    url: get("url") ?? "",
    method: get("method"),
    headers: query.getAll("headers"),
    from: get("from"),
    gateway: get("gateway"),
  };
}
