// Encodes a policy's *limiter*: the internal listener that counts for those of its rate limits that no filter chain can
// (chain-limits.ts). Envoy loses a count whenever it rebuilds the filter that holds it. So each limit is an ECDS resource
// by itself, in a listener that outlasts any edit of the policy's other access rules.
//
// If those other rules are all inline, routes ask the limiter directly. Otherwise the policy's access listener asks it
// (rate-limits.ts): for the limits by address before it checks credentials, and for the limits by header afterwards.
//
// An *access listener* is the internal listener for a TrafficPolicy's rules that are not inline.
// Routes call it by ext_authz.
import { ClusterSchema } from "../../../../api/envoy/envoy/config/cluster/v3/cluster_pb.ts";
import type { RouteSchema } from "../../../../api/envoy/envoy/config/route/v3/route_components_pb.ts";
import { HTTPFaultSchema } from "../../../../api/envoy/envoy/extensions/filters/http/fault/v3/fault_pb.ts";
import { type AccessListener, isOnlyLimiter } from "../../../ir/access.ts";
import { keyOfLimit, type RateLimit } from "../../../ir/access-rules.ts";
import { LIMIT_SERVICE_BACKEND } from "../../../ir/shared-limits.ts";
import { type Resource, versioned } from "../../resource.ts";
import { internalCluster, NO_CIRCUIT_BREAKER } from "../cluster-parts.ts";
import { encode, type Extension, extension, type Init } from "../common.ts";
import { DISABLED } from "../http/filter-group.ts";
import { headerMatcher } from "../http/matches.ts";
import { entryFilter, refusalFilter } from "./entry-and-exit.ts";
import { encodeFilters, encodeInternalListener } from "./internal-listener.ts";
import { localRateLimit, PERIODS, preparingFilters } from "./rate-limit-filter.ts";
import { sharedLimitFilters, type Sharing, sharingOf } from "./shared-limit.ts";

const STAGES = ["address", "header"] as const;

/** Limits run in two stages: first those that count per client address, and then those that count by a header, the user or a claim. */
export type LimitStage = (typeof STAGES)[number];

export function stageOfLimit(limit: RateLimit): LimitStage {
  return keyOfLimit(limit) ? "header" : "address";
}

/** In an access listener's request, names the stage whose limits are to run. No client can send it. */
export const STAGE_HEADER = "x-postern-stage";

/** A policy's limiter on one Gateway. */
export interface Limiter extends Pick<AccessListener, "gateway" | "name" | "owner" | "exemptPaths"> {
  readonly slots: readonly Slot[];
}

/** A place in the limiter's filter chain, which the ECDS resource of this name fills with one limit or with nothing. */
interface Slot {
  readonly name: string;
  readonly stage: LimitStage;
  readonly limit: RateLimit | undefined;
  readonly sharing: Sharing | undefined;
}

/**
 * Returns the access listener's limiter, or nothing if it has no rate limits. With delta xDS the limiter has empty
 * slots too, so that a limit can be added without a change to the listener. With state-of-the-world xDS it has none,
 * because Envoy then lists all its ECDS resources anew for each one that it asks for,
 * which takes gigabytes for 1,000 limiters.
 */
export function limiterOf(accessListener: AccessListener, isDelta: boolean): Limiter[] {
  const { gateway, owner, rateLimits, exemptPaths, limiter: name } = accessListener;
  if (!rateLimits || !name) return [];
  const allSlots = STAGES.flatMap((stage) => {
    const limits = assignToSlots(rateLimits, stage);
    return slotNames(name, stage).map((slot, index) => {
      const limit = limits[index];
      return { name: slot, stage, limit, sharing: limit && sharingOf(accessListener, limit) };
    });
  });
  const slots = isDelta ? allSlots : allSlots.filter(({ limit }) => limit);
  return [{ gateway, name, owner, exemptPaths, slots }];
}

/**
 * The limit in each slot of a stage. A limit by address takes the slot of its period, so it stays there, and keeps its
 * counts, when others come and go. Limits by header stay in the order in which they are written, since that decides
 * whether a request that one limit refuses, say per user, still counts against another, say per organization.
 */
function assignToSlots(allLimits: readonly RateLimit[], stage: LimitStage): (RateLimit | undefined)[] {
  const limits = allLimits.filter((limit) => stageOfLimit(limit) === stage);
  if (stage === "header") return limits;
  const slots = PERIODS.map((period) => limits.find((limit) => limit.seconds === period));
  // A second limit of the same period takes the last free slot.
  for (const limit of limits) if (!slots.includes(limit)) slots[slots.lastIndexOf(undefined)] = limit;
  return slots;
}

