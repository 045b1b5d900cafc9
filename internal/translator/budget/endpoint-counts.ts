// Says how many endpoints a backend counts as, towards its namespace's `budget.endpoints`. A proxy holds a Service's
// endpoints again for each port and each set of settings, so each such backend counts them all. Pods come and go all
// the time, so the counts are rounded where they can be, and most changes of endpoints then do not make any route's
// cost be recomputed.
//
// `derive` is a cached map over a collection, and `expand` a cached flatMap with new keys (see
// collection/collection.ts). `sum` keeps running totals by key.
import { sumBy } from "es-toolkit";
import type { Collection } from "../../collection/collection.ts";
import { derive, type Read } from "../../collection/derive.ts";
import { expand } from "../../collection/expand.ts";
import { sum } from "../../collection/sum.ts";
import type { Backend, Target } from "../../ir/backend.ts";
import { titleOf } from "../../object/ref.ts";
import type { Table } from "../../table/table.ts";
import { countPodsInBothFamilies } from "../backend/ip-families.ts";

/** A backend with fewer endpoints than this, and no health check, counts as having none. */
const FEW_ENDPOINTS = 16;
/** An endpoint with a health check counts as `perProbe` for each probe in a second, and as no fewer than `least`. */
const HEALTH_CHECKED_ENDPOINT = { perProbe: 10, least: 2 };

/** A part of an object's number of endpoints. The object is given by its title, as in "Service default/web". */
interface PartialCount {
  readonly object: string;
  readonly count: number;
}

/** Keeps the number of endpoints of each Service, and of each XBackend that selects Pods. */
export class EndpointCounts {
  /** By the object's title. */
  readonly #exact: Collection<number>;
  /** The same numbers, rounded down by up to a sixteenth. */
  readonly #rounded: Collection<number>;

  constructor(table: Table) {
    // By EndpointSlice: its share of its Service's count.
    const ofSlices = derive("endpointSliceSizes", table.endpointSlices, ({ service, endpoints }) => ({
      object: `Service ${service}`,
      // An empty slice counts too, since it is still searched for each backend.
      count: Math.max(1, endpoints.length),
      // All addresses in a slice are of one family, so the first tells which.
      serviceWithIPv6: endpoints[0]?.address.includes(":") ? [service] : [],
    }));
    // By XBackend: how many Pods its selector could match.
    const ofXBackends = derive("selectionSizes", table.xBackends, ({ spec }, read, key) => ({
      object: `XBackend ${key}`,
      count: spec.externalHostname ? 0 : table.podsByLabel.countCandidates(read, key),
    }));
    // A pod of a dual-stack Service is in two slices but is one endpoint, so a negative count corrects the sum.
    const withIPv6 = expand("servicesWithIPv6", [ofSlices], ({ serviceWithIPv6 }) => serviceWithIPv6, String);
    const listedTwice = derive("podsListedTwice", withIPv6, (key, read) => {
      // `primaryFamily` is set only on a dual-stack Service.
      if (!read.get(table.services, key)?.primaryFamily) return undefined;
      const listed = read.lookup(table.slicesByService, key).flatMap(({ endpoints }) => endpoints);
      return { object: `Service ${key}`, count: -countPodsInBothFamilies(listed) };
    });
    this.#exact = sum<PartialCount>("endpointCounts", [ofSlices, listedTwice, ofXBackends], ({ object, count }) => [
      [object, count],
    ]);
    this.#rounded = derive("roundedEndpointCounts", this.#exact, (count) => {
      if (count < FEW_ENDPOINTS) return undefined;
      const step = 2 ** Math.floor(Math.log2(count / FEW_ENDPOINTS));
      return Math.floor(count / step) * step;
    });
  }

  /** Returns how many endpoints the backend counts as. */
  countFor(read: Read, { target, tuning }: Pick<Backend, "target" | "tuning">): number {
    const healthCheck = tuning?.healthCheck;
    const counts = healthCheck ? this.#exact : this.#rounded;
    const endpoints = sumBy(objectsWithEndpoints(target), (title) => read.get(counts, title) ?? 0);
    if (!healthCheck) return endpoints;
    const factor = Math.max(
      HEALTH_CHECKED_ENDPOINT.least,
      (HEALTH_CHECKED_ENDPOINT.perProbe * 1000) / healthCheck.intervalMs,
    );
    return Math.ceil(endpoints * factor);
  }
}

/** Returns the titles of the Services and XBackends that a backend takes its endpoints from. */
function objectsWithEndpoints(target: Target | undefined): string[] {
  // A pool is one cluster that merges the endpoints of several backends.
  if (target?.type === "pool") return target.members.flatMap((member) => objectsWithEndpoints(member.target));
  return target?.type === "service" || target?.type === "pods" ? [titleOf(target.ref)] : [];
}
