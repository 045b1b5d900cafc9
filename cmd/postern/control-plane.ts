// What `run` and `serve` have in common: a pipeline, with the servers and proxies around it.
import { once } from "node:events";
import type { Server } from "node:http";
import type { AddressInfo } from "node:net";
import { setFlagsFromString } from "node:v8";
import type { Logger } from "pino";
import { firstValueFrom, type Observable, of, ReplaySubject } from "rxjs";
import { ADMIN_ADDRESS, createAdminServer } from "../../internal/admin/api-server.ts";
import { pageAssets } from "../../internal/admin/assets.ts";
import { localReplica } from "../../internal/admin/client.ts";
import { adminEndpoints } from "../../internal/admin/endpoints.ts";
import { createHealthServer } from "../../internal/admin/health-server.ts";
import { Metrics } from "../../internal/admin/metrics.ts";
import { pageEndpoints } from "../../internal/admin/overview/gather.ts";
import type { Origin } from "../../internal/admin/rollout/report.ts";
import { watchIssuers } from "../../internal/provider/issuers.ts";
import { KIND_NAMES } from "../../internal/provider/kinds.ts";
import { podZones } from "../../internal/provider/pod-zones.ts";
import type { SourceHealth } from "../../internal/provider/source.ts";
import { requireEnvoy } from "../../internal/proxy/process/envoy.ts";
import { ProcessFleet } from "../../internal/proxy/process/fleet.ts";
import { saveConfigsInMemory } from "../../internal/proxy/saved-configs.ts";
import { startWatchdog } from "../../internal/watchdog/watchdog.ts";
import type { LocalXds } from "../../internal/xds/build/xds-cluster.ts";
import { TIMING, XdsServer } from "../../internal/xds/server/server.ts";
import type { ControlPlaneFlags } from "./flags.ts";
import { agreedXds, ownXds } from "./local-xds.ts";
import { createLog } from "./log.ts";
import { createPipeline, type Pipeline, type PipelineOptions } from "./pipeline.ts";

export interface Context extends Pipeline {
  readonly log: Logger;
  readonly metrics: Metrics;
  readonly xds: XdsServer;
  readonly health: () => SourceHealth;
  /** The page's URL. It is known by the time that the source is subscribed to. */
  readonly dashboard: () => string;
  /** Registers something to undo at exit. The last registered goes first. */
  readonly onStop: (stop: () => unknown) => void;
  /** Ends Postern, with status 2. */
  readonly fail: (error: unknown) => void;
}

export interface Mode {
  /** Fills the provider for as long as it is subscribed to. */
  readonly source: Observable<SourceHealth>;
  readonly origin: () => Origin;
  /** Opens the xDS port, if the proxies are on other machines. */
  readonly listen?: (xds: XdsServer) => Promise<number>;
  /** Called once, when every kind has been read and translated. */
  readonly onSynced: () => void;
}

/** Resolves once a signal has come and everything has stopped. */
export async function runControlPlane(
  flags: ControlPlaneFlags & PipelineOptions,
  createMode: (context: Context) => Mode,
): Promise<void> {
  // By default the heap grows to four times what is live before it is collected.
  setFlagsFromString("--heap-growing-percent=30");
  const log = createLog(flags.logLevel);
  const stops: (() => unknown)[] = [];
  const onStop = (stop: () => unknown): void => void stops.push(stop);
  const ended = new ReplaySubject<void>();
  for (const signal of ["SIGTERM", "SIGINT", "SIGHUP"]) process.on(signal, () => ended.next());
  try {
    await start(flags, { log, onStop, fail: (error) => ended.error(error) }, createMode);
    await firstValueFrom(ended);
  } finally {
    while (stops.length > 0) await stops.pop()?.();
  }
}

