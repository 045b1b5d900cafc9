// Small helpers that every encoder uses to build Envoy's protobuf messages: packing extensions, durations, addresses and
// references to other xDS resources.
import {
  create,
  createMutableRegistry,
  type DescMessage,
  fromBinary,
  type MessageInitShape,
  type MessageShape,
  toBinary,
} from "@bufbuild/protobuf";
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

/** The plain object from which a message of this schema is made. Any of its fields may be left out. */
export type Init<Schema extends DescMessage> = MessageInitShape<Schema>;

/** Returns a message in protobuf's binary form. */
export function encode<Schema extends DescMessage>(schema: Schema, init: Init<Schema>): Uint8Array {
  return toBinary(schema, create(schema, init));
}

/** Returns a deep copy. The library's `clone` throws on half of a surrogate pair, which encoding turns into U+FFFD, as the API server does. */
export function copyOf<Schema extends DescMessage>(schema: Schema, init: Init<Schema>): MessageShape<Schema> {
  return fromBinary(schema, encode(schema, init));
}

/** The schemas of all the messages that `pack` has put into an `Any`. Showing an `Any` as JSON takes its schema. */
export const PACKED = createMutableRegistry();

/** Wraps a message in an `Any`, which is how Envoy takes the settings of an extension. */
export function pack<Schema extends DescMessage>(schema: Schema, init: Init<Schema>): Any {
  if (!PACKED.getMessage(schema.typeName)) PACKED.add(schema);
  return anyPack(schema, create(schema, init));
}

/** The shape in which Envoy takes a filter, a transport socket and most other extensions. */
export interface Extension {
  readonly name: string;
  readonly configType: { readonly case: "typedConfig"; readonly value: Any };
}

/** Makes an extension, such as a filter, from its name and its settings. */
export function extension<Schema extends DescMessage>(name: string, schema: Schema, init: Init<Schema>): Extension {
  return { name, configType: { case: "typedConfig", value: pack(schema, init) } };
}

/** Converts an extension to a `TypedExtensionConfig`, which some of Envoy's fields take instead. */
export function typedExtension({ name, configType }: Extension): { name: string; typedConfig: Any } {
  return { name, typedConfig: configType.value };
}

/** Returns a duration of `count` seconds, rounded to a millisecond. */
export function seconds(count: number): Duration {
  return durationFromMs(Math.round(count * 1000));
}

/** Returns a duration of `count` milliseconds, or undefined, which leaves Envoy's default in force. */
export function optionalMs(count: number | undefined): Duration | undefined {
  return count === undefined ? undefined : durationFromMs(count);
}

/** Returns an IP address with a port. The address `::` takes IPv4 connections too. */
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

/** Returns the address of a Unix socket. A path that begins with @ is in Linux's abstract namespace, and needs no file. */
export function unixSocket(path: string): Init<typeof AddressSchema> {
  return { address: { case: "pipe", value: { path } } };
}

/**
 * Tells Envoy to get a resource over its ADS stream, and to wait for it without limit (an `initial_fetch_timeout` of
 * 0), so that nothing goes live without its routes or certificate. These bytes must not change between releases: Envoy
 * tells its secret providers apart by them.
 */
export const FROM_ADS: Init<typeof ConfigSourceSchema> = {
  configSourceSpecifier: { case: "ads", value: {} },
  resourceApiVersion: ApiVersion.V3,
  initialFetchTimeout: seconds(0),
};

/** Returns a share of requests, in parts per million, as a `RuntimeFractionalPercent`. */
export function fraction(perMillion: number): { defaultValue: Init<typeof FractionalPercentSchema> } {
  return { defaultValue: { numerator: perMillion, denominator: FractionalPercent_DenominatorType.MILLION } };
}

/** Escapes text for a field that Envoy reads as a format string, in which `%` begins a command. */
export function literal(text: string): string {
  return text.replaceAll("%", "%%");
}

/** Returns a `DataSource` that holds `text` itself, and not a file's name. */
export function inline(text: string): Init<typeof DataSourceSchema> {
  return { specifier: { case: "inlineString", value: text } };
}

/** Makes a filter whose settings Envoy gets by ECDS, from the resource of the same name. The schema is that of those settings. */
export function discovered(
  name: string,
  { typeName }: DescMessage,
): { name: string; configType: { case: "configDiscovery"; value: Init<typeof ExtensionConfigSourceSchema> } } {
  const typeUrls = [`type.googleapis.com/${typeName}`];
  return { name, configType: { case: "configDiscovery", value: { configSource: FROM_ADS, typeUrls } } };
}

/** Returns the `HttpUri` by which a filter calls a server through a cluster. */
export function httpUri(uri: string, cluster: string, timeout: Duration): Init<typeof HttpUriSchema> {
  return { uri, httpUpstreamType: { case: "cluster", value: cluster }, timeout };
}
