// Which objects each resource is made of, and what it becomes if some of them must fail closed.
import { rootCertificates } from "node:tls";
import { SecretSchema } from "../../../api/envoy/envoy/extensions/transport_sockets/tls/v3/secret_pb.ts";
import type { GatewayBackend } from "../../ir/backend.ts";
import type { Checkpoint } from "../../ir/checkpoint.ts";
import type { Certificate, Listener, TrustBundle } from "../../ir/gateway.ts";
import { answerAll, objectOf, type VirtualHost } from "../../ir/http.ts";
import { type Piece, type Recipe, remnant, type Resource } from "../resource.ts";
import type { Part } from "../wire.ts";
import { encodeCheckpoint } from "./checkpoint/checkpoint.ts";
import { encodeLimiterFilter, type LimiterFilter } from "./checkpoint/limiter.ts";
import { encodeCluster } from "./cluster.ts";
import { encode, inline } from "./common.ts";
import { encodeEndpoints } from "./endpoints.ts";
import { joinVirtualHosts, type RouteConfiguration } from "./http/route-configuration.ts";
import { encodeVirtualHost } from "./http/virtual-host.ts";
import { encodeListener } from "./listener.ts";
import { encodeKeyPair } from "./secret.ts";
import { encodeChoice, type TcpChoice } from "./tcp-choice.ts";

export interface EncodedHost {
  /** Not joined yet, so that it holds no copy of what its rules share. */
  readonly body: Part;
  readonly host: VirtualHost;
}

function ofOne<Source>(
  ownerOf: (source: Source) => string,
  encodeClosed: (source: Source) => Uint8Array,
): Recipe<Source> {
  return { pieces: (content) => [{ object: ownerOf(content), content }], encode: encodeClosed };
}

function ownerOf({ gateway, target }: GatewayBackend): string {
  return target.type === "pool" ? `Gateway ${gateway}` : target.object;
}

export const CLUSTER = ofOne(ownerOf, (backend) => encodeCluster({ ...backend, tls: "refused" }));

/** The version is there so that other addresses count as an edit. */
export const ENDPOINTS = ofOne<[backend: GatewayBackend, version: string]>(
  ([backend]) => ownerOf(backend),
  ([{ name }]) => encodeEndpoints({ name, addresses: [] }),
);

export const TCP_CHOICE: Recipe<TcpChoice> = {
  pieces: (content) => [{ object: objectOf(content.origin), content }],
  encode: (choice) => encodeChoice({ ...choice, ipRules: [], shares: [] }),
  reword: encodeChoice,
};

export const CHECKPOINT: Recipe<Checkpoint> = {
  pieces: (content) => [
    { object: content.secret ? `Secret ${content.secret}` : `TrafficPolicy ${content.policy}`, content },
  ],
  encode: (checkpoint) => encodeCheckpoint({ ...checkpoint, closed: true }),
  reword: encodeCheckpoint,
};

export const LIMITER_FILTER: Recipe<LimiterFilter> = {
  pieces: (content) => [{ object: `TrafficPolicy ${content.policy}`, content }],
  encode: (filter) => encodeLimiterFilter({ ...filter, closed: true }),
  reword: encodeLimiterFilter,
};

/** Envoy keeps a key pair that is in use until it accepts another, so there is no closing one. */
export const KEY_PAIR = ofOne<Certificate>(({ secret }) => `Secret ${secret}`, encodeKeyPair);

/** Envoy insists on some CA, so it is the hash, which no certificate has, that lets nobody in. */
export const TRUST_BUNDLE = ofOne<TrustBundle & Pick<Resource, "gateway">>(
  ({ gateway, name }) => /ConfigMap\/[^,]+/.exec(name)?.[0].replace("/", " ") ?? `Gateway ${gateway}`,
  ({ name }) => {
    const nobody = { trustedCa: inline(rootCertificates[0] ?? ""), verifyCertificateHash: ["0".repeat(64)] };
    return encode(SecretSchema, { name, type: { case: "validationContext", value: nobody } });
  },
);

export const LISTENER: Recipe<Listener> = {
  pieces: ({ chains, tracing }) =>
    [...chains, ...(tracing ? [tracing] : [])].map((content) => ({ object: objectOf(content.origin), content })),
  encode: ({ chains, tracing, ...rest }, closed) =>
    encodeListener({
      ...rest,
      chains: chains.map((chain) => (closed.has(objectOf(chain.origin)) ? { ...chain, type: "closed" } : chain)),
      tracing: tracing && closed.has(objectOf(tracing.origin)) ? undefined : tracing,
    }),
};

export const ROUTES: Recipe<RouteConfiguration & { hosts: readonly (readonly EncodedHost[])[] }> = {
  pieces: ({ hosts }) => hosts.flat().flatMap(({ host }) => piecesOf(host)),
  encode({ hosts, ...configuration }, closed) {
    const kept = hosts.flat().filter(({ host }) => !closed.has(remnant(host.hostname)));
    const bodies = kept.map(({ host, body }) =>
      [host, ...host.rules].some(({ origin }) => closed.has(objectOf(origin)))
        ? encodeVirtualHost(closeHost(host, closed))
        : body,
    );
    return joinVirtualHosts(
      configuration,
      bodies,
      kept.find(({ host }) => !closed.has(objectOf(host.origin)))?.host.gatewayWide,
    );
  },
};

function piecesOf({ origin, hostname, auth, gatewayWide, rules }: VirtualHost): Piece[] {
  return [
    ...(auth || gatewayWide ? [{ object: objectOf(origin), content: [auth, gatewayWide] }] : []),
    ...rules.map((rule) => ({ object: objectOf(rule.origin), content: rule })),
    ...[hostname, ...rules.map(({ match }) => match)].map((content) => ({ object: remnant(content), content })),
  ];
}

/** As with a rule that the translator refuses, the matches stay, so that their requests reach no more open rule. */
function closeHost(host: VirtualHost, closed: ReadonlySet<string>): VirtualHost {
  if ((host.auth || host.gatewayWide) && closed.has(objectOf(host.origin)))
    return { ...host, auth: undefined, rules: [answerAll(host.origin, 500)] };
  const rules = host.rules.flatMap((rule) => {
    const { origin, match } = rule;
    if (!closed.has(objectOf(origin))) return rule;
    return closed.has(remnant(match)) ? [] : { ...answerAll(origin, 500), match };
  });
  return { ...host, rules };
}
