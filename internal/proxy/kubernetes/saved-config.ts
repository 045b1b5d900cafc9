// Saves a Gateway's last valid ProxyConfig settings in its ConfigMap, and reads them back, so that a typo in a
// parametersRef changes nothing, even across restarts. Whoever owns the Gateway's namespace may be able to edit that
// ConfigMap, and could give the pods settings that only the cluster's operator may choose. So the settings are signed.
// `ConfigLayers` has those of the GatewayClass and those of the Gateway, before they are merged.
import { createHmac } from "node:crypto";
import type { ConfigLayers } from "../../ir/gateway.ts";

const SETTINGS_ENTRY = "settings.v1.json";
const SIGNATURE_ENTRY = "settings.v1.sig";

/**
 * Returns the HMAC of the settings. The Gateway's key is signed too,
 * so that one Gateway's settings cannot be copied to another.
 */
function sign(signingKey: string, gateway: string, settings: string): string {
  return createHmac("sha256", signingKey).update(`${gateway}\n${settings}`).digest("hex");
}

/** Returns the entries to add to the ConfigMap's data. */
export function saveConfig(signingKey: string, gateway: string, config: ConfigLayers): Record<string, string> {
  const settings = JSON.stringify(config);
  return { [SETTINGS_ENTRY]: settings, [SIGNATURE_ENTRY]: sign(signingKey, gateway, settings) };
}

/** Returns the settings in a ConfigMap's data, or undefined if there are none or the signature is wrong. */
export function loadConfig(
  signingKey: string,
  gateway: string,
  data: Readonly<Record<string, string>> = {},
): ConfigLayers | undefined {
  const settings = data[SETTINGS_ENTRY];
  return settings && data[SIGNATURE_ENTRY] === sign(signingKey, gateway, settings)
    ? (JSON.parse(settings) as ConfigLayers)
    : undefined;
}
