import { isIPv6 } from "node:net";
import type { Translating } from "../../internal/admin/inputs.ts";
import { Graph } from "../../internal/collection/graph.ts";
import { Input } from "../../internal/collection/input.ts";
import type { ConfigLayers } from "../../internal/ir/gateway.ts";
import type { ProxyReport } from "../../internal/ir/report.ts";
import { Provider } from "../../internal/provider/provider.ts";
import { KubernetesFleet } from "../../internal/proxy/kubernetes/fleet.ts";
import { wantedStatus } from "../../internal/status/wanted.ts";
import type { Remembered } from "../../internal/translator/policy/traffic/protected-traffic.ts";
import type { Settings } from "../../internal/translator/settings.ts";
import { translate, type Translation } from "../../internal/translator/translator.ts";
import type { XdsProtocol } from "../../internal/xds/build/bootstrap.ts";
import { buildResources } from "../../internal/xds/build/build.ts";
import type { Resources } from "../../internal/xds/resource.ts";
import { DEFAULT_NAMESPACE, type TranslationFlags } from "./flags.ts";

/** Everything from a source's objects to status and xDS bytes. It does no I/O. */
export interface Pipeline extends Translating {
  readonly graph: Graph;
  /** Where local processes report. */
  readonly reports: Input<ProxyReport>;
  /** The last valid settings of their Gateways. */
  readonly savedConfigs: Input<ConfigLayers>;
  /** What each TrafficPolicy protected as of the last batch. */
  readonly memory: Input<Remembered>;
  /** Set if the proxies are pods. */
  readonly fleet: KubernetesFleet | undefined;
  readonly routes: Translation["routes"];
  readonly wantedIssuers: Translation["wantedIssuers"];
  readonly resources: Resources;
}

export interface PipelineOptions extends TranslationFlags {
  readonly source: "files" | "kubernetes";
  readonly proxies: Settings["proxies"];
  readonly namespace?: string;
  readonly proxyImage?: string;
  readonly watchNamespaces?: readonly string[];
  /** To translate as another Postern would. */
  readonly settings?: Partial<Settings>;
  readonly allowExternalBackends?: boolean;
  readonly allowUnverifiedTls?: boolean;
  readonly xdsProtocol?: XdsProtocol;
}

/** Every address of a pod. A cluster whose API server has an IPv6 address gives its pods one too. */
function podAddress(): string {
  return isIPv6(process.env["KUBERNETES_SERVICE_HOST"] ?? "") ? "::" : "0.0.0.0";
}

export function createPipeline(options: PipelineOptions): Pipeline {
  const { proxies, source, namespace = DEFAULT_NAMESPACE } = options;
  const graph = new Graph();
  const acceptClasses = options.class?.length ? "all" : options.acceptClasses;
  const provider = new Provider(graph, acceptClasses);
  const reports = new Input<ProxyReport>(graph, "processReports");
  const savedConfigs = new Input<ConfigLayers>(graph, "configsInMemory");
  const memory = new Input<Remembered>(graph, "protectedInMemory");
  const fleet = proxies === "kubernetes" ? new KubernetesFleet(graph) : undefined;

  const bindAddress = options.bind ?? (fleet ? podAddress() : "127.0.0.1");
  const settings = {
    proxies,
    bindAddress,
    externalBackends: source === "files" || !!options.allowExternalBackends,
    unverifiedTls: source === "files" || !!options.allowUnverifiedTls,
    operatorNamespace: namespace,
    ...options.settings,
  };
  const feedback = proxies === "process" ? { savedConfigs, reportsOn: () => reports } : (fleet ?? { savedConfigs });
  const { ir, routes, status, wantedIssuers, protectedTraffic } = translate(provider.table, settings, memory, feedback);
  // Subscribers hear of a batch before the next begins, so the one that loses a target always finds it here.
  protectedTraffic.changes.subscribe((batch) => batch.forEach(({ key, value }) => memory.set(key, value)));
  return {
    graph,
    provider,
    operator: { settings, acceptClasses, proxyImage: options.proxyImage, watchNamespaces: options.watchNamespaces },
    table: provider.table,
    reports,
    savedConfigs,
    memory,
    fleet,
    ir,
    routes,
    wantedIssuers,
    statuses: wantedStatus(provider, status),
    resources: buildResources(ir, options.xdsProtocol),
  };
}
