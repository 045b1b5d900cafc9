// A policy's rate limits run in an internal listener of their own, its limiter. Envoy loses a count whenever it rebuilds
// the filter that holds it, so each limit is an ECDS resource by itself, in a listener that outlasts any edit of the access rules.
//
// If the policy has no access rules, the limiter is its checkpoint, and routes ask it directly. Otherwise the checkpoint
// asks it: for the limits by address before it checks credentials, and for the limits by header afterwards.
import { ClusterSchema } from "../../../../api/envoy/envoy/config/cluster/v3/cluster_pb.ts";
import {
  FilterConfigSchema,
  type RouteSchema,
} from "../../../../api/envoy/envoy/config/route/v3/route_components_pb.ts";
import { type Checkpoint, LIMITER_SUFFIX, limiterNameOf, type RateLimit } from "../../../ir/checkpoint.ts";
import type { XdsProtocol } from "../bootstrap.ts";
import { internalCluster, NO_CIRCUIT_BREAKER } from "../cluster-parts.ts";
import { encode, type Extension, type Init, literal, pack } from "../common.ts";
import { anyOf, headerMatcher } from "../http/matches.ts";
import { fixedRoute } from "../http/plain.ts";
import { ALL_HEADERS, CLIENT_HEADER, VOUCHED_HEADER } from "./checks.ts";
import { entrance, REFUSAL } from "./gates.ts";
import { askListener, encodeFilters, encodeInternalListener } from "./internal-listener.ts";
import { rateLimitFilters } from "./rate-limit.ts";

/** What a limit counts by. Those by address come first. */
const STAGES = ["address", "header"] as const;
type Stage = (typeof STAGES)[number];

/** In a checkpoint's request, names the stage whose limits are to run. No client can send it. */
const STAGE_HEADER = "x-postern-stage";

/** In seconds. Each stage has as many slots as there are periods, which is also how many limits a policy may have. */
const PERIODS = [1, 60, 3600, 86_400];

export interface Limiter extends Pick<Checkpoint, "gateway" | "name" | "policy" | "exemptPaths"> {
  readonly slots: readonly Slot[];
}

interface Slot {
  readonly name: string;
  readonly stage: Stage;
  readonly limit: RateLimit | undefined;
}

/**
 * Empty slots let a limit be added without a change to the listener. State of the world gets none, because Envoy lists
 * all its ECDS resources anew for each one that it asks for, which takes gigabytes for 1,000 limiters.
 */
export function limiterOf(checkpoint: Checkpoint, protocol: XdsProtocol): Limiter[] {
  const { gateway, policy, rateLimits } = checkpoint;
  if (!rateLimits) return [];
  const name = limiterNameOf(checkpoint.name);
  const all = STAGES.flatMap((stage) => {
    const limits = inSlots(rateLimits, stage);
    return slotNames(name, stage).map((slot, index) => ({ name: slot, stage, limit: limits[index] }));
  });
  const slots = protocol === "delta" ? all : all.filter(({ limit }) => limit);
  // A checkpoint that asks its limiter has let the exempt paths through already.
  const exemptPaths = name === checkpoint.name ? checkpoint.exemptPaths : [];
  return [{ gateway, name, policy, exemptPaths, slots }];
}

/** One of a limiter's ECDS resources. It is the entrance if it has `exemptPaths`, and otherwise a slot. */
export interface LimiterFilter extends Pick<Checkpoint, "gateway" | "name" | "policy" | "closed"> {
  readonly exemptPaths?: readonly string[];
  readonly limit?: RateLimit;
}

export function limiterFiltersOf({ slots, ...limiter }: Limiter): LimiterFilter[] {
  const { gateway, policy } = limiter;
  return [limiter, ...slots.map(({ name, limit }) => ({ gateway, name, policy, limit }))];
}

/**
 * A limit by address takes the slot of its period, so it stays there when others come and go. Limits by header stay in the
 * order in which they are written, since that decides whether a user who is refused spends the allowance of their tenant.
 */
