import { Graph } from "../../internal/collection/graph.ts";
import { Input } from "../../internal/collection/input.ts";
import type { ProxyReport } from "../../internal/ir/report.ts";
import { Provider } from "../../internal/provider/provider.ts";
import { wantedStatus } from "../../internal/status/wanted.ts";
import { type Statuses, translate, type Translation } from "../../internal/translator/translator.ts";
import { buildResources } from "../../internal/xds/build/build.ts";
import type { Resources } from "../../internal/xds/resource.ts";
import type { TranslationFlags } from "./flags.ts";

/** Everything from a source's objects to status and xDS bytes. It does no I/O. */
export interface Pipeline {
  readonly graph: Graph;
  readonly provider: Provider;
  readonly reports: Input<ProxyReport>;
  readonly ir: Translation["ir"];
  readonly statuses: Statuses;
  readonly resources: Resources;
}

export interface PipelineOptions extends TranslationFlags {
  readonly source: "files" | "kubernetes";
  readonly proxies: "process" | "none";
}

export function createPipeline(options: PipelineOptions): Pipeline {
  const graph = new Graph();
  const provider = new Provider(graph, options.class?.length ? "all" : options.acceptClasses);
  const reports = new Input<ProxyReport>(graph, "proxyReports");
  const settings = { bindAddress: options.bind, externalNames: options.source === "files" };
  const { ir, status } = translate(provider.table, settings, options.proxies === "none" ? undefined : reports);
  return { graph, provider, reports, ir, statuses: wantedStatus(provider, status), resources: buildResources(ir) };
}
