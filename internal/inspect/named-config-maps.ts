// Picks what the admin API may tell of ConfigMaps' data. To serve Ingresses, Postern holds every small ConfigMap of the
// cluster, and those often have passwords. So only what the translation reads is given out.
import { mapValues, pickBy } from "es-toolkit";
import { CREDENTIAL_NAME } from "../ir/redaction.ts";
import { keyOf } from "../object/ref.ts";
import { type ConfigMapData, type Ingress } from "../table/ingress.ts";
import type { ProxyConfig } from "../table/resources.ts";
import type { Annotation } from "../translator/ingress/annotations/definition.ts";
import * as is from "../translator/ingress/annotations/parsers.ts";
import { ANNOTATIONS } from "../translator/ingress/annotations/table.ts";
import { CONFIG_KEYS } from "../translator/ingress/config-map.ts";
import { objectsNamedBy } from "./ingress-references.ts";
import type { Inputs } from "./inputs.ts";

/** The keys of the controller's ConfigMap that Postern reads. Others hold secrets, such as ssl-session-ticket-key. */
const SETTING_KEYS: ReadonlySet<string> = new Set([
  ...Object.keys(CONFIG_KEYS),
  ...Object.values<Annotation>(ANNOTATIONS).flatMap(({ configKey }) => configKey ?? []),
]);

/** Returns the ConfigMaps that an operator's ProxyConfig names, or the controller's ConfigMap, or an Ingress. */
export function namedConfigMaps({ objects, operator }: Inputs): [string, ConfigMapData][] {
  const all = new Map(objects.ConfigMapData as [string, ConfigMapData][] | undefined);
  const named = new Map<string, ConfigMapData>();
  function add(key: string | undefined, shown: (data: ConfigMapData) => ConfigMapData): void {
    const data = key && all.get(key);
    if (key && data) named.set(key, { ...named.get(key), ...shown(data) });
  }

  const specs = ((objects.ProxyConfig ?? []) as [string, ProxyConfig][]).flatMap(([, { metadata, spec }]) =>
    metadata.namespace === operator.settings.operatorNamespace ? (spec.ingress ?? []) : [],
  );
  if (specs.length === 0) return [];
  const crossNamespaceClasses = new Set<string | undefined>();
  for (const { className, configMapRef, tcpServicesRef, udpServicesRef } of specs) {
    for (const ref of [tcpServicesRef, udpServicesRef]) add(ref && keyOf(ref), (data) => data);
    if (!configMapRef) continue;
    add(keyOf(configMapRef), (data) => pickBy(data, (_, key) => SETTING_KEYS.has(key)) as ConfigMapData);
    const settings = all.get(keyOf(configMapRef)) ?? {};
    for (const key of ["add-headers", "proxy-set-headers"]) add(settings[key]?.trim(), withoutCredentials);
    if (is.boolean.parse(settings["allow-cross-namespace-resources"] ?? "")) crossNamespaceClasses.add(className);
  }

  for (const [, ingress] of (objects.Ingress ?? []) as [string, Ingress][]) {
    const mayCross = crossNamespaceClasses.has(ingress.className ?? specs[0]?.className);
    for (const ref of objectsNamedBy(ingress, "ConfigMap"))
      if (mayCross || ref.namespace === ingress.metadata.namespace) add(keyOf(ref), withoutCredentials);
  }
  return [...named];
}

/** Takes a ConfigMap of headers. The names of CORS headers look like those of credentials, and hold none. */
function withoutCredentials(headers: ConfigMapData): ConfigMapData {
  return mapValues(headers, (value, name) =>
    CREDENTIAL_NAME.test(name) && !/^access-control-/i.test(name) ? "[redacted]" : value,
  );
}
