// What the controller answers a tenant, computed in this process from a pipeline.
import { servedInputs } from "../../internal/admin/endpoints.ts";
import { runAtOnce } from "../../internal/collection/slices.ts";
import { diffTenantFiles } from "../../internal/command/tenant-diff.ts";
import type { Pipeline } from "../../internal/controller/pipeline.ts";
import type { Question } from "../../internal/inspect/explain/request.ts";
import { describingRules } from "../../internal/inspect/overview/rule-details.ts";
import { rolloutEndpoint } from "../../internal/inspect/rollout/report.ts";
import { explainingForTenant } from "../../internal/inspect/tenant/explain.ts";
import { overviewForTenant } from "../../internal/inspect/tenant/overview.ts";
import { fleetForTenant, rolloutForTenant } from "../../internal/inspect/tenant/proxies.ts";
import { Scope } from "../../internal/inspect/tenant/scope.ts";
import { tenantView } from "../../internal/inspect/tenant/view.ts";
import type { ProxyState } from "../../internal/xds/server/proxy-state.ts";
import type { XdsServer } from "../../internal/xds/server/server.ts";
import type { Manifest } from "./manifests.ts";
import { toYaml } from "./postern.ts";

/** `streams` stand for the proxies that are connected. */
export function answersFor(pipeline: Pipeline, namespace: string, streams: readonly ProxyState[] = []) {
  const health = { unsynced: [], stale: [] };
  const xds = { revision: 0, proxies: () => streams } as unknown as XdsServer;
  const origin = () => ({ type: "kubernetes" }) as const;
  const report = rolloutEndpoint({ snapshot: pipeline, xds, health: () => health, origin });
  return {
    status: () => runAtOnce(overviewForTenant(pipeline, namespace)),
    fleet: () => fleetForTenant(pipeline, namespace, { streams, pods: [], health }),
    rules: (route: string) =>
      runAtOnce(describingRules(tenantView(pipeline, new Scope(namespace, pipeline.table)), route)),
    /** Throws `BadQuestion` if the namespace uses no Gateway. */
    explain: (url: string, rest: Partial<Question> = {}) =>
      runAtOnce(explainingForTenant(pipeline, namespace, { url, ...rest })),
    /** Each title is as in "HTTPRoute shop/web". */
    wait: (...titles: string[]) => rolloutForTenant(pipeline, namespace, titles, { report, health }),
    async diff(...manifests: Manifest[]) {
      const inputs = JSON.parse(JSON.stringify(await servedInputs(pipeline, false)));
      return diffTenantFiles(inputs, namespace, { files: [["new.yaml", toYaml(manifests)]] });
    },
  };
}
