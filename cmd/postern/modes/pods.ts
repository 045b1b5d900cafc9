// `--proxies kubernetes`: every replica serves xDS over TLS, and the one that holds the Lease writes.
import { randomUUID } from "node:crypto";
import { hostname } from "node:os";
import {
  combineLatest,
  delay,
  map,
  NEVER,
  Observable,
  race,
  ReplaySubject,
  startWith,
  switchMap,
  take,
  tap,
  timer,
} from "rxjs";
import type { KubeClient } from "../../../internal/kube/client.ts";
import { LeaderElection } from "../../../internal/kube/lease.ts";
import { confirmView } from "../../../internal/provider/confirm.ts";
import type { SourceHealth } from "../../../internal/provider/source.ts";
import type { KubernetesFleet } from "../../../internal/proxy/kubernetes/fleet.ts";
import { Reconciler } from "../../../internal/proxy/kubernetes/reconciler.ts";
import { maintainAuthority, type Trust } from "../../../internal/xds/security/authority.ts";
import { tokenGatekeeper } from "../../../internal/xds/security/gatekeeper.ts";
import { IssuerKeys } from "../../../internal/xds/security/issuer-keys.ts";
import type { Context, Mode } from "../control-plane.ts";
import { DEFAULT_XDS_PORT } from "../flags.ts";
import type { ServeFlags } from "./cluster.ts";

export interface Cluster {
  readonly client: KubeClient;
  readonly fleet: KubernetesFleet;
  readonly source: Observable<SourceHealth>;
  readonly writeStatus: (through: KubeClient) => { stop(): void };
}

const AUTHORITY_SECRET = "postern-xds-ca";
const LEASE = "postern";

export function podMode(
  flags: ServeFlags,
  context: Context,
  { client, fleet, source, writeStatus }: Cluster,
): Omit<Mode, "origin"> {
  const { graph, provider, ir, log, metrics, health, onStop } = context;
  const { namespace, xdsPort = DEFAULT_XDS_PORT } = flags;
  const xdsHostname = `${flags.xdsService}.${namespace}.svc`;
  const { plans, proxies } = fleet.plan(ir.gateways, {
    defaultImage: flags.proxyImage,
    xdsHostname,
    xdsPort,
    protocol: flags.xdsProtocol,
  });

  const issuerKeys = new IssuerKeys();
  const followingKeys = issuerKeys.follow(client, log);
  onStop(() => followingKeys.unsubscribe());
  const gatekeeper = tokenGatekeeper(client, proxies, issuerKeys);

  let trust: Trust | undefined;
  const certificates = new ReplaySubject<Trust["serving"]>(1);
  const authority = maintainAuthority(client, {
    namespace,
    secretName: AUTHORITY_SECRET,
    serverName: xdsHostname,
    log,
  }).pipe(
    tap((next) => {
      trust = next;
      fleet.setKeys(next);
      certificates.next(next.serving);
    }),
    map(() => []),
    startWith([
      { kind: "Secret", reason: `the xDS CA in ${namespace}/${AUTHORITY_SECRET} has not been read or created yet` },
    ]),
  );

  // A restarted container keeps its pod's name, but must not take the Lease for its own.
  const election = new LeaderElection(client, {
    namespace,
    name: LEASE,
    identity: `${hostname()}_${randomUUID()}`,
    log,
  });
  const leader = client.whileLeading(() => election.isLeader());
  const writing = new Observable<never>(() => {
    const reconciler = new Reconciler({
      client: leader,
      plans,
      observed: fleet.observed,
      faults: fleet.faults,
      served: provider.table.gateways,
      allGateways: provider.allGateways,
      confirmView: (gateway) => confirmView(client, provider, health(), gateway, namespace),
      log,
    });
    // Status says which objects were refused, which a new leader finds out only by trying. It gives that a moment.
    let writer: { stop(): void } | undefined;
    const waiting = race(reconciler.triedAll, timer(1000))
      .pipe(take(1), delay(0))
      .subscribe(() => {
        graph.flush();
        writer = writeStatus(leader);
        log.info("writing status");
      });
    return () => {
      waiting.unsubscribe();
      writer?.stop();
      reconciler.stop();
    };
  });

  metrics.gauge("postern_leader", "1 on the replica that holds the Lease.", () => Number(election.isLeader()));
  metrics.gauge(
    "postern_xds_ca_expiry_timestamp_seconds",
    "When the xDS CA expires.",
    () => (trust?.authorityExpiresAt ?? NaN) / 1000,
  );
  metrics.gauge(
    "postern_xds_certificate_expiry_timestamp_seconds",
    "When this replica's xDS certificate expires.",
    () => (trust?.servingExpiresAt ?? NaN) / 1000,
  );

  return {
    source: combineLatest([source, authority]).pipe(
      map(([{ unsynced, stale }, awaited]) => ({ unsynced: [...unsynced, ...awaited], stale })),
    ),
    listen: (xds) => xds.listenSecurely({ port: xdsPort, certificates, gatekeeper }),
    onSynced() {
      election.leading.pipe(switchMap((leading) => (leading ? writing : NEVER))).subscribe();
      election.start();
      onStop(() => election.stop());
    },
  };
}
