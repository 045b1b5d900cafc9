// What a route asks of each Gateway's budget, on the hostnames that it names itself.
import type { Collection } from "../../collection/collection.ts";
import { derive, type Read } from "../../collection/derive.ts";
import type { Backend } from "../../ir/backend.ts";
import type { HttpRule } from "../../ir/http.ts";
import type { ObjectMeta } from "../../table/resources.ts";
import { intersect } from "../hostnames.ts";
import type { ParentListener } from "../listeners.ts";
import type { CheckpointDefinition } from "../policy/traffic/checkpoints.ts";
import { backendsUnder } from "../policy/traffic/stack.ts";
import { idOf, type Route, servedOn } from "../routes.ts";
import { backendWeight } from "./backend-weight.ts";
import { type Account, KIB } from "./budget.ts";
import { checkpointWeight } from "./checkpoint-weight.ts";
import { closedRules } from "./refusal.ts";
import { HOST_WEIGHT, weightOfRules } from "./rule-weight.ts";

export interface Claim extends Account {
  readonly route: string;
  readonly metadata: ObjectMeta;
  /** The weight of its hosts and their rules. */
  readonly rules: number;
  /** The same, if it is refused and its matches answer 500. */
  readonly closed: number;
  /** Its backends and the checkpoints of its policies. Other routes may share them. */
  readonly backends: readonly { readonly name: string; readonly weight: number }[];
}

/** A policy's weight is rounded up to this, so that one more password seldom reruns its routes' claims. */
const STEP = 16 * KIB;

/** By the checkpoint's name. */
export function checkpointWeights(checkpoints: Collection<CheckpointDefinition>): Collection<number> {
  return derive("checkpointWeights", checkpoints, (each) => Math.ceil(checkpointWeight(each) / STEP) * STEP);
}

export function claimsOf(route: Route<HttpRule>, weights: Collection<number>, read: Read): Claim[] {
  const { metadata, hostnames } = route;
  return [...new Set(route.listeners.map(({ gateway }) => gateway))].map((gateway) => {
    const listeners = route.listeners.filter((listener) => listener.gateway === gateway);
    const onHosts = (rulesOn: (listener: ParentListener) => readonly HttpRule[]): number =>
      listeners.reduce((sum, listener) => {
        const hosts = new Set(hostnames.flatMap((each) => intersect(each, listener.hostname) ?? []));
        return sum + hosts.size * (HOST_WEIGHT + weightOfRules(rulesOn(listener)));
      }, 0);
    return {
      gateway,
      namespace: metadata.namespace,
      route: idOf(route),
      metadata,
      rules: onHosts((listener) => servedOn(route, listener).rules),
      closed: onHosts((listener) => closedRules(route, listener)),
      backends: ownBackends(route, listeners).map((backend) => ({
        name: backend.name,
        weight: backend.target.type === "checkpoint" ? (read.get(weights, backend.name) ?? 0) : backendWeight(backend),
      })),
    };
  });
}

/** Those of a listener's policies are there for the listener's sake. */
function ownBackends(route: Route<HttpRule>, listeners: readonly ParentListener[]): Backend[] {
  const stacks = new Set(listeners.map(({ policy }) => policy));
  const ofListeners = new Set([...stacks].flatMap(backendsUnder).map(({ name }) => name));
  const all = [...new Set(listeners.map((listener) => servedOn(route, listener)))].flatMap(({ backends }) => backends);
  return [...new Map(all.map((each) => [each.name, each])).values()].filter(({ name }) => !ofListeners.has(name));
}
