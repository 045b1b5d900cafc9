import { createHash } from "node:crypto";
import type { Collection } from "../collection/collection.ts";

export const TYPE_URLS = {
  listeners: "type.googleapis.com/envoy.config.listener.v3.Listener",
  routes: "type.googleapis.com/envoy.config.route.v3.RouteConfiguration",
  clusters: "type.googleapis.com/envoy.config.cluster.v3.Cluster",
  endpoints: "type.googleapis.com/envoy.config.endpoint.v3.ClusterLoadAssignment",
  secrets: "type.googleapis.com/envoy.extensions.transport_sockets.tls.v3.Secret",
  extensions: "type.googleapis.com/envoy.config.core.v3.TypedExtensionConfig",
} as const;

export type ResourceType = keyof typeof TYPE_URLS;

export const RESOURCE_TYPES = Object.keys(TYPE_URLS) as ResourceType[];

export interface Encoded {
  readonly body: Uint8Array;
  /** A hash of the body, so that replicas and restarts agree on it. */
  readonly version: string;
}

export interface Resource extends Encoded {
  readonly gateway: string;
  readonly name: string;
}

/** Keyed by `keyIn(gateway, name)`. A type that is left out has no resources. */
export type Resources = { readonly [Type in ResourceType]?: Collection<Resource> };

export function digest(content: Uint8Array | string): string {
  return createHash("sha256").update(content).digest("base64url").slice(0, 16);
}

export function versioned(body: Uint8Array): Encoded {
  return { body, version: digest(body) };
}
