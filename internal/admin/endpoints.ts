// The routes of a running Postern's admin API. Each endpoint reads its query, and calls the function in internal/inspect
// that a command would call if it read files itself, so both ways give the same answer.
import { runInSlices } from "../collection/slices.ts";
import { REVISION } from "../inspect/check/upgrade/upgrade.ts";
import { explaining } from "../inspect/explain/explain.ts";
import { BadQuestion, type Question } from "../inspect/explain/request.ts";
import { type Inputs, inputsOf, type Translating } from "../inspect/inputs.ts";
import { buildInSteps, type Subject } from "../inspect/overview/build.ts";
import { slicedOverviewEndpoint } from "../inspect/overview/endpoint.ts";
import type { ReplicaView } from "../inspect/overview/fleet.ts";
import { describingRules } from "../inspect/overview/rule-details.ts";
import { podsIn, type WithPods } from "../inspect/proxy-pods.ts";
import type { Origin, RolloutEndpoint } from "../inspect/rollout/report.ts";
import type { Snapshot } from "../inspect/snapshot.ts";
import { answerRequests, answerTraffic } from "../inspect/traffic/endpoints.ts";
import type { Recorder } from "../inspect/traffic/recorder.ts";
import { withoutSecrets } from "../inspect/without-secrets.ts";
import type { FileReport } from "../provider/files/inventory.ts";
import type { SourceHealth } from "../provider/source.ts";
import type { XdsServer } from "../xds/server/server.ts";
import { AdminError, type Endpoints } from "./api-server.ts";
import { dumpEndpoint, type LocalEnvoys } from "./dump-endpoint.ts";

/** The parts of a running Postern that the endpoints read. */
export interface EndpointSources {
  /** A live view of the watched objects, of what they are translated to, and of the proxies' pods. */
  readonly snapshot: Translating & Subject & WithPods;
  /** Says which kinds have not been listed yet (unsynced), and which have a broken watch (stale). */
  readonly health: () => SourceHealth;
  readonly xds: XdsServer;
  /** Says whether the objects come from files or from a cluster. */
  readonly origin: () => Origin;
  readonly reportRollout: RolloutEndpoint;
  /** Has the requests that the proxies report. */
  readonly recorder: Recorder;
  /** Set if Postern runs its Envoys as child processes. */
  readonly localEnvoys?: LocalEnvoys;
}

/** The answer of /api/inputs: the objects that this Postern translates, without secret data. */
export interface ServedInputs extends Inputs {
  /**
   * The number of releases with upgrade steps that this Postern includes, from which a newer `postern check` knows
   * which steps still lie ahead. The first release does not send it.
   */
  readonly revision?: number;
}

/** Returns the endpoints by name. Those that describe the translation answer 503 until every kind has synced. */
export function adminEndpoints(sources: EndpointSources): Endpoints {
  const { snapshot, health, localEnvoys, origin, reportRollout, recorder } = sources;
  const live = { subject: snapshot, recorder };
  const whenSynced =
    (endpoint: Endpoints[string]): Endpoints[string] =>
    (query) => {
      requireSynced(health());
      return endpoint(query);
    };

  function fileReport(): FileReport | undefined {
    const source = origin();
    return source.type === "files" ? source.report : undefined;
  }

  return {
    // For commands with `--cluster`. With `endpoints=false`, the Kubernetes endpoints and Pods are left out.
    inputs: whenSynced((query) => servedInputs(snapshot, query.get("endpoints") !== "false")),
    origin: () => origin().type,
    // For `postern wait`: whether some objects are accepted, and what each connected proxy has acknowledged.
    rollout: whenSynced((query) => asBadRequest(() => reportRollout(query.getAll("objects")))),
    dump: dumpEndpoint(localEnvoys),
    explain: whenSynced(explainEndpoint(snapshot)),
    // For `postern status` and the dashboard. It is built in time slices, so that it holds up no xDS update.
    overview: whenSynced(slicedOverviewEndpoint(snapshot.graph, () => buildInSteps(snapshot, fileReport()))),
    fleet: () => fleetIn(sources),
    // For the dashboard: what applies to each rule of one route.
    rules: whenSynced((query) => runInSlices(describingRules(snapshot, query.get("route") ?? ""))),
    // For `postern top` and the dashboard, and for `postern logs`.
    traffic: whenSynced((query) => asBadRequest(() => runInSlices(answerTraffic(live, query)))),
    requests: whenSynced((query) => asBadRequest(() => runInSlices(answerRequests(live, query)))),
  };
}

export async function servedInputs(snapshot: Translating, withEndpoints: boolean): Promise<ServedInputs> {
  const inputs = inputsOf(snapshot);
  const emptiedKinds = withEndpoints ? {} : { EndpointSlice: [], Pod: [] };
  const shown = await withoutSecrets({ ...inputs, objects: { ...inputs.objects, ...emptiedKinds } });
  return { ...shown, revision: REVISION };
}

/** Returns this replica's xDS streams, all proxy pods, and the health of its watches. */
export function fleetIn({ snapshot, health, xds }: EndpointSources): ReplicaView {
  return { streams: xds.proxies(), pods: podsIn(snapshot) ?? [], health: health() };
}

export function requireSynced({ unsynced: [waiting] }: SourceHealth): void {
  if (waiting) throw new AdminError(503, `Postern is not ready: ${waiting.kind} is not synced: ${waiting.reason}`);
}

/** Returns the endpoint that says what would become of a request. */
export function explainEndpoint(snapshot: Snapshot): Endpoints[string] {
  return (query) => asBadRequest(() => runInSlices(explaining(snapshot, parseQuestion(query))));
}

/** Calls `answer`, and turns a `BadQuestion` (invalid input from the user) into status 400. */
export async function asBadRequest<T>(answer: () => T | Promise<T>): Promise<T> {
  try {
    return await answer();
  } catch (error) {
    throw error instanceof BadQuestion ? new AdminError(400, error.message) : error;
  }
}

export function parseQuestion(query: URLSearchParams): Question {
  const get = (name: string): string | undefined => query.get(name) || undefined;
  return {
    url: get("url") ?? "",
    method: get("method"),
    headers: query.getAll("headers"),
    from: get("from"),
    gateway: get("gateway"),
  };
}
