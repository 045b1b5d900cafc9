// Starts and stops a running Postern. `postern run` and `postern serve` both come here, and differ only in their
// `Mode`. The order is: build the pipeline, open the xDS, health and admin ports, read every object, translate them,
// and only then accept xDS streams and start proxies. A signal undoes those steps in reverse. The pipeline
// (pipeline.ts) is the incremental translator: objects go into its `provider`, and its `graph` recomputes the IR, the
// status and the xDS resources that depend on them.
import { setFlagsFromString } from "node:v8";
import type { Logger } from "pino";
import { firstValueFrom, type Observable, of, ReplaySubject } from "rxjs";
import { ADMIN_ADDRESS, createAdminServer } from "../admin/api-server.ts";
import { pageAssets } from "../admin/assets.ts";
import { localReplica } from "../admin/client.ts";
import { adminEndpoints, type EndpointSources } from "../admin/endpoints.ts";
import { createHealthServer } from "../admin/health-server.ts";
import { pageEndpoints } from "../admin/page-endpoints.ts";
import { type Origin, rolloutEndpoint } from "../inspect/rollout/report.ts";
import { Recorder } from "../inspect/traffic/recorder.ts";
import { watchIssuers } from "../provider/issuers.ts";
import type { SourceHealth } from "../provider/source.ts";
import { onlyFamilyOf } from "../proxy/network.ts";
import { requireEnvoy } from "../proxy/process/envoy.ts";
import { ProcessFleet } from "../proxy/process/fleet.ts";
import { saveConfigsInMemory } from "../proxy/saved-configs.ts";
import { KIND_NAMES } from "../table/kinds.ts";
import { startWatchdog } from "../watchdog/watchdog.ts";
import type { LocalXds } from "../xds/encode/xds-cluster.ts";
import { XdsServer } from "../xds/server/server.ts";
import { TIMING } from "../xds/server/timing.ts";
import { expireUnusedClaims } from "./claim-expiry.ts";
import { listenForHttp, listenForLocalXds, suggestFlag } from "./listen.ts";
import { xdsAddressForChildProcesses, xdsAddressForUsersEnvoys } from "./local-xds.ts";
import { startLocalPolicyService } from "./local-policy-service.ts";
import { createLog } from "./log.ts";
import { Metrics } from "./metrics.ts";
import type { ControlPlaneOptions } from "./options.ts";
import { createPipeline, type Pipeline, type PipelineOptions } from "./pipeline.ts";
import { podZoneFinder } from "./zone-finder.ts";

/** What every part of a running Postern needs in order to log, to clean up and to give up. */
interface Lifecycle {
  readonly log: Logger;
  /** Registers something to undo at exit. What was registered last is undone first. */
  readonly onStop: (stop: () => unknown) => void;
  /** Ends Postern with this error, and exit status 2. */
  readonly fail: (error: unknown) => void;
}

/** The pipeline and the servers around it, as a `Mode` is given them. */
export interface ControlPlane extends Pipeline, Lifecycle {
  readonly metrics: Metrics;
  readonly xds: XdsServer;
  /** Gives the kinds that are not synced yet, and those whose watch is broken. */
  readonly health: () => SourceHealth;
  /** Gives the dashboard's URL. It is known by the time that the mode's source is subscribed to. */
  readonly dashboardUrl: () => string;
}

/** What differs between serving files and serving a cluster: where objects come from, and where status goes. */
export interface Mode {
  /** Fills the provider for as long as it is subscribed to, and emits how far it has come. */
  readonly source: Observable<SourceHealth>;
  /** Describes the source for the admin API. */
  readonly origin: () => Origin;
  /** Opens the xDS port and resolves with its number. Set only if the proxies are on other machines. */
  readonly listenForXds?: (xds: XdsServer) => Promise<number>;
  /** Opens the port for tenants, if there is to be one. */
  readonly listenForTenants?: (sources: EndpointSources) => Promise<void>;
  /** Is called once, when every kind has been read and translated. */
  readonly onSynced: () => void;
}

type Options = ControlPlaneOptions & PipelineOptions;

/** Runs Postern until a signal comes, and resolves once everything has stopped. */
export async function runControlPlane(
  options: Options,
  createMode: (controlPlane: ControlPlane) => Mode,
): Promise<void> {
  // By default the heap grows to four times what is live before it is collected.
  setFlagsFromString("--heap-growing-percent=30");
  const stops: (() => unknown)[] = [];
  const ended = new ReplaySubject<void>();
  const lifecycle: Lifecycle = {
    log: createLog(options.logLevel),
    onStop: (stop) => stops.push(stop),
    fail: (error) => ended.error(error),
  };
  for (const signal of ["SIGTERM", "SIGINT", "SIGHUP"]) process.on(signal, () => ended.next());
  try {
    await start(options, lifecycle, createMode);
    await firstValueFrom(ended);
  } finally {
    while (stops.length > 0) await stops.pop()?.();
  }
}

