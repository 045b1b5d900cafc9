// A Gateway's last valid settings are kept in its ConfigMap, so that a typo in a parametersRef changes nothing, even
// across restarts. A tenant may be able to edit that ConfigMap, and the settings may be privileged, so they are signed.
import { createHmac } from "node:crypto";
import type { ConfigLayers } from "../../ir/gateway.ts";

const SETTINGS = "settings.v1.json";
const SIGNATURE = "settings.v1.sig";

function sign(key: string, gateway: string, settings: string): string {
  return createHmac("sha256", key).update(`${gateway}\n${settings}`).digest("hex");
}

export function saveConfig(key: string, gateway: string, config: ConfigLayers): Record<string, string> {
  const settings = JSON.stringify(config);
  return { [SETTINGS]: settings, [SIGNATURE]: sign(key, gateway, settings) };
}

export function loadConfig(
  key: string,
  gateway: string,
  data: Readonly<Record<string, string>> = {},
): ConfigLayers | undefined {
  const settings = data[SETTINGS];
  return settings && data[SIGNATURE] === sign(key, gateway, settings)
    ? (JSON.parse(settings) as ConfigLayers)
    : undefined;
}
