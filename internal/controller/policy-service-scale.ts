// Gives each of the policy service's two Deployments pods while some Gateway needs its server, and none otherwise. The chart
// has those Deployments, and only the leader scales them.
import type { Logger } from "pino";
import {
  combineLatest,
  defer,
  distinctUntilChanged,
  EMPTY,
  map,
  merge,
  type Observable,
  of,
  retry,
  scan,
  type Subscription,
  switchMap,
  tap,
  timer,
} from "rxjs";
import type { Collection } from "../collection/collection.ts";
import type { GatewayBackend } from "../ir/backend.ts";
import { POLICY_SERVICE_BACKEND, POLICY_SERVICE_NAME } from "../ir/policy-service.ts";
import { LIMIT_SERVICE_BACKEND, LIMIT_SERVICE_NAME } from "../ir/shared-limits.ts";
import { type BackoffLimits, backoffMs } from "../kube/backoff.ts";
import type { KubeClient } from "../kube/client.ts";
import type { ApiResource, KubeObject } from "../kube/object.ts";
import { reflect } from "../kube/reflector.ts";

/** The fewest pods while the service is needed. More are left alone, so that an operator can add some. */
const MIN_REPLICAS = 2;

/** The chart puts this on a Deployment whose counts are in memory. It gets one pod, since a second would count apart. */
const SINGLE_REPLICA = "postern.dev/single-replica";

/** One of the service's servers: the name of its Deployment, the backend that leads to it, and what fails without it. */
interface ScaledServer {
  readonly name: string;
  readonly backend: string;
  readonly loss: string;
}

const SERVERS: readonly ScaledServer[] = [
  { name: POLICY_SERVICE_NAME, backend: POLICY_SERVICE_BACKEND, loss: "bcrypt, MD5 and crypt passwords get 500" },
  { name: LIMIT_SERVICE_NAME, backend: LIMIT_SERVICE_BACKEND, loss: "each proxy counts shared rate limits by itself" },
];

/** How long the pods outlast the need. Proxies take a moment to follow, and what is deleted is often soon created again. */
const LINGER_MS = 30_000;

const BACKOFF: BackoffLimits = { firstMs: 500, maxMs: 30_000 };

const DEPLOYMENTS: ApiResource = {
  group: "apps",
  versions: ["v1"],
  kind: "Deployment",
  plural: "deployments",
  namespaced: true,
};

/** Scales the Deployments in Postern's `namespace`, until the result is unsubscribed from. */
export function scalePolicyService(
  client: KubeClient,
  backends: Collection<GatewayBackend>,
  namespace: string,
  log: Logger,
  lingerMs = LINGER_MS,
): Subscription {
  function scaleTo(name: string, replicas: number): Observable<void> {
    return defer(async () => {
      await client.scale(DEPLOYMENTS, { apiVersion: "apps/v1", metadata: { namespace, name } }, replicas);
      log.info({ deployment: name, replicas }, "scaled the policy service");
    }).pipe(
      tap({
        error: (error: unknown) => log.error({ deployment: name, err: error }, "cannot scale the policy service"),
      }),
      retry({ delay: (error: unknown, failures) => timer(backoffMs(BACKOFF, failures, error)) }),
    );
  }

  function follow({ name, backend, loss }: ScaledServer): Observable<void> {
    return combineLatest([watchNeed(backends, backend, lingerMs), watchDeployment(client, namespace, name)]).pipe(
      switchMap(([isNeeded, deployment]) => {
        if (!deployment) {
          const problem = `cannot find or read the Deployment ${namespace}/${name}, without which ${loss}`;
          if (isNeeded) log.error(`${problem}. Install this version's chart`);
          return EMPTY;
        }
        const { replicas } = deployment.spec as { replicas: number };
        const isSingle = deployment.metadata.annotations?.[SINGLE_REPLICA] === "true";
        const whileNeeded = isSingle ? 1 : Math.max(replicas, MIN_REPLICAS);
        const wanted = isNeeded ? whileNeeded : 0;
        return wanted === replicas ? EMPTY : scaleTo(name, wanted);
      }),
    );
  }

  return merge(...SERVERS.map(follow)).subscribe();
}

/** Emits whether any Gateway has the backend of this name. The end of a need comes `lingerMs` late. */
function watchNeed(backends: Collection<GatewayBackend>, name: string, lingerMs: number): Observable<boolean> {
  return backends.watch().pipe(
    scan((count, batch) => {
      const needs = (backend: GatewayBackend | undefined): number => Number(backend?.name === name);
      return batch.reduce((sum, { previous, value }) => sum + needs(value) - needs(previous), count);
    }, 0),
    map((count) => count > 0),
    distinctUntilChanged(),
    switchMap((isNeeded, index) => (isNeeded || index === 0 ? of(isNeeded) : timer(lingerMs).pipe(map(() => false)))),
  );
}

/** Emits the Deployment at each of its changes, or undefined if it is not there or has never been read. */
function watchDeployment(client: KubeClient, namespace: string, name: string): Observable<KubeObject | undefined> {
  return reflect(client, { ...DEPLOYMENTS, namespace, fieldSelector: `metadata.name=${name}` }).pipe(
    scan((deployment: KubeObject | undefined, event) => {
      if (event.type !== "changes") return deployment;
      return event.removed.length > 0 ? undefined : (event.changed[0] ?? deployment);
    }, undefined),
    distinctUntilChanged(),
  );
}
