// The two variants of xDS differ only in how a request names resources, and in what a response must hold.
import { create, fromBinary, toBinary } from "@bufbuild/protobuf";
import { AnySchema } from "@bufbuild/protobuf/wkt";
import {
  DeltaDiscoveryRequestSchema,
  DeltaDiscoveryResponseSchema,
  DiscoveryRequestSchema,
  DiscoveryResponseSchema,
  ResourceSchema,
} from "../../../api/envoy/envoy/service/discovery/v3/discovery_pb.ts";
import { digest, RESOURCE_TYPES, type ResourceType, TYPE_URLS } from "../resource.ts";
import { concat, embed, type Part } from "../wire.ts";
import type { Subscription, Update } from "./subscription.ts";

export interface Request {
  readonly typeUrl: string;
  /** Sure to be there only on a stream's first request. */
  readonly node?: {
    readonly id: string;
    readonly cluster: string;
    readonly locality?: { readonly zone: string };
    readonly metadata?: Readonly<Record<string, unknown>>;
  };
  /** The nonce of the response that this answers, if it answers one. */
  readonly responseNonce: string;
  /** Its presence makes the request a NACK. */
  readonly errorDetail?: { readonly message: string };
  /** The versions that a reconnecting proxy has, by name. State of the world has one for the whole type, with no name. */
  readonly held: readonly (readonly [string, string])[];
  applyTo(subscription: Subscription): void;
}

export interface Protocol {
  readonly method: string;
  decode(bytes: Uint8Array): Request;
  /** Undefined if this variant has no way to say it. */
  shape(subscription: Subscription, update: Update): Update | undefined;
  /** `note` is for the proxy to hand back when it reconnects. Each resource has its own part in its version. */
  encode(type: ResourceType, update: Update, nonce: string, note: string): Uint8Array;
}

export const DELTA: Protocol = {
  method: "DeltaAggregatedResources",

  decode(bytes) {
    const request = fromBinary(DeltaDiscoveryRequestSchema, bytes);
    const { resourceNamesSubscribe, resourceNamesUnsubscribe, initialResourceVersions } = request;
    return {
      ...request,
      held: Object.entries(initialResourceVersions),
      applyTo: (subscription) =>
        subscription.amend(resourceNamesSubscribe, resourceNamesUnsubscribe, initialResourceVersions),
    };
  },

  shape: (_, update) => update,
  encode(type, { changed, removed }, nonce) {
    const typeUrl = TYPE_URLS[type];
    const rest = create(DeltaDiscoveryResponseSchema, { typeUrl, nonce, removedResources: [...removed] });
    const { field } = ResourceSchema;
    const resources = changed.map(({ name, version, body }) =>
      embed(DeltaDiscoveryResponseSchema.field.resources, [
        embed(field.name, [name]),
        embed(field.version, [version]),
        embed(field.resource, packed(type, body)),
      ]),
    );
    return concat([toBinary(DeltaDiscoveryResponseSchema, rest), ...resources]);
  },
};

export const STATE_OF_THE_WORLD: Protocol = {
  method: "StreamAggregatedResources",

  decode(bytes) {
    const request = fromBinary(DiscoveryRequestSchema, bytes);
    return {
      ...request,
      held: request.versionInfo ? [["", request.versionInfo]] : [],
      applyTo: (subscription) => subscription.replace(request.resourceNames),
    };
  },

  // Listeners and clusters are deleted by leaving them out. Other types may be sent in part, and cannot be deleted.
  shape(subscription, { changed, removed }) {
    if (subscription.isRoot) return { changed, removed, complete: subscription.everything() };
    return changed.length > 0 ? { changed, removed: [] } : undefined;
  },
  encode(type, { changed, complete: sent = changed }, nonce, note) {
    const typeUrl = TYPE_URLS[type];
    const versionInfo =
      digest(
        sent
          .map(({ version }) => version)
          .sort()
          .join(),
      ) + note;
    const rest = toBinary(DiscoveryResponseSchema, create(DiscoveryResponseSchema, { typeUrl, nonce, versionInfo }));
    return concat([
      rest,
      ...sent.map(({ body }) => embed(DiscoveryResponseSchema.field.resources, packed(type, body))),
    ]);
  },
};

const TYPE_FIELDS = Object.fromEntries(
  RESOURCE_TYPES.map((type) => [type, concat([embed(AnySchema.field.typeUrl, [TYPE_URLS[type]])])]),
) as Record<ResourceType, Buffer>;

/** As an `Any`. */
function packed(type: ResourceType, body: Uint8Array): Part[] {
  return [TYPE_FIELDS[type], embed(AnySchema.field.value, [body])];
}
