// A plain gRPC client of ADS, for proxies that behave as Envoy would not, or are too many to run.
import { create, fromBinary, toBinary } from "@bufbuild/protobuf";
import { Client, credentials, Metadata, type StatusObject } from "@grpc/grpc-js";
import {
  DeltaDiscoveryRequestSchema,
  DeltaDiscoveryResponseSchema,
  DiscoveryRequestSchema,
  DiscoveryResponseSchema,
  type Resource,
} from "../../api/envoy/envoy/service/discovery/v3/discovery_pb.ts";
import { RESOURCE_TYPES, type ResourceType, TYPE_URLS } from "../../internal/xds/resource.ts";

export interface XdsClientOptions {
  readonly port: number;
  readonly gateway: string;
  readonly protocol: "delta" | "sotw";
  /** A silent client reads and never answers. A deaf one stops reading once its buffers are full. */
  readonly manner?: "acks" | "silent" | "deaf";
  /** Only over delta. */
  readonly onResponse?: (type: ResourceType, resources: { name: string; body: Uint8Array }[]) => void;
  /** The node's metadata. */
  readonly metadata?: Record<string, string>;
  readonly tls?: { readonly bundle: string; readonly serverName: string; readonly token: string };
}

const ADS = "/envoy.service.discovery.v3.AggregatedDiscoveryService";

/** Each has a connection of its own. */
export function connectXds(options: XdsClientOptions) {
  const { port, gateway, protocol, manner = "acks", tls, onResponse } = options;
  const client = new Client(
    `127.0.0.1:${port}`,
    tls ? credentials.createSsl(Buffer.from(tls.bundle)) : credentials.createInsecure(),
    {
      "grpc.use_local_subchannel_pool": 1,
      "grpc.max_receive_message_length": -1,
      ...(tls && { "grpc.ssl_target_name_override": tls.serverName }),
    },
  );
  const metadata = new Metadata();
  if (tls) metadata.set("authorization", `Bearer ${tls.token}`);
  const isDelta = protocol === "delta";
  const call = client.makeBidiStreamRequest(
    `${ADS}/${isDelta ? "Delta" : "Stream"}AggregatedResources`,
    (bytes: Uint8Array) => Buffer.from(bytes),
    (bytes) => fromBinary(isDelta ? DeltaDiscoveryResponseSchema : DiscoveryResponseSchema, bytes),
    metadata,
  );

  const subscribed = new Map<string, string[]>();
  function request(typeUrl: string, added: string[], responseNonce = ""): void {
    const common = { node: { cluster: gateway, metadata: options.metadata }, typeUrl, responseNonce };
    if (isDelta) {
      const message = create(DeltaDiscoveryRequestSchema, { ...common, resourceNamesSubscribe: added });
      return void call.write(toBinary(DeltaDiscoveryRequestSchema, message));
    }
    const resourceNames = [...(subscribed.get(typeUrl) ?? []), ...added];
    subscribed.set(typeUrl, resourceNames);
    call.write(toBinary(DiscoveryRequestSchema, create(DiscoveryRequestSchema, { ...common, resourceNames })));
  }

  const seen = { responses: 0, status: undefined as StatusObject | undefined };
  call.on("error", () => {}).on("status", (status) => (seen.status = status));
  // gRPC applies backpressure only to a call that has begun to read.
  if (manner === "deaf") call.read(0);
  else {
    call.on("data", ({ typeUrl, nonce, resources }) => {
      seen.responses++;
      onResponse?.(
        RESOURCE_TYPES.find((type) => TYPE_URLS[type] === typeUrl)!,
        resources.map(({ name, resource }: Resource) => ({ name, body: resource!.value })),
      );
      if (manner === "acks") request(typeUrl, [], nonce);
    });
  }
  return {
    seen,
    /** With no names, to all the clusters or listeners. */
    subscribe: (type: ResourceType, names: string[] = []) => request(TYPE_URLS[type], names),
    stop() {
      call.cancel();
      client.close();
    },
  };
}
