// The backends that each Gateway needs.
import type { Collection } from "../collection/collection.ts";
import { derive } from "../collection/derive.ts";
import { expand } from "../collection/expand.ts";
import type { Backend, GatewayBackend } from "../ir/backend.ts";
import type { Checkpoint } from "../ir/checkpoint.ts";
import { keyInGateway } from "../ir/gateway.ts";
import { keyOf } from "../table/resources.ts";
import { Problem } from "./conditions.ts";
import { allListeners, type CheckedGateway } from "./gateways.ts";
import { carriesHttp } from "./listeners.ts";
import { Reach } from "./policy/reach.ts";
import type { CheckpointDefinition } from "./policy/traffic/checkpoints.ts";
import type { MissingTarget } from "./policy/traffic/missing-targets.ts";
import { backendsUnder } from "./policy/traffic/stack.ts";
import { type Route, servedOn } from "./routes.ts";
import { backendsOf } from "./stream/forwarding.ts";
import type { Stream } from "./stream/streams.ts";

export function namedBackends(
  gateways: Collection<CheckedGateway>,
  streams: Collection<Stream>,
  missingTargets: Collection<MissingTarget>,
  httpRoutes: readonly Collection<Route<unknown>>[],
): Collection<GatewayBackend> {
  const of = (gateway: string, backends: readonly Backend[]): GatewayBackend[] =>
    backends.map((backend) => ({ gateway, ...backend }));
  return expand<CheckedGateway | Stream | MissingTarget | Route<unknown>, GatewayBackend>(
    "namedBackends",
    [gateways, streams, missingTargets, ...httpRoutes],
    (each) => {
      if ("sets" in each) return of(keyOf(each.metadata), ownBackends(each));
      if ("shares" in each) return of(each.listener.gateway, backendsOf(each));
      if ("protection" in each)
        return carriesHttp(each.listener) ? of(each.listener.gateway, backendsUnder(each.protection)) : [];
      return each.listeners.flatMap((listener) => of(listener.gateway, servedOn(each, listener).backends));
    },
    keyInGateway,
  );
}

/** Adds what depends on the Gateway. */
export function backendCollection(
  named: Collection<GatewayBackend>,
  gateways: Collection<CheckedGateway>,
  reach: Reach,
): Collection<GatewayBackend> {
  const clientCertificates = derive("clientCertificates", gateways, ({ clientCertificate }) => clientCertificate);
  const streamWindows = derive("streamWindows", gateways, ({ config }) => config.limits?.streamWindowKiB);
  return derive("backends", named, (plain, read): GatewayBackend => {
    const { gateway, protocol, tls, target } = plain;
    const streamWindowKiB = protocol === "h2c" ? read.get(streamWindows, gateway) : undefined;
    const backend = streamWindowKiB ? { ...plain, streamWindowKiB } : plain;
    if (reach.excludes(read, backend)) return { ...backend, tls: "refused" };
    // An XBackend's mode says whether it gets a client certificate, and the Gateway's is not for hosts outside.
    if (typeof tls !== "object" || target.type === "pool" || !target.object.startsWith("Service ")) return backend;
    const clientCertificate = read.get(clientCertificates, gateway);
    // A backend that was to see a client certificate must not be reached without it.
    return { ...backend, tls: typeof clientCertificate === "object" ? "refused" : { ...tls, clientCertificate } };
  });
}

/** A Gateway runs the checkpoints that are among its backends. */
export function checkpointCollection(
  named: Collection<GatewayBackend>,
  definitions: Collection<CheckpointDefinition>,
): Collection<Checkpoint> {
  return derive("checkpoints", named, ({ gateway, name, target }, read) => {
    const checkpoint = target.type === "checkpoint" ? read.get(definitions, name) : undefined;
    return checkpoint && { gateway, ...checkpoint };
  });
}

function ownBackends(gateway: CheckedGateway): Backend[] {
  return [
    ...allListeners(gateway).flatMap(({ backends }) => backends),
    // A request that matches no rule falls under its listener's policies too.
    ...allListeners(gateway).flatMap((listener) => (carriesHttp(listener) ? backendsUnder(listener.policy) : [])),
    ...(gateway.collector ? [gateway.collector] : []),
    ...(!gateway.logCollector || gateway.logCollector instanceof Problem ? [] : [gateway.logCollector]),
  ];
}
