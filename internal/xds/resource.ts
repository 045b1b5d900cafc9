// Defines an encoded xDS resource: what xds/encode makes of the IR, and what xds/server sends to the proxies.
import { hash } from "node:crypto";
import type { Collection } from "../collection/collection.ts";
import type { Recovery } from "./recovery.ts";

/** The type URL of each kind of resource that Postern serves: LDS, RDS, SRDS, CDS, EDS, SDS, ECDS and RTDS. */
export const TYPE_URLS = {
  listeners: "type.googleapis.com/envoy.config.listener.v3.Listener",
  routes: "type.googleapis.com/envoy.config.route.v3.RouteConfiguration",
  scopes: "type.googleapis.com/envoy.config.route.v3.ScopedRouteConfiguration",
  clusters: "type.googleapis.com/envoy.config.cluster.v3.Cluster",
  endpoints: "type.googleapis.com/envoy.config.endpoint.v3.ClusterLoadAssignment",
  secrets: "type.googleapis.com/envoy.extensions.transport_sockets.tls.v3.Secret",
  extensions: "type.googleapis.com/envoy.config.core.v3.TypedExtensionConfig",
  runtime: "type.googleapis.com/envoy.service.runtime.v3.Runtime",
} as const;

export type ResourceType = keyof typeof TYPE_URLS;

export const RESOURCE_TYPES = Object.keys(TYPE_URLS) as ResourceType[];

/** A message in protobuf's binary form, with its xDS version. */
export interface Encoded {
  readonly body: Uint8Array;
  /** A digest of the body, so that replicas and restarts agree on it. */
  readonly version: string;
}

/** One xDS resource. It is encoded once, and every proxy of its Gateway gets the same bytes unless it has `variants`. */
export interface Resource extends Encoded {
  /** The Gateway's key, as "namespace/name". */
  readonly gateway: string;
  readonly name: string;
  /** What to send instead if a proxy rejects the resource. Left out if no object of a user can be at fault. */
  readonly recovery?: Recovery;
  /** Set for the endpoints of a backend with zones or a health check, which differ between proxies. */
  readonly variants?: Variants;
  /**
   * Set for an internal listener: the names of the ECDS resources that Envoy may request after it gets the listener.
   * The listener cannot serve until it has them.
   */
  readonly filterNames?: readonly string[];
  /** Set for a large route configuration. server/sharding.ts decides whether a proxy gets the whole or the shards. */
  readonly sharding?: {
    /** Whether a proxy that has the whole should switch to the shards. */
    readonly starts: boolean;
    /** All the shards, in order, or none if they would take too much memory. */
    readonly shards: readonly Resource[];
  };
  /** Set for the listener of a port. */
  readonly scoping?: Scoping;
}

/** Encodes a listener with some of its filter chains using scoped RDS. A chain has the name of its route configuration. */
export interface Scoping {
  hasChain(chain: string): boolean;
  /** The version ends with a `scopedTag` for each of the chains. */
  withScoped(chains: readonly string[]): Pick<Resource, "body" | "version" | "recovery">;
}

/** Returns the part of a listener's version by which a reconnecting proxy tells that a chain of it uses scoped RDS. */
export function scopedTag(chain: string): string {
  return `+${digest(chain)}`;
}

/** The resources of all Gateways, by type, and in each by `keyIn(gateway, name)`. A type that is left out has none. */
export type Resources = { readonly [Type in ResourceType]?: Collection<Resource> };

/** The facts about one proxy that decide which variant of a list of endpoints it gets. */
export interface ProxyTraits {
  /** The zone of the proxy's pod, if that is known. */
  readonly zone?: string;
  /**
   * Set if the Envoy cluster has waited too long for its first health checks, and is to finish warming without them.
   */
  readonly unprobed?: boolean;
}

/**
 * The encodings of a resource that differs between proxies, one for each `ProxyTraits`. Each is encoded when a proxy
 * first needs it, and then cached.
 */
export class Variants<Source = unknown> {
  readonly #encoded = new Map<string, Encoded>();
  readonly #encode: (proxy: ProxyTraits) => Uint8Array;

  /**
   * `source` is public because collections detect a change by deep equality of public fields, and a change of the
   * source must count as a change.
   */
  constructor(
    readonly source: Source,
    encode: (source: Source, proxy: ProxyTraits) => Uint8Array,
  ) {
    this.#encode = (proxy) => encode(source, proxy);
  }

  for(proxy: ProxyTraits): Encoded {
    const key = `${!!proxy.unprobed} ${proxy.zone ?? ""}`;
    const encoded = this.#encoded.get(key) ?? versioned(this.#encode(proxy));
    this.#encoded.set(key, encoded);
    return encoded;
  }
}

/** Returns a hash of 16 characters, which is short enough to use as an xDS version. */
export function digest(content: Uint8Array | string): string {
  return hash("sha256", content, "buffer").toString("base64url", 0, 12);
}

/** Gives an encoded message the version that follows from its bytes. */
export function versioned(body: Uint8Array): Encoded {
  return { body, version: digest(body) };
}

/** The name of the listener and the cluster through which listed external hosts are reached (encode/checked-dns.ts). */
export const EXTERNAL_RELAY = "external-relay";