/** Resolves once the ports are open and the source is being read. The rest happens when the source has synced. */
async function start(
  options: Options,
  lifecycle: Lifecycle,
  createMode: (controlPlane: ControlPlane) => Mode,
): Promise<void> {
  const { log, onStop, fail } = lifecycle;
  const runsProcesses = options.proxies === "process";
  if (options.proxies === "kubernetes" && options.limitStore)
    throw new Error("--limit-store does nothing for proxies in pods. Set the chart's sharedLimits.store instead.");

  // `onlyFamily` is set if this machine has only IPv4 or only IPv6 addresses.
  const pipeline = createPipeline({ ...options, settings: { onlyFamily: onlyFamilyOf() } });
  const { graph, provider, ir, unsupportedEnvoys } = pipeline;
  onStop(startWatchdog(graph, Object.values(provider.inputs), log));
  graph.failures.subscribe(({ stage, key, error }) =>
    log.error({ stage, key, err: error }, "translation failed for one object"),
  );

  const expiring = expireUnusedClaims(pipeline);
  onStop(() => expiring.unsubscribe());

  let isTranslated = false;
  let sourceHealth: SourceHealth = { unsynced: KIND_NAMES.map((kind) => ({ kind, reason: "starting" })), stale: [] };
  function health(): SourceHealth {
    // Between the sync and the end of the first translation, Gateway is reported as unsynced, so that /readyz fails.
    if (isTranslated || sourceHealth.unsynced.length > 0) return sourceHealth;
    return { ...sourceHealth, unsynced: [{ kind: "Gateway", reason: "it is being translated" }] };
  }

  const xds = createXdsServer(pipeline, options, log);
  const metrics = new Metrics({ graph, table: pipeline.table, certificates: ir.certificates, xds, health });
  const dashboardUrl = (): string => `http://${ADMIN_ADDRESS}:${adminPort}/`;
  const mode = createMode({ ...pipeline, ...lifecycle, metrics, xds, health, dashboardUrl });
  // Envoy's version is noted from the binary and from each stream, so that status can report an unsupported one.
  if (runsProcesses) unsupportedEnvoys.noteProgram(await requireEnvoy(options.envoy));
  xds.envoys.subscribe(({ stream, envoy, isOpen }) => unsupportedEnvoys.noteStream(stream, envoy, isOpen));

  onStop(() => xds.close());
  const xdsAddress = await openXdsPort(xds, mode, options, onStop);
  if (!pipeline.fleet) await startLocalPolicyService(xdsAddress, pipeline.policyService, options, lifecycle);

  const healthServer = createHealthServer(health, metrics.registry);
  onStop(() => healthServer.close().closeAllConnections());
  const healthPort = await listenForHttp(healthServer, options.healthPort, options.healthAddress, "--health-port");

  let processes: ProcessFleet | undefined;
  const localEnvoys = runsProcesses ? () => processes?.envoys() ?? new Map() : undefined;
  const live = { snapshot: pipeline, health, xds, localEnvoys, origin: mode.origin };
  const sources = { ...live, reportRollout: rolloutEndpoint(live), recorder: new Recorder(xds.traffic) };
  await mode.listenForTenants?.(sources);
  const endpoints = adminEndpoints(sources);
  const thisReplica = localReplica(endpoints);
  const isEveryReplica = false;
  const dashboardEndpoints = pageEndpoints(async () => [thisReplica], isEveryReplica);
  const adminServer = createAdminServer({ ...endpoints, ...dashboardEndpoints }, pageAssets());
  onStop(() => adminServer.close().closeAllConnections());
  const adminPort = await listenForHttp(adminServer, options.adminPort, ADMIN_ADDRESS, "--admin-port");
  log.info({ ...xdsAddress, healthPort, adminPort }, "listening");

  async function translateAndServe(): Promise<void> {
    await graph.start();
    const wasStopped = reading.closed;
    if (wasStopped) return;

    isTranslated = true;
    xds.open();
    // Two outputs are fed back as inputs: the OIDC issuers that policies name are asked for their discovery documents,
    // and each Gateway's valid ProxyConfig settings are saved. With pods (`fleet`), a ConfigMap saves those instead.
    const feedback = watchIssuers(pipeline.wantedIssuers, provider.issuers, log);
    onStop(() => feedback.unsubscribe());
    if (!pipeline.fleet) feedback.add(saveConfigsInMemory(ir.gateways, pipeline.savedConfigs));
    mode.onSynced();
    if (runsProcesses) {
      const { envoy, xdsProtocol: protocol } = options;
      const fleetOptions = { envoy, xds: xdsAddress, protocol, log, onError: fail };
      processes = new ProcessFleet(ir.gateways, pipeline.reports, fleetOptions);
      onStop(() => processes?.stop());
    }
    log.info("ready");
  }

  const reading = mode.source.subscribe({
    error: fail,
    next(newHealth) {
      const hasJustSynced = sourceHealth.unsynced.length > 0 && newHealth.unsynced.length === 0;
      sourceHealth = newHealth;
      if (hasJustSynced) translateAndServe().catch(fail);
    },
  });
  onStop(() => reading.unsubscribe());
}

function createXdsServer(pipeline: Pipeline, options: Options, log: Logger): XdsServer {
  // A delta xDS client lists its resources when it reconnects, so deleted ones need not be remembered for it.
  const timing = options.xdsProtocol === "delta" ? { ...TIMING, rememberMs: 0 } : TIMING;
  const findZone = pipeline.fleet ? podZoneFinder(pipeline) : () => of(options.zone);
  return new XdsServer(pipeline.resources, log, timing, findZone);
}

/** Resolves with the port or the socket on which xDS is now served. */
async function openXdsPort(
  xds: XdsServer,
  mode: Mode,
  options: Options,
  onStop: Lifecycle["onStop"],
): Promise<LocalXds> {
  if (mode.listenForXds) return { xdsPort: await mode.listenForXds(xds).catch(suggestFlag("--xds-port")) };
  const address =
    options.proxies === "process" ? xdsAddressForChildProcesses(options, onStop) : xdsAddressForUsersEnvoys(options);
  return listenForLocalXds(xds, address);
}
