// Admits routes to their Gateways: first for what each takes on its own hostnames, then for its copies.
import type { Collection } from "../../collection/collection.ts";
import { derive } from "../../collection/derive.ts";
import type { Index } from "../../collection/index.ts";
import type { HttpRule } from "../../ir/http.ts";
import type { CheckedGateway } from "../gateways.ts";
import type { CheckpointDefinition } from "../policy/traffic/checkpoints.ts";
import { idOf, type Route } from "../routes.ts";
import type { StreamRule } from "../stream/stream-route.ts";
import type { Budget } from "./budget.ts";
import { type BackendScale, type Claim, claimsOf } from "./claims.ts";
import { refusalsOf } from "./ledger.ts";
import { type Refusal, refuse } from "./refusal.ts";
import { refuseStream, StreamClaims } from "./stream-claims.ts";
import { TrustedHeaderLimit } from "./trusted-headers.ts";

/** The HTTPRoutes and the GRPCRoutes. */
export type HttpRoutes = readonly [Collection<Route<HttpRule>>, Collection<Route<HttpRule>>];

type StreamRoutes = Collection<Route<StreamRule>>;

export interface Routes {
  readonly http: HttpRoutes;
  /** The TLSRoutes, the TCPRoutes and the UDPRoutes. */
  readonly streams: readonly [StreamRoutes, StreamRoutes, StreamRoutes];
}

export interface BudgetInputs {
  readonly gateways: Collection<CheckedGateway>;
  readonly budgets: Collection<Budget>;
  readonly checkpoints: Collection<CheckpointDefinition>;
  readonly scale: BackendScale;
}

/** The routes again, each without the Gateways on which its namespace has no room for it. */
export function withinBudget(
  { gateways, budgets, checkpoints, scale }: BudgetInputs,
  { http, streams }: Routes,
): Routes {
  const headers = new TrustedHeaderLimit(http);
  const streamClaims = new StreamClaims(gateways, checkpoints, scale, streams);
  const ofHttp = (kind: string, source: HttpRoutes[number]): Collection<readonly Claim[]> =>
    derive(`${kind}Claims`, source, (route, read) => claimsOf(route, scale, headers, read));
  const refusals = refusalsOf(
    [
      ofHttp("HTTPRoute", http[0]),
      ofHttp("GRPCRoute", http[1]),
      ...streams.map((source) => derive(`${source.name}Claims`, source, (route, read) => streamClaims.of(route, read))),
    ],
    budgets,
  );

  const admitHttp = (kind: string, source: HttpRoutes[number]): HttpRoutes[number] =>
    derive(`budgeted${kind}s`, source, (route, read) => {
      const admitted = read.lookup(refusals, idOf(route)).reduce(refuse, route);
      // Otherwise the headers of a refused route count, since its backend goes on trusting them.
      return route.trustedHeaders && headers.refusalOf(read, route)
        ? { ...admitted, trustedHeaders: undefined }
        : admitted;
    });
  const admitStream = (kind: string, source: StreamRoutes): StreamRoutes =>
    derive(`budgeted${kind}s`, source, (route, read) => read.lookup(refusals, idOf(route)).reduce(refuseStream, route));
  return {
    http: [admitHttp("HTTPRoute", http[0]), admitHttp("GRPCRoute", http[1])],
    streams: [
      admitStream("TLSRoute", streams[0]),
      admitStream("TCPRoute", streams[1]),
      admitStream("UDPRoute", streams[2]),
    ],
  };
}

export function withRefusals(stage: string, refusals: Index<Refusal>, [http, grpc]: HttpRoutes): HttpRoutes {
  const applied = (name: string, source: HttpRoutes[number]): HttpRoutes[number] =>
    derive(name, source, (route, read) => read.lookup(refusals, idOf(route)).reduce(refuse, route));
  return [applied(`${stage}HTTPRoutes`, http), applied(`${stage}GRPCRoutes`, grpc)];
}
