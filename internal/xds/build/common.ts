import { create, createMutableRegistry, type DescMessage, type MessageInitShape, toBinary } from "@bufbuild/protobuf";
import { type Any, anyPack, type Duration, durationFromMs } from "@bufbuild/protobuf/wkt";
import type { AddressSchema, SocketAddress_Protocol } from "../../../api/envoy/envoy/config/core/v3/address_pb.ts";
import { DataSourceSchema } from "../../../api/envoy/envoy/config/core/v3/base_pb.ts";
import {
  ApiVersion,
  type ConfigSourceSchema,
  type ExtensionConfigSourceSchema,
} from "../../../api/envoy/envoy/config/core/v3/config_source_pb.ts";
import { HttpUriSchema } from "../../../api/envoy/envoy/config/core/v3/http_uri_pb.ts";
import {
  FractionalPercent_DenominatorType,
  type FractionalPercentSchema,
} from "../../../api/envoy/envoy/type/v3/percent_pb.ts";

export type Init<Schema extends DescMessage> = MessageInitShape<Schema>;

export function encode<Schema extends DescMessage>(schema: Schema, init: Init<Schema>): Uint8Array {
  return toBinary(schema, create(schema, init));
}

/** Every kind of message that has been packed into an `Any`. Showing one as JSON takes its schema. */
export const PACKED = createMutableRegistry();

export function pack<Schema extends DescMessage>(schema: Schema, init: Init<Schema>): Any {
  if (!PACKED.getMessage(schema.typeName)) PACKED.add(schema);
  return anyPack(schema, create(schema, init));
}

/** The shape in which Envoy takes a filter, a transport socket and most other extensions. */
export interface Extension {
  readonly name: string;
  readonly configType: { readonly case: "typedConfig"; readonly value: Any };
}

export function extension<Schema extends DescMessage>(name: string, schema: Schema, init: Init<Schema>): Extension {
  return { name, configType: { case: "typedConfig", value: pack(schema, init) } };
}

/** The shape that some fields want instead. */
export function typedExtension({ name, configType }: Extension): { name: string; typedConfig: Any } {
  return { name, typedConfig: configType.value };
}

export function seconds(count: number): Duration {
  return durationFromMs(Math.round(count * 1000));
}

export function optionalMs(count: number | undefined): Duration | undefined {
  return count === undefined ? undefined : durationFromMs(count);
}

export function socketAddress(
  address: string,
  port: number,
  protocol?: SocketAddress_Protocol,
): Init<typeof AddressSchema> {
  return {
    address: {
      case: "socketAddress",
      value: { address, protocol, portSpecifier: { case: "portValue", value: port }, ipv4Compat: address === "::" },
    },
  };
}

/** A path that begins with @ is in Linux's abstract namespace, and needs no file. */
export function unixSocket(path: string): Init<typeof AddressSchema> {
  return { address: { case: "pipe", value: { path } } };
}

/**
 * Waits for the resource without limit, so that nothing goes live without its routes or certificate.
 * These bytes must not change between releases: Envoy tells its secret providers apart by them.
 */
export const FROM_ADS: Init<typeof ConfigSourceSchema> = {
  configSourceSpecifier: { case: "ads", value: {} },
  resourceApiVersion: ApiVersion.V3,
  initialFetchTimeout: seconds(0),
};

export function fraction(perMillion: number): { defaultValue: Init<typeof FractionalPercentSchema> } {
  return { defaultValue: { numerator: perMillion, denominator: FractionalPercent_DenominatorType.MILLION } };
}

/** For where Envoy reads a format string, in which `%` begins a command. */
export function literal(text: string): string {
  return text.replaceAll("%", "%%");
}

export function inline(text: string): Init<typeof DataSourceSchema> {
  return { specifier: { case: "inlineString", value: text } };
}

/** A filter whose settings travel by ECDS. */
export function discovered(
  name: string,
  { typeName }: DescMessage,
): { name: string; configType: { case: "configDiscovery"; value: Init<typeof ExtensionConfigSourceSchema> } } {
  const typeUrls = [`type.googleapis.com/${typeName}`];
  return { name, configType: { case: "configDiscovery", value: { configSource: FROM_ADS, typeUrls } } };
}

export function httpUri(uri: string, cluster: string, timeout: Duration): Init<typeof HttpUriSchema> {
  return { uri, httpUpstreamType: { case: "cluster", value: cluster }, timeout };
}
