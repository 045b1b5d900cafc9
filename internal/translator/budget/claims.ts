// What a route asks of each Gateway's budget, on the hostnames that it names itself.
import type { Collection } from "../../collection/collection.ts";
import { derive, type Read } from "../../collection/derive.ts";
import type { Backend } from "../../ir/backend.ts";
import type { HttpRule } from "../../ir/http.ts";
import type { ObjectMeta } from "../../table/resources.ts";
import type { Table } from "../../table/table.ts";
import { intersect } from "../hostnames.ts";
import type { ParentListener } from "../listeners.ts";
import { onceEach } from "../once-each.ts";
import type { CheckpointDefinition } from "../policy/traffic/checkpoints.ts";
import { backendsUnder } from "../policy/traffic/stack.ts";
import { idOf, type Route, type Served, servedOn } from "../routes.ts";
import { backendWeight } from "./backend-weight.ts";
import { type Account, KIB } from "./budget.ts";
import { checkpointWeight } from "./checkpoint-weight.ts";
import { EndpointCounts } from "./endpoint-counts.ts";
import { depthWeight } from "./hostname-depth.ts";
import { closedRules } from "./refusal.ts";
import { HOST_WEIGHT, weightOfRules } from "./rule-weight.ts";
import type { TrustedHeaderLimit } from "./trusted-headers.ts";

export interface Claim extends Account {
  readonly route: string;
  readonly metadata: ObjectMeta;
  /** The weight of its hosts and their rules. */
  readonly rules: number;
  /** The same, if it is refused and its matches answer 500. */
  readonly closed: number;
  /** Its backends and the checkpoints of its policies. Other routes may share them. */
  readonly backends: readonly BackendClaim[];
  /** Why it is refused whatever room there is. */
  readonly refusal?: string;
}

export interface BackendClaim {
  readonly name: string;
  /** It is the checkpoint of a policy. */
  readonly isPolicy: boolean;
  readonly weight: number;
  readonly endpoints: number;
}

/** A policy's weight is rounded up to this, so that one more password seldom reruns its routes' claims. */
const STEP = 16 * KIB;

/** Weighs backends, for routes and listeners alike. */
export class BackendScale {
  /** By the checkpoint's name. */
  readonly #checkpoints: Collection<number>;
  readonly #endpoints: EndpointCounts;

  constructor(table: Table, checkpoints: Collection<CheckpointDefinition>) {
    this.#checkpoints = derive(
      "checkpointWeights",
      checkpoints,
      (each) => Math.ceil(checkpointWeight(each) / STEP) * STEP,
    );
    this.#endpoints = new EndpointCounts(table);
  }

  /** Each name once. */
  weigh(read: Read, backends: readonly Backend[]): BackendClaim[] {
    return [...new Map(backends.map((each) => [each.name, each])).values()].map((backend) => ({
      name: backend.name,
      isPolicy: backend.target.type === "checkpoint",
      weight:
        backend.target.type === "checkpoint"
          ? (read.get(this.#checkpoints, backend.name) ?? 0)
          : backendWeight(backend),
      endpoints: this.#endpoints.of(read, backend),
    }));
  }
}

export function claimsOf(
  route: Route<HttpRule>,
  scale: BackendScale,
  headers: TrustedHeaderLimit,
  read: Read,
): Claim[] {
  const { metadata, hostnames } = route;
  const weightOf = onceEach(
    (served: Served<HttpRule>) => weightOfRules(served.rules) + headers.weightIn(read, metadata.namespace, served),
  );
  return [...new Set(route.listeners.map(({ gateway }) => gateway))].map((gateway) => {
    const listeners = route.listeners.filter((listener) => listener.gateway === gateway);
    const onHosts = (weightOn: (listener: ParentListener) => number): number =>
      listeners.reduce((sum, listener) => {
        const hosts = new Set(hostnames.flatMap((each) => intersect(each, listener.hostname) ?? []));
        return [...hosts].reduce((total, host) => total + HOST_WEIGHT + depthWeight(host) + weightOn(listener), sum);
      }, 0);
    return {
      gateway,
      namespace: metadata.namespace,
      route: idOf(route),
      metadata,
      rules: onHosts((listener) => weightOf(servedOn(route, listener))),
      closed: onHosts((listener) => weightOfRules(closedRules(route, listener))),
      backends: scale.weigh(read, ownBackends(route, listeners)),
      refusal: headers.refusalOf(read, route),
    };
  });
}

/** Those of a listener's policies are there for the listener's sake. */
function ownBackends(route: Route<HttpRule>, listeners: readonly ParentListener[]): Backend[] {
  const stacks = new Set(listeners.map(({ policy }) => policy));
  const ofListeners = new Set([...stacks].flatMap(backendsUnder).map(({ name }) => name));
  const all = [...new Set(listeners.map((listener) => servedOn(route, listener)))].flatMap(({ backends }) => backends);
  return all.filter(({ name }) => !ofListeners.has(name));
}
