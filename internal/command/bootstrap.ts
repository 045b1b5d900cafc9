// `postern bootstrap`: builds the bootstrap configuration for an Envoy that the user starts on this machine, so that
// it connects to a Postern that runs with `--proxies none`.
import { xdsAddressForUsersEnvoys } from "../controller/local-xds.ts";
import type { XdsOptions } from "../controller/options.ts";
import { localCapacity } from "../proxy/process/capacity.ts";
import { bootstrap } from "../xds/encode/bootstrap.ts";

/** Returns the bootstrap as JSON data. `gateway` is the NAMESPACE/NAME of the Gateway that the Envoy is to serve. */
export function localBootstrap(gateway: string, options: XdsOptions): unknown {
  const capacity = localCapacity();
  return bootstrap({ gateway, protocol: options.xdsProtocol, capacity, ...xdsAddressForUsersEnvoys(options) });
}
