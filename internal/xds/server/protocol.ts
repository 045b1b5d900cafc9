// The two variants of xDS differ only in how a request names resources, and in what a response must hold.
import { create, fromBinary, toBinary } from "@bufbuild/protobuf";
import {
  DeltaDiscoveryRequestSchema,
  DeltaDiscoveryResponseSchema,
  DiscoveryRequestSchema,
  DiscoveryResponseSchema,
} from "../../../api/envoy/envoy/service/discovery/v3/discovery_pb.ts";
import { digest, TYPE_URLS } from "../resource.ts";
import type { Subscription, Update } from "./subscription.ts";

export interface Request {
  readonly typeUrl: string;
  /** Sure to be there only on a stream's first request. */
  readonly node?: { readonly id: string; readonly cluster: string };
  /** The nonce of the response that this answers, if it answers one. */
  readonly responseNonce: string;
  /** Its presence makes the request a NACK. */
  readonly errorDetail?: { readonly message: string };
  applyTo(subscription: Subscription): void;
}

export interface Protocol {
  readonly method: string;
  decode(bytes: Uint8Array): Request;
  /** Undefined if this variant has no way to say it. */
  encode(subscription: Subscription, update: Update, nonce: string): Uint8Array | undefined;
}

export const DELTA: Protocol = {
  method: "DeltaAggregatedResources",

  decode(bytes) {
    const request = fromBinary(DeltaDiscoveryRequestSchema, bytes);
    const { resourceNamesSubscribe, resourceNamesUnsubscribe, initialResourceVersions } = request;
    return {
      ...request,
      applyTo: (subscription) =>
        subscription.amend(resourceNamesSubscribe, resourceNamesUnsubscribe, initialResourceVersions),
    };
  },

  encode({ type }, { changed, removed }, nonce) {
    const typeUrl = TYPE_URLS[type];
    const resources = changed.map(({ name, version, body }) => ({ name, version, resource: { typeUrl, value: body } }));
    const response = create(DeltaDiscoveryResponseSchema, {
      typeUrl,
      nonce,
      resources,
      removedResources: [...removed],
    });
    return toBinary(DeltaDiscoveryResponseSchema, response);
  },
};

export const STATE_OF_THE_WORLD: Protocol = {
  method: "StreamAggregatedResources",

  decode(bytes) {
    const request = fromBinary(DiscoveryRequestSchema, bytes);
    return { ...request, applyTo: (subscription) => subscription.replace(request.resourceNames) };
  },

  encode(subscription, { changed }, nonce) {
    // Listeners and clusters are deleted by leaving them out. Other types may be sent in part, and cannot be deleted.
    if (!subscription.isRoot && changed.length === 0) return undefined;
    const sent = subscription.isRoot ? subscription.everything() : changed;
    const typeUrl = TYPE_URLS[subscription.type];
    const versionInfo = digest(sent.map(({ version }) => version).join());
    const resources = sent.map(({ body }) => ({ typeUrl, value: body }));
    return toBinary(
      DiscoveryResponseSchema,
      create(DiscoveryResponseSchema, { typeUrl, nonce, versionInfo, resources }),
    );
  },
};
