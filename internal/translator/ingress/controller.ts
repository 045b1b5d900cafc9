// Reads what the operator says about one class of Ingresses: a ProxyConfig's `ingress`, and the ConfigMap of ingress-nginx that
// it names. The result stands for one ingress-nginx controller.
import type { ProxyConfigSpec } from "../../../api/v1alpha1/proxy-config.ts";
import type { Collection } from "../../collection/collection.ts";
import { derive, type Read } from "../../collection/derive.ts";
import { expand } from "../../collection/expand.ts";
import { Index } from "../../collection/index.ts";
import { Field } from "../../object/field.ts";
import { Problem } from "../../object/problem.ts";
import { keyOf, type NamespacedName, type ObjectRef, refTo } from "../../object/ref.ts";
import type { ConfigMapData } from "../../table/ingress.ts";
import { type ObjectMeta, oldestFirst, type ProxyConfig } from "../../table/resources.ts";
import type { ProvidedTable } from "../../table/table.ts";
import { readDefaults } from "./annotations/read.ts";
import type { AnnotationValues } from "./annotations/table.ts";
import { type ConfigValues, readConfig } from "./config-map.ts";
import { CLOSED, Findings } from "./findings.ts";
import { gatewayDefaults } from "./policy/defaults.ts";
import type { PolicySpec } from "./drafts.ts";

export type IngressSpec = NonNullable<ProxyConfigSpec["ingress"]>;

export interface IngressController {
  /** That of the ProxyConfig. */
  readonly metadata: ObjectMeta;
  readonly spec: IngressSpec;
  readonly gateways: readonly NamespacedName[];
  /** Whether it also serves the Ingresses that name no class. */
  readonly isDefault: boolean;
  /** The values of the annotations that an Ingress leaves out. */
  readonly annotations: AnnotationValues;
  readonly config: ConfigValues;
  /** The settings that all its routes share. */
  readonly defaults: PolicySpec;
  /** What is wrong with the ConfigMap, or is served differently. */
  readonly problems: readonly Problem[];
  /** Set if every path is closed: the first of `problems` that does so. */
  readonly closedBy?: Problem;
}

export interface Controllers {
  /** By the name of the class. */
  readonly all: Collection<IngressController>;
  /** Returns the controller that serves an Ingress which names this class, or none. */
  find(read: Read, className: string | undefined): IngressController | undefined;
}

/** Of several ProxyConfigs for one class, the oldest counts. */
export function ingressControllers(table: ProvidedTable, operatorNamespace: string): Controllers {
  const classNames = expand(
    "ingressClassNames",
    [table.proxyConfigs],
    ({ metadata, spec }) => (spec.ingress && metadata.namespace === operatorNamespace ? [spec.ingress.className] : []),
    String,
  );
  const all = derive("ingressControllers", classNames, (className, read) => {
    const [oldest] = read
      .lookup(table.proxyConfigsByNamespace, operatorNamespace)
      .filter(({ spec }) => spec.ingress?.className === className)
      .sort((a, b) => oldestFirst(a.metadata, b.metadata));
    return oldest?.spec.ingress && readController(table, read, oldest, oldest.spec.ingress);
  });
  const byDefault = new Index(all, ({ isDefault }) => String(isDefault));
  return { all, find: (read, className) => (className ? read.get(all, className) : read.lookup(byDefault, "true")[0]) };
}

function readController(
  table: ProvidedTable,
  read: Read,
  { metadata, spec: { gateways = [] } }: ProxyConfig,
  spec: IngressSpec,
): IngressController {
  const { className, configMapRef, watchWithoutClass, waive = [] } = spec;
  const proxyConfig = refTo("ProxyConfig", metadata);
  const findings = new Findings(configMapRef ? refTo("ConfigMap", configMapRef) : proxyConfig, waive);
  const data = configMapRef && read.get(table.configMapData, keyOf(configMapRef));
  if (configMapRef && !data) findings.add(missingConfigMap(proxyConfig, configMapRef));

  const annotations = readDefaults(data ?? {}, findings);
  const config = readConfig(data ?? {}, findings);
  const dataOf = (key: string): ConfigMapData | undefined => read.get(table.configMapData, key);
  const defaults = gatewayDefaults(annotations, config, dataOf, findings);
  const { problems } = findings;
  const isDefault = !!(watchWithoutClass || read.get(table.ingressClasses, className)?.isDefault);
  return {
    metadata,
    spec,
    gateways,
    isDefault,
    annotations,
    config,
    defaults,
    problems,
    closedBy: problems.find(({ reason }) => reason === CLOSED),
  };
}

/** The ConfigMap may hold an IP list or an auth server for every path, so nothing is served without it. */
function missingConfigMap(proxyConfig: ObjectRef, configMap: NamespacedName): Problem {
  const field = Field.of(proxyConfig, "spec", "ingress", "configMapRef");
  const message = `${field} names ConfigMap ${keyOf(configMap)}, which does not exist or is over 64 KiB. It may guard paths, so every Ingress answers 503. Create it, or remove the field.`;
  return new Problem(field, CLOSED, message);
}
