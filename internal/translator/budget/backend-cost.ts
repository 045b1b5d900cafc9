// Says what the backends of a route or a listener take from their namespace's budget: their "weight", which is their
// estimated bytes of proxy memory, and their number of endpoints. A TrafficPolicy's access listener, the internal Envoy
// listener that enforces its access rules, counts as a backend here, since routes call it through a cluster. A backend
// that several routes share is charged only once, so each cost carries the backend's name.
import type { Collection } from "../../collection/collection.ts";
import { derive, type Read } from "../../collection/derive.ts";
import type { Backend } from "../../ir/backend.ts";
import type { Table } from "../../table/table.ts";
import type { AccessListenerDefinition } from "../policy/traffic/access-listeners.ts";
import { accessListenerWeight } from "./access-listener-weight.ts";
import { backendWeight } from "./backend-weight.ts";
import { KIB } from "./budget.ts";
import { EndpointCounts } from "./endpoint-counts.ts";

/** What one backend takes from a budget. */
export interface BackendCost {
  readonly name: string;
  /** Whether the backend is the access listener of a policy. */
  readonly isPolicy: boolean;
  /** In bytes, without its endpoints. */
  readonly weight: number;
  readonly endpoints: number;
}

/**
 * A policy's weight is rounded up to a multiple of this, so that a small edit, such as one more password, usually
 * leaves it equal. Its routes then need not be weighed again.
 */
const POLICY_WEIGHT_STEP = 16 * KIB;

/** Weighs backends, for routes and listeners alike. */
export class BackendWeigher {
  /** The rounded weight of each access listener, by its name. Each is recomputed only when its listener changes. */
  readonly #accessListenerWeights: Collection<number>;
  readonly #endpoints: EndpointCounts;

  constructor(table: Table, accessListeners: Collection<AccessListenerDefinition>) {
    this.#accessListenerWeights = derive(
      "accessListenerWeights",
      accessListeners,
      (accessListener) => Math.ceil(accessListenerWeight(accessListener) / POLICY_WEIGHT_STEP) * POLICY_WEIGHT_STEP,
    );
    this.#endpoints = new EndpointCounts(table);
  }

  /** Returns one cost for each distinct name among the backends. */
  weigh(read: Read, backends: readonly Backend[]): BackendCost[] {
    const byName = new Map(backends.map((backend) => [backend.name, backend]));
    return Array.from(byName.values(), (backend) => {
      const { name } = backend;
      const isPolicy = backend.target.type === "accessListener";
      const weight = isPolicy ? (read.get(this.#accessListenerWeights, name) ?? 0) : backendWeight(backend);
      return { name, isPolicy, weight, endpoints: this.#endpoints.countFor(read, backend) };
    });
  }
}
