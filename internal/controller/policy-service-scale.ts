// Gives the policy service's Deployment pods while some Gateway needs the service, and none otherwise. The chart has that
// Deployment, and only the leader scales it.
import type { Logger } from "pino";
import {
  combineLatest,
  defer,
  distinctUntilChanged,
  EMPTY,
  map,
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
import { type BackoffLimits, backoffMs } from "../kube/backoff.ts";
import type { KubeClient } from "../kube/client.ts";
import type { ApiResource, KubeObject } from "../kube/object.ts";
import { reflect } from "../kube/reflector.ts";

/** The fewest pods while the service is needed. More are left alone, so that an operator can add some. */
const MIN_REPLICAS = 2;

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

/** Scales the Deployment in Postern's `namespace`, until the result is unsubscribed from. */
export function scalePolicyService(
  client: KubeClient,
  backends: Collection<GatewayBackend>,
  namespace: string,
  log: Logger,
  lingerMs = LINGER_MS,
): Subscription {
  const deployment: KubeObject = { apiVersion: "apps/v1", metadata: { namespace, name: POLICY_SERVICE_NAME } };

  function scaleTo(replicas: number): Observable<void> {
    return defer(async () => {
      await client.scale(DEPLOYMENTS, deployment, replicas);
      log.info({ replicas }, "scaled the policy service");
    }).pipe(
      tap({ error: (error: unknown) => log.error({ err: error }, "cannot scale the policy service") }),
      retry({ delay: (error: unknown, failures) => timer(backoffMs(BACKOFF, failures, error)) }),
    );
  }

  return combineLatest([watchNeed(backends, lingerMs), watchReplicas(client, namespace)])
    .pipe(
      switchMap(([isNeeded, replicas]) => {
        if (replicas === undefined) {
          if (isNeeded) log.error(missingDeployment(namespace));
          return EMPTY;
        }
        const wanted = isNeeded ? Math.max(replicas, MIN_REPLICAS) : 0;
        return wanted === replicas ? EMPTY : scaleTo(wanted);
      }),
    )
    .subscribe();
}

function missingDeployment(namespace: string): string {
  return `cannot find or read the Deployment ${namespace}/${POLICY_SERVICE_NAME}, without which bcrypt, MD5 and crypt passwords get 500. Install this version's chart`;
}

/** Emits whether any Gateway has the service among its backends. The end of a need comes `lingerMs` late. */
function watchNeed(backends: Collection<GatewayBackend>, lingerMs: number): Observable<boolean> {
  return backends.watch().pipe(
    scan((count, batch) => {
      const needs = (backend: GatewayBackend | undefined): number => Number(backend?.name === POLICY_SERVICE_BACKEND);
      return batch.reduce((sum, { previous, value }) => sum + needs(value) - needs(previous), count);
    }, 0),
    map((count) => count > 0),
    distinctUntilChanged(),
    switchMap((isNeeded, index) => (isNeeded || index === 0 ? of(isNeeded) : timer(lingerMs).pipe(map(() => false)))),
  );
}

/** Emits the Deployment's `spec.replicas` at each of its changes, or undefined if it is not there or has never been read. */
function watchReplicas(client: KubeClient, namespace: string): Observable<number | undefined> {
  return reflect(client, { ...DEPLOYMENTS, namespace, fieldSelector: `metadata.name=${POLICY_SERVICE_NAME}` }).pipe(
    scan((deployment: KubeObject | undefined, event) => {
      if (event.type !== "changes") return deployment;
      return event.removed.length > 0 ? undefined : (event.changed[0] ?? deployment);
    }, undefined),
    distinctUntilChanged(),
    map((deployment) => (deployment?.spec as { replicas: number } | undefined)?.replicas),
  );
}
