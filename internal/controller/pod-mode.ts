// The part of `postern serve` that runs proxies as pods (`--proxies kubernetes`). Every replica plans each Gateway's
// Kubernetes objects, and serves xDS over TLS to the pods that present a valid token. Only the leader, which is the
// replica that holds the Lease, writes those objects and status.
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
import type { Collection } from "../collection/collection.ts";
import { POLICY_SERVICE_KEY, POLICY_SERVICE_NAME } from "../ir/policy-service.ts";
import type { KubeClient } from "../kube/client.ts";
import { LeaderElection } from "../kube/lease.ts";
import { confirmView } from "../provider/confirm.ts";
import type { SourceHealth } from "../provider/source.ts";
import { missingVersionRecords, writeVersionRecords } from "../proxy/kubernetes/envoy-versions.ts";
import type { KubernetesFleet } from "../proxy/kubernetes/fleet.ts";
import type { Plan } from "../proxy/kubernetes/plan.ts";
import { Reconciler } from "../proxy/kubernetes/reconciler.ts";
import { maintainAuthority, type Trust } from "../xds/security/authority.ts";
import { tokenAuthenticator } from "../xds/security/token-authenticator.ts";
import { IssuerKeys } from "../xds/security/issuer-keys.ts";
import type { ControlPlane, Mode } from "./control-plane.ts";
import { DEFAULT_XDS_PORT, type ServeOptions } from "./options.ts";
import { maintainPolicyServiceKeys } from "./policy-service-keys.ts";
import { scalePolicyService } from "./policy-service-scale.ts";
import { serveTenants } from "./tenants/serve-tenants.ts";

/** What cluster-mode.ts has already set up. */
interface Cluster {
  readonly client: KubeClient;
  /** Computes the objects that each Gateway's proxies should have (its plan), and observes those that exist. */
  readonly fleet: KubernetesFleet;
  /** The watches that fill the provider. */
  readonly source: Observable<SourceHealth>;
  readonly startStatusWriter: (client: KubeClient) => { stop(): void };
}

/** The name of the Secret that holds the CA of the xDS port. */
const AUTHORITY_SECRET = "postern-xds-ca";
const LEASE_NAME = "postern";

/** How long a new leader waits for its first pass over the proxies' objects before it starts to write status. */
const STATUS_WAIT_MS = 1000;

