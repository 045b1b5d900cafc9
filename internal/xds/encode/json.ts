// Converts Envoy's messages to the JSON form that its documentation and its configuration files use. That is for a proxy's
// bootstrap, and for `postern translate` to print xDS resources.
import { type DescMessage, fromBinary, isMessage, type JsonValue, type MessageShape, toJson } from "@bufbuild/protobuf";
import { ClusterSchema } from "../../../api/envoy/envoy/config/cluster/v3/cluster_pb.ts";
import { TypedExtensionConfigSchema } from "../../../api/envoy/envoy/config/core/v3/extension_pb.ts";
import { ClusterLoadAssignmentSchema } from "../../../api/envoy/envoy/config/endpoint/v3/endpoint_pb.ts";
import { ListenerSchema } from "../../../api/envoy/envoy/config/listener/v3/listener_pb.ts";
import { RouteConfigurationSchema } from "../../../api/envoy/envoy/config/route/v3/route_pb.ts";
import { ScopedRouteConfigurationSchema } from "../../../api/envoy/envoy/config/route/v3/scoped_route_pb.ts";
import { RuntimeSchema } from "../../../api/envoy/envoy/service/runtime/v3/rtds_pb.ts";
import { redacted } from "../../ir/redaction.ts";
import type { Resource, ResourceType } from "../resource.ts";
import { PACKED } from "./common.ts";

export const RESOURCE_SCHEMAS: Record<Exclude<ResourceType, "secrets">, DescMessage> = {
  listeners: ListenerSchema,
  routes: RouteConfigurationSchema,
  scopes: ScopedRouteConfigurationSchema,
  clusters: ClusterSchema,
  endpoints: ClusterLoadAssignmentSchema,
  extensions: TypedExtensionConfigSchema,
  runtime: RuntimeSchema,
};

/** Returns the JSON of a message, with field names in snake case. Nothing is redacted. */
export function messageToJson<Schema extends DescMessage>(schema: Schema, message: MessageShape<Schema>): JsonValue {
  // `PACKED` has the schemas of the messages inside `Any` fields.
  return toJson(schema, message, { registry: PACKED, useProtoFieldName: true });
}

/** Decodes a resource for people to read. A secret shows as its name alone, and the credentials in a filter are redacted. */
export function resourceToJson(type: ResourceType, { name, body }: Resource): JsonValue {
  if (type === "secrets") return { name, content: "[redacted]" };
  const message = fromBinary(RESOURCE_SCHEMAS[type], body);
  if (isMessage(message, RouteConfigurationSchema)) {
    // The hosts are sent in the order of a hash. Their order means nothing to Envoy, so they are sorted for the reader.
    message.virtualHosts.sort((a, b) => (String(a.domains) < String(b.domains) ? -1 : 1));
  }
  const json = messageToJson(RESOURCE_SCHEMAS[type], message);
  // These hold the filters of access rules, with their passwords and keys.
  return type === "extensions" || type === "routes" ? (redacted(json) as JsonValue) : json;
}
