// The two variants of xDS, delta and state of the world, behind one interface. They differ only in how a request names
// resources and in what a response must hold, so the rest of the server is the same for both. Responses are joined from
// each resource's cached bytes, and nothing is encoded again for each proxy.
//
// For that, the protobuf is partly written by hand (xds/wire.ts): `embed(field, parts)` is a length-delimited field
// with those contents, and `concat` joins encoded fields into a message.
import { create, fromBinary, toBinary } from "@bufbuild/protobuf";
import { AnySchema } from "@bufbuild/protobuf/wkt";
import type { Node } from "../../../api/envoy/envoy/config/core/v3/base_pb.ts";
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

/** Stands in for the name in `Request.held`, where state of the world gives one version for all of a type. */
export const WHOLE_TYPE = "";

/** A discovery request of either variant. */
export interface Request {
  readonly typeUrl: string;
  /** Describes the proxy. It is sure to be there only on the first request of a stream. */
  readonly node?: {
    readonly id: string;
    readonly cluster: string;
    readonly locality?: { readonly zone: string };
    readonly metadata?: Readonly<Record<string, unknown>>;
    readonly userAgentVersionType?: Node["userAgentVersionType"];
  };
  /** The nonce of the response that this answers, if it answers one. */
  readonly responseNonce: string;
  /** Its presence makes the request a NACK. */
  readonly errorDetail?: { readonly message: string };
  /** The name and the version of each resource that a reconnecting proxy has. */
  readonly held: readonly (readonly [string, string])[];
  /** Makes the changes that this request asks for in what the proxy is subscribed to. */
  applyTo(subscription: Subscription): void;
}

/** One variant of xDS. */
export interface Protocol {
  /** The name of its gRPC method. */
  readonly method: string;
  decode(bytes: Uint8Array): Request;
  /** Fits an update to what this variant can say. Undefined if nothing of it is left. */
  adaptUpdate(subscription: Subscription, update: Update): Update | undefined;
  /**
   * Encodes a response. `versionSuffix` lists the objects that fail closed after a NACK (closed-objects.ts), for the
   * proxy to hand back when it reconnects. Delta has no need of it, since there each resource's own version lists those
   * of that resource.
   */
  encode(type: ResourceType, update: Update, nonce: string, versionSuffix: string): Uint8Array;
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
        subscription.applyDelta(resourceNamesSubscribe, resourceNamesUnsubscribe, initialResourceVersions),
    };
  },

  adaptUpdate: (_, update) => update,
  encode(type, { changed, removed }, nonce) {
    const typeUrl = TYPE_URLS[type];
    const otherFields = create(DeltaDiscoveryResponseSchema, { typeUrl, nonce, removedResources: [...removed] });
    const { field } = ResourceSchema;
    const resources = changed.map(({ name, version, body }) =>
      embed(DeltaDiscoveryResponseSchema.field.resources, [
        embed(field.name, [name]),
        embed(field.version, [version]),
        embed(field.resource, anyFields(type, body)),
      ]),
    );
    return concat([toBinary(DeltaDiscoveryResponseSchema, otherFields), ...resources]);
  },
};

export const STATE_OF_THE_WORLD: Protocol = {
  method: "StreamAggregatedResources",

  decode(bytes) {
    const request = fromBinary(DiscoveryRequestSchema, bytes);
    return {
      ...request,
      held: request.versionInfo ? [[WHOLE_TYPE, request.versionInfo]] : [],
      applyTo: (subscription) => subscription.replaceNames(request.resourceNames),
    };
  },

  // Listeners and clusters are deleted by leaving them out. Other types may be sent in part, and cannot be deleted.
  adaptUpdate(subscription, { changed, removed }) {
    if (subscription.isWildcardType) return { changed, removed, complete: subscription.everything() };
    return changed.length > 0 ? { changed, removed: [] } : undefined;
  },
  encode(type, { changed, complete }, nonce, versionSuffix) {
    const sent = complete ?? changed;
    const typeUrl = TYPE_URLS[type];
    const versions = sent.map(({ version }) => version).sort();
    const versionInfo = digest(versions.join()) + versionSuffix;
    const otherFields = toBinary(
      DiscoveryResponseSchema,
      create(DiscoveryResponseSchema, { typeUrl, nonce, versionInfo }),
    );
    return concat([
      otherFields,
      ...sent.map(({ body }) => embed(DiscoveryResponseSchema.field.resources, anyFields(type, body))),
    ]);
  },
};

/** The encoded `type_url` field of a `google.protobuf.Any`, for each type. */
const TYPE_URL_FIELDS = Object.fromEntries(
  RESOURCE_TYPES.map((type) => [type, concat([embed(AnySchema.field.typeUrl, [TYPE_URLS[type]])])]),
) as Record<ResourceType, Buffer>;

/** Returns the fields of a `google.protobuf.Any` that holds the resource. */
function anyFields(type: ResourceType, body: Uint8Array): Part[] {
  return [TYPE_URL_FIELDS[type], embed(AnySchema.field.value, [body])];
}