function inSlots(all: readonly RateLimit[], stage: Stage): (RateLimit | undefined)[] {
  const limits = all.filter((limit) => stageOf(limit) === stage);
  if (stage === "header") return limits;
  const slots = PERIODS.map((period) => limits.find((limit) => limit.seconds === period));
  for (const limit of limits) if (!slots.includes(limit)) slots[slots.lastIndexOf(undefined)] = limit;
  return slots;
}

function stageOf({ header }: RateLimit): Stage {
  return header ? "header" : "address";
}

function slotNames(limiter: string, stage: Stage): string[] {
  return PERIODS.map((_, index) => `${limiter}/${stage}-${index}`);
}

/** The ECDS resources that the checkpoint or limiter of this name may wait for. */
export function filterNamesOf(listener: string): string[] {
  const slots = listener.endsWith(LIMITER_SUFFIX) ? STAGES.flatMap((stage) => slotNames(listener, stage)) : [];
  return [listener, ...slots];
}

/** `attempt` changes the bytes and nothing else. */
export function encodeLimiterFilter({ name, closed, exemptPaths, limit }: LimiterFilter, attempt?: number): Uint8Array {
  const filters = [
    ...(exemptPaths ? [entrance({ exemptPaths, identityHeaders: [] })] : []),
    ...(closed ? [REFUSAL] : limit ? rateLimitFilters(limit) : []),
  ];
  return encodeFilters(name, filters, attempt);
}

const DISABLED = pack(FilterConfigSchema, { disabled: true });

export function encodeLimiterListener({ name, slots }: Limiter): Uint8Array {
  const ofStages = STAGES.map((stage): Init<typeof RouteSchema> => {
    const others = [name, ...slots.filter((slot) => slot.stage !== stage).map((slot) => slot.name)];
    return {
      match: {
        pathSpecifier: { case: "prefix", value: "/" },
        headers: [headerMatcher({ name: STAGE_HEADER, type: "exact", value: stage })],
      },
      action: { case: "directResponse", value: { status: 200 } },
      typedPerFilterConfig: Object.fromEntries(others.map((each) => [each, DISABLED])),
    };
  });
  return encodeInternalListener(name, [name, ...slots.map((slot) => slot.name)], [...ofStages, fixedRoute(200)]);
}

/** The way from a checkpoint to its limiter. It is not named as a checkpoint, or metrics would count each request twice. */
export interface LimiterCluster {
  readonly gateway: string;
  readonly name: string;
  readonly listener: string;
}

export function limiterClusterOf({ gateway, name, rateLimits }: Checkpoint): LimiterCluster[] {
  const listener = limiterNameOf(name);
  return rateLimits && listener !== name ? [{ gateway, name: clusterName(listener), listener }] : [];
}

function clusterName(limiter: string): string {
  return `limiter:${limiter}`;
}

export function encodeLimiterCluster({ name, listener }: LimiterCluster): Uint8Array {
  return encode(ClusterSchema, { ...internalCluster(listener), name, circuitBreakers: NO_CIRCUIT_BREAKER });
}

/** The filter with which a checkpoint has its limiter count a request, if the policy has any limit for that stage. */
export function askLimiter({ name, rateLimits = [], identityHeaders }: Checkpoint, stage: Stage): Extension[] {
  if (!rateLimits.some((limit) => stageOf(limit) === stage)) return [];
  const vouched = { key: VOUCHED_HEADER, value: `%REQ(${VOUCHED_HEADER})%,${literal(identityHeaders.join())}` };
  return [
    askListener(`postern.limits_by_${stage}`, {
      cluster: clusterName(limiterNameOf(name)),
      sent: stage === "header" ? ALL_HEADERS : anyOf([CLIENT_HEADER]),
      added: [{ key: STAGE_HEADER, value: stage }, ...(stage === "header" ? [vouched] : [])],
    }),
  ];
}
