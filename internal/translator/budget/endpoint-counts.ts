// How many endpoints a backend counts as. A proxy holds a Service's endpoints again for each port and each set of settings.
import type { Collection } from "../../collection/collection.ts";
import { derive, type Read } from "../../collection/derive.ts";
import { sum } from "../../collection/sum.ts";
import type { Backend, Target } from "../../ir/backend.ts";
import type { Table } from "../../table/table.ts";

/** A backend with fewer endpoints than this, and no health check, counts as having none. */
const FEW = 16;
/** An endpoint that is probed counts as this many for each probe in a second, and as two at least. */
const PER_PROBE = 10;

export class EndpointCounts {
  /** By title, as in "Service default/web". */
  readonly #exact: Collection<number>;
  /** Rounded down, so that pods that come and go seldom have any route weighed again. */
  readonly #rounded: Collection<number>;

  constructor(table: Table) {
    const ofServices = derive("endpointSliceSizes", table.endpointSlices, ({ service, endpoints }) => ({
      object: `Service ${service}`,
      // An empty slice is still searched for each backend.
      count: Math.max(1, endpoints.length),
    }));
    const ofXBackends = derive("selectionSizes", table.xBackends, ({ spec }, read, key) => ({
      object: `XBackend ${key}`,
      count: spec.externalHostname ? 0 : table.podsByLabel.countCandidates(read, key),
    }));
    this.#exact = sum("endpointCounts", [ofServices, ofXBackends], ({ object, count }) => [[object, count]]);
    this.#rounded = derive("roundedEndpointCounts", this.#exact, (count) => {
      const step = 2 ** Math.floor(Math.log2(count / FEW));
      return count < FEW ? undefined : Math.floor(count / step) * step;
    });
  }

  of(read: Read, { target, tuning }: Pick<Backend, "target" | "tuning">): number {
    const probe = tuning?.healthCheck;
    const counts = probe ? this.#exact : this.#rounded;
    const endpoints = objectsWithEndpoints(target).reduce((total, each) => total + (read.get(counts, each) ?? 0), 0);
    return probe ? Math.ceil(endpoints * Math.max(2, (PER_PROBE * 1000) / probe.intervalMs)) : endpoints;
  }
}

function objectsWithEndpoints(target: Target | undefined): string[] {
  if (target?.type === "pool") return target.members.flatMap((member) => objectsWithEndpoints(member.target));
  return target?.type === "service" || target?.type === "pods" ? [target.object] : [];
}
