// Fills in the defaults for whatever TrafficPolicies do not set in a backend's `tuning`, such as its connect timeout.
// The xDS encoder and `postern explain` both read the result.
import type { Backend, ConnectionSettings } from "../../ir/backend.ts";
import { DEFAULTS, orDefault } from "../defaults.ts";

const HTTP_AND_TCP_DEFAULTS: ConnectionSettings = {
  connectMs: DEFAULTS.connectMs,
  keepAliveMs: DEFAULTS.keepAliveMs,
  algorithm: DEFAULTS.algorithm,
  retry: DEFAULTS.retry,
};

const UDP_DEFAULTS: ConnectionSettings = { ...HTTP_AND_TCP_DEFAULTS, algorithm: DEFAULTS.udpAlgorithm };

/** Returns a backend's connection settings. Backends without tuning, which are most, share one object. */
export function connectionSettingsOf({ protocol, tuning }: Backend): ConnectionSettings {
  const defaults = protocol === "udp" ? UDP_DEFAULTS : HTTP_AND_TCP_DEFAULTS;
  if (!tuning) return defaults;
  return {
    ...defaults,
    connectMs: orDefault(tuning.connectMs, defaults.connectMs),
    keepAliveMs: orDefault(tuning.keepAliveMs, defaults.keepAliveMs),
    algorithm: orDefault(tuning.algorithm, defaults.algorithm),
  };
}
