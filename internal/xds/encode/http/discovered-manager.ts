// Moves the HTTP connection manager of an HTTPS filter chain out of its listener, into an ECDS resource of its own.
//
// When one chain of a listener changes, Envoy hashes and compares every other chain several times, field by field. A port
// may have thousands, and the connection manager is most of each.
//
// Envoy can build a connection manager only while its listener warms, or it would never ask for the manager's routes. So
// such a resource is never changed: its name ends in a hash of its contents, and new settings make a new chain, which
// drains the old one. It is never removed either, and Envoy unsubscribes once the chain has drained.
import { TypedExtensionConfigSchema } from "../../../../api/envoy/envoy/config/core/v3/extension_pb.ts";
import type { FilterSchema } from "../../../../api/envoy/envoy/config/listener/v3/listener_components_pb.ts";
import { HttpConnectionManagerSchema } from "../../../../api/envoy/envoy/extensions/filters/network/http_connection_manager/v3/http_connection_manager_pb.ts";
import type { FilterChain } from "../../../ir/gateway.ts";
import { digest, type Resource } from "../../resource.ts";
import { routesNameOf } from "../../shards.ts";
import { discovered, encode, type Extension, type Init } from "../common.ts";
import type { ChainSettings } from "./connection-manager.ts";

const PREFIX = "connection-manager:";

/** Whether the ECDS resource of this name is a connection manager. */
export function isManagerName(name: string): boolean {
  return name.startsWith(PREFIX);
}

/**
 * Whether the chain's connection manager travels by ECDS. A port has at most one HTTP chain without a hostname, and few
 * that use scoped RDS. Those keep theirs inline. Which chains use scoped RDS differs between proxies, and ECDS resources do not.
 */
export function discoversManager(
  { type, name, routes = name, serverName = "*" }: FilterChain,
  { scopedChains }: ChainSettings,
): boolean {
  return type === "http" && serverName !== "*" && !scopedChains?.includes(routesNameOf(routes));
}

/** Returns the ECDS resource that holds `manager`, and the filter that stands for it in the chain. */
export function discoveredManager(
  chain: FilterChain,
  { gateway }: ChainSettings,
  manager: Extension,
): { resource: Resource; filter: Init<typeof FilterSchema> } {
  const typedConfig = manager.configType.value;
  const version = digest(typedConfig.value);
  const name = `${PREFIX}${chain.name}:${version}`;
  return {
    resource: { gateway, name, version, body: encode(TypedExtensionConfigSchema, { name, typedConfig }) },
    filter: discovered(name, HttpConnectionManagerSchema),
  };
}