async function start(
  flags: ControlPlaneFlags & PipelineOptions,
  { log, onStop, fail }: Pick<Context, "log" | "onStop" | "fail">,
  createMode: (context: Context) => Mode,
): Promise<void> {
  const pipeline = createPipeline(flags);
  const { graph, ir, reports, savedConfigs } = pipeline;
  onStop(startWatchdog(graph, Object.values(pipeline.provider.inputs), log));
  graph.failures.subscribe(({ stage, key, error }) =>
    log.error({ stage, key, err: error }, "translation failed for one object"),
  );

  let isTranslated = false;
  let sourceHealth: SourceHealth = { unsynced: KIND_NAMES.map((kind) => ({ kind, reason: "starting" })), stale: [] };
  const health = (): SourceHealth =>
    isTranslated || sourceHealth.unsynced.length > 0
      ? sourceHealth
      : { ...sourceHealth, unsynced: [{ kind: "Gateway", reason: "it is being translated" }] };
  const xds = new XdsServer(
    pipeline.resources,
    log,
    flags.xdsProtocol === "delta" ? { ...TIMING, rememberMs: 0 } : TIMING,
    pipeline.fleet ? podZones(pipeline.provider.table.endpointSlices) : () => of(flags.zone),
  );
  const metrics = new Metrics({
    graph,
    table: pipeline.provider.table,
    certificates: ir.certificates,
    xds,
    health,
  });
  const dashboard = (): string => `http://${ADMIN_ADDRESS}:${adminPort}/`;
  const mode = createMode({ ...pipeline, log, metrics, xds, health, dashboard, onStop, fail });
  if (flags.proxies === "process") await requireEnvoy(flags.envoy);

  onStop(() => xds.close());
  const xdsAddress = mode.listen
    ? { xdsPort: await mode.listen(xds).catch(blame("--xds-port")) }
    : await listenLocally(xds, flags.proxies === "process" ? ownXds(flags, onStop) : agreedXds(flags));

  async function listen(server: Server, port: number, address: string, flagName: string): Promise<number> {
    onStop(() => server.close().closeAllConnections());
    await once(server.listen(port, address), "listening").catch(blame(flagName));
    return (server.address() as AddressInfo).port;
  }
  const healthPort = await listen(
    createHealthServer(health, metrics.registry),
    flags.healthPort,
    flags.healthAddress,
    "--health-port",
  );
  let fleet: ProcessFleet | undefined;
  const localEnvoys = flags.proxies === "process" ? () => fleet?.envoys() ?? new Map() : undefined;
  const endpoints = adminEndpoints({ world: pipeline, health, xds, localEnvoys, origin: mode.origin });
  const itself = localReplica(endpoints);
  const adminServer = createAdminServer({ ...endpoints, ...pageEndpoints(async () => [itself], false) }, pageAssets());
  const adminPort = await listen(adminServer, flags.adminPort, ADMIN_ADDRESS, "--admin-port");
  log.info({ ...xdsAddress, healthPort, adminPort }, "listening");

  function begin(): void {
    isTranslated = true;
    xds.open();
    const following = watchIssuers(pipeline.wantedIssuers, pipeline.provider.issuers, log);
    onStop(() => following.unsubscribe());
    if (!pipeline.fleet) following.add(saveConfigsInMemory(ir.gateways, savedConfigs));
    mode.onSynced();
    if (flags.proxies === "process") {
      const options = { envoy: flags.envoy, xds: xdsAddress, protocol: flags.xdsProtocol, log, onError: fail };
      fleet = new ProcessFleet(ir.gateways, reports, options);
      onStop(() => fleet?.stop());
    }
    log.info("ready");
  }

  const subscription = mode.source.subscribe({
    error: fail,
    next(next) {
      const justSynced = sourceHealth.unsynced.length > 0 && next.unsynced.length === 0;
      sourceHealth = next;
      if (justSynced)
        graph
          .start()
          .then(() => subscription.closed || begin())
          .catch(fail);
    },
  });
  onStop(() => subscription.unsubscribe());
}

/** Resolves with the address, in which a port of 0 has become the real one. */
async function listenLocally(xds: XdsServer, address: LocalXds): Promise<LocalXds> {
  if ("xdsPort" in address) return { xdsPort: await xds.listen(address.xdsPort).catch(blame("--xds-port")) };
  await xds.listenOnSocket(address.xdsSocket).catch(blame("--xds-socket", "path"));
  return address;
}

function blame(flagName: string, what = "port"): (cause: Error) => never {
  return (cause) => {
    throw new Error(`${cause.message}. Choose another ${what} with ${flagName}.`, { cause });
  };
}