/** Each stage has as many slots as there are periods, which is also how many limits a policy may have. */
function slotNames(limiter: string, stage: LimitStage): string[] {
  return PERIODS.map((_, index) => `${limiter}/${stage}-${index}`);
}

/**
 * One of a limiter's ECDS resources. If it has `exemptPaths`, it is the entry filter, which admits those paths at once.
 * Otherwise it is a slot. `closed` is set after a proxy has rejected the resource, and makes it answer 500.
 */
export interface LimiterFilter extends Pick<AccessListener, "gateway" | "name" | "owner" | "closed"> {
  readonly exemptPaths?: readonly string[];
  readonly limit?: RateLimit;
  readonly sharing?: Sharing;
}

/** All the ECDS resources of a limiter. The first, its entry filter, has the limiter's own name. */
export function limiterFiltersOf({ slots, ...limiter }: Limiter): LimiterFilter[] {
  const { gateway, owner } = limiter;
  return [limiter, ...slots.map(({ name, limit, sharing }) => ({ gateway, name, owner, limit, sharing }))];
}

/**
 * Encodes one of those ECDS resources. `attempt` counts the retries after a NACK. It changes only the bytes, so that
 * Envoy builds the filters again.
 */
export function encodeLimiterFilter(
  { name, closed, exemptPaths, limit, sharing }: LimiterFilter,
  attempt?: number,
): Uint8Array {
  const filters: Extension[] = [];
  if (exemptPaths) filters.push(entryFilter({ exemptPaths, identityHeaders: [] }));
  if (closed) filters.push(refusalFilter());
  else if (limit)
    filters.push(
      ...preparingFilters(limit),
      ...(sharing ? sharedLimitFilters(limit, sharing) : [localRateLimit(limit)]),
    );
  return encodeFilters(name, filters, attempt);
}

/**
 * The action of every route. No request gets as far, since `ADMIT` answers first. But Envoy's ratelimit filter does nothing
 * unless the route leads to a cluster, and it keeps its counters there. The cluster need not exist.
 */
const TO_LIMIT_SERVICE: Init<typeof RouteSchema>["action"] = {
  case: "route",
  value: { clusterSpecifier: { case: "cluster", value: LIMIT_SERVICE_BACKEND } },
};

/** The last filter, which answers 200. The fault filter is the cheapest that can. */
const ADMIT = extension("postern.admit", HTTPFaultSchema, {
  abort: { errorType: { case: "httpStatus", value: 200 }, percentage: { numerator: 100 } },
});

/**
 * Encodes the LDS resource. A request from an access listener names a stage, and passes only that stage's slots. A
 * request straight from a route names none, and passes every filter.
 */
export function encodeLimiterListener({ gateway, name, slots }: Limiter): Resource {
  const stageRoutes = STAGES.map((stage): Init<typeof RouteSchema> => {
    const skipped = [name, ...slots.filter((slot) => slot.stage !== stage).map((slot) => slot.name)];
    return {
      match: {
        pathSpecifier: { case: "prefix", value: "/" },
        headers: [headerMatcher({ name: STAGE_HEADER, type: "exact", value: stage })],
      },
      action: TO_LIMIT_SERVICE,
      typedPerFilterConfig: Object.fromEntries(skipped.map((filter) => [filter, DISABLED])),
    };
  });
  const body = encodeInternalListener(
    name,
    [name, ...slots.map((slot) => slot.name)],
    [...stageRoutes, { match: { pathSpecifier: { case: "prefix", value: "/" } }, action: TO_LIMIT_SERVICE }],
    [ADMIT],
  );
  // These include the empty slots, even where the listener leaves them out.
  const filterNames = [name, ...STAGES.flatMap((stage) => slotNames(name, stage))];
  return { gateway, name, ...versioned(body), filterNames };
}

/** The cluster through which an access listener asks its limiter. */
interface LimiterCluster {
  readonly gateway: string;
  readonly name: string;
  /** The limiter's name. */
  readonly listener: string;
}

/** The access listener's cluster to its limiter, if the two are different listeners. */
export function limiterClusterOf(accessListener: AccessListener): LimiterCluster[] {
  const { gateway, limiter, rateLimits } = accessListener;
  if (!limiter || !rateLimits || isOnlyLimiter(accessListener)) return [];
  return [{ gateway, name: limiterClusterName(limiter), listener: limiter }];
}

/**
 * Returns the name of the cluster that leads to a limiter. It must not begin with "policy:" as an access listener's
 * does, or the policy's metrics would count each request twice.
 */
export function limiterClusterName(limiter: string): string {
  return `limiter:${limiter}`;
}

export function encodeLimiterCluster({ name, listener }: LimiterCluster): Uint8Array {
  return encode(ClusterSchema, { ...internalCluster(listener), name, circuitBreakers: NO_CIRCUIT_BREAKER });
}