/** Adds the xDS CA, token authentication and leader election to a control plane that watches a cluster. */
export function podMode(options: ServeOptions, controlPlane: ControlPlane, cluster: Cluster): Omit<Mode, "origin"> {
  const { provider, ir, unsupportedEnvoys, policyService, log, metrics, onStop } = controlPlane;
  const { client, fleet, source } = cluster;
  const { namespace, limitTimeoutMs, xdsPort = DEFAULT_XDS_PORT } = options;
  const xdsHostname = `${options.xdsService}.${namespace}.svc`;
  const { plans, proxies } = fleet.plan(ir.gateways, provider.table.namespaces, {
    defaultImage: options.proxyImage,
    xdsHostname,
    xdsPort,
    protocol: options.xdsProtocol,
  });

  // Any replica, leader or not, records on a Gateway's ServiceAccount that an unsupported Envoy has connected to it.
  const recordingVersions = writeVersionRecords(
    client,
    missingVersionRecords(ir.gateways, fleet.observed, unsupportedEnvoys),
    log,
  );
  onStop(() => recordingVersions.unsubscribe());

  // The public keys of the cluster's ServiceAccount token issuer, for checking the proxies' tokens.
  const issuerKeys = new IssuerKeys();
  const followingKeys = issuerKeys.follow(client, log);
  onStop(() => followingKeys.unsubscribe());
  const authenticator = tokenAuthenticator(client, proxies, issuerKeys);

  // Until the CA is there, its Secret counts as one more kind that is not synced.
  let trust: Trust | undefined;
  const trusts = new ReplaySubject<Trust>(1);
  const certificates = trusts.pipe(map(({ serving }) => serving));
  // Emits a list with one unsynced entry, and then an empty list each time that the CA and serving certificate arrive.
  const unsyncedAuthority = maintainAuthority(client, {
    namespace,
    secretName: AUTHORITY_SECRET,
    serverName: xdsHostname,
    log,
  }).pipe(
    tap((newTrust) => {
      trust = newTrust;
      fleet.setKeys(newTrust);
      trusts.next(newTrust);
    }),
    map(() => []),
    startWith([
      { kind: "Secret", reason: `the xDS CA in ${namespace}/${AUTHORITY_SECRET} has not been read or created yet` },
    ]),
  );

  // The same holds for the policy service's keys. A replica that served without them would close what the service guards.
  const unsyncedPolicyKeys = maintainPolicyServiceKeys(client, namespace, log).pipe(
    tap((address) => policyService.set(POLICY_SERVICE_KEY, address && { ...address, limitTimeoutMs })),
    map(() => []),
    startWith([{ kind: "Secret", reason: `${namespace}/${POLICY_SERVICE_NAME} has not been read or created yet` }]),
  );

  // A restarted container keeps its pod's name. The UUID keeps it from mistaking the previous
  // process's Lease for its own.
  const identity = `${hostname()}_${randomUUID()}`;
  const election = new LeaderElection(client, { namespace, name: LEASE_NAME, identity, log });
  const leaderClient = client.whileLeading(() => election.isLeader());
  const leading = leaderWork(leaderClient, plans, namespace, controlPlane, cluster);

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
    source: combineLatest([source, unsyncedAuthority, unsyncedPolicyKeys]).pipe(
      map(([{ unsynced, stale }, ...secrets]) => ({ unsynced: [...unsynced, ...secrets.flat()], stale })),
    ),
    listenForXds: (xds) => xds.listenSecurely({ port: xdsPort, certificates, authenticator }),
    async listenForTenants(sources) {
      if (options.tenantPort === undefined) return;
      await serveTenants(options.tenantPort, options, controlPlane, sources, {
        client,
        trusts,
        serverName: xdsHostname,
      });
    },
    onSynced() {
      election.leading.pipe(switchMap((isLeader) => (isLeader ? leading : NEVER))).subscribe();
      election.start();
      onStop(() => election.stop());
    },
  };
}

/** Writes the proxies' objects and all status, and scales the policy service, for as long as the result is subscribed to. */
function leaderWork(
  leaderClient: KubeClient,
  plans: Collection<Plan>,
  ownNamespace: string,
  { graph, provider, ir, health, log }: ControlPlane,
  { client, fleet, startStatusWriter }: Cluster,
): Observable<never> {
  return new Observable<never>(() => {
    const reconciler = new Reconciler({
      client: leaderClient,
      plans,
      observed: fleet.observed,
      writeErrors: fleet.writeErrors,
      served: provider.table.gateways,
      allGateways: provider.allGateways,
      // Rejects unless the cached Gateway, class and ProxyConfigs are as the API server has them now.
      confirmView: (gateway) => confirmView(client, provider, health(), gateway, ownNamespace),
      log,
    });
    const scaling = scalePolicyService(leaderClient, ir.backends, ownNamespace, log);
    // Status says which objects the API server refused, and a new leader finds that out only by trying to write them.
    let statusWriter: { stop(): void } | undefined;
    const waiting = race(reconciler.triedAll, timer(STATUS_WAIT_MS))
      .pipe(take(1), delay(0))
      .subscribe(() => {
        // Translate the write errors into status before the writer reads it.
        graph.flush();
        statusWriter = startStatusWriter(leaderClient);
        log.info("writing status");
      });
    return () => {
      waiting.unsubscribe();
      scaling.unsubscribe();
      statusWriter?.stop();
      reconciler.stop();
    };
  });
}
