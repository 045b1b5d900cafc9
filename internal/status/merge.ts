// Each function gives the whole status that an object should have, or undefined to leave it as it is.
import { isDeepStrictEqual } from "node:util";
import type { KubeObject } from "../kube/object.ts";
import { CONTROLLER_NAME } from "../table/resources.ts";
import type { GatewayClassStatus } from "../translator/class-status.ts";
import { condition } from "../translator/conditions.ts";
import { type GatewayStatus, SIGNATURE } from "../translator/gateway-status.ts";
import type { RouteParentStatus, RouteStatus } from "../translator/route-status.ts";
import { mergeConditions, type StoredCondition } from "./conditions.ts";

export type Merge<Wanted> = (stored: KubeObject, wanted: Wanted | undefined, now: string) => object | undefined;

interface Conditioned {
  readonly conditions?: readonly StoredCondition[];
}

interface StoredGateway extends Conditioned, Pick<GatewayStatus, "addresses"> {
  readonly listeners?: readonly (Conditioned & { readonly name: string })[];
}

interface StoredRoute {
  readonly parents?: readonly (Conditioned & Omit<RouteParentStatus, "conditions">)[];
}

/** The CRDs' limit on `status.parents`, for all controllers together. */
const MAX_PARENTS = 32;

export const mergeClass: Merge<GatewayClassStatus> = ({ status }, wanted, now) =>
  wanted && {
    ...wanted,
    conditions: mergeConditions((status as Conditioned | undefined)?.conditions, wanted.conditions, now),
  };

export const mergeGateway: Merge<GatewayStatus> = (object, wanted = released(object), now) => {
  if (!wanted) return undefined;
  const stored = (object.status ?? {}) as StoredGateway;
  return {
    addresses: wanted.addresses ?? stored.addresses ?? [],
    conditions: mergeConditions(stored.conditions, wanted.conditions, now),
    listeners: wanted.listeners.map((listener) => {
      const old = stored.listeners?.find(({ name }) => name === listener.name);
      return { ...listener, conditions: mergeConditions(old?.conditions, listener.conditions, now) };
    }),
  };
};

/** For a Gateway that is no longer ours but still shows our status. The result is unsigned, so it is written once. */
function released({ metadata: { generation = 1 }, status }: KubeObject): GatewayStatus | undefined {
  const accepted = (status as Conditioned | undefined)?.conditions?.find(({ type }) => type === "Accepted");
  if (!accepted?.message.startsWith(SIGNATURE)) return undefined;
  const pending = {
    reason: "Pending",
    message:
      "Waiting for a controller: the Gateway's class was deleted or changed. Set spec.gatewayClassName to an accepted class.",
  };
  return {
    addresses: [],
    conditions: [
      condition({ generation }, "Accepted", "Unknown", pending),
      condition({ generation }, "Programmed", "False", pending),
    ],
    listeners: [],
  };
}

/** `parents` is written whole, so other controllers' entries are carried over, each in its place. */
export const mergeRoute: Merge<RouteStatus> = ({ status }, wanted, now) => {
  const stored = (status as StoredRoute | undefined)?.parents ?? [];
  if (!wanted && !stored.some(({ controllerName }) => controllerName === CONTROLLER_NAME)) return undefined;

  const unplaced = new Set(wanted?.parents);
  const kept = stored.flatMap((old) => {
    if (old.controllerName !== CONTROLLER_NAME) return [old];
    const next = [...unplaced].find(({ parentRef }) => isDeepStrictEqual(parentRef, old.parentRef));
    if (!next) return [];
    unplaced.delete(next);
    return [{ ...next, conditions: mergeConditions(old.conditions, next.conditions, now) }];
  });
  const added = [...unplaced].map((next) => ({ ...next, conditions: mergeConditions([], next.conditions, now) }));
  return { parents: [...kept, ...added].slice(0, MAX_PARENTS) };
};
