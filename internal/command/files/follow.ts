// Follows manifest files for `postern dashboard -f`, and answers the dashboard's questions about them as a running
// Postern's admin API would. It runs no proxy and uses no network.
import { tap } from "rxjs";
import { localReplica } from "../../admin/client.ts";
import { explainEndpoint } from "../../admin/endpoints.ts";
import { runAtOnce } from "../../collection/slices.ts";
import type { TranslationOptions } from "../../controller/options.ts";
import { createPipeline } from "../../controller/pipeline.ts";
import { overviewEndpoint } from "../../inspect/overview/endpoint.ts";
import type { ReplicaView } from "../../inspect/overview/fleet.ts";
import { describingRules } from "../../inspect/overview/rule-details.ts";
import type { ReplicaTraffic } from "../../inspect/traffic/model.ts";
import { type FileReport, watchFiles } from "../../provider/files/source.ts";
import type { SourceHealth } from "../../provider/source.ts";
import type { Replicas } from "../cluster/replicas.ts";
import type { ManifestOptions } from "../options.ts";
import { addPlaceholderIssuers, addPlaceholderSecrets } from "./placeholders.ts";

/** Resolves, once the files have been read, with a single replica that lives in this process. */
export function followFiles(
  paths: readonly string[],
  options: TranslationOptions & Pick<ManifestOptions, "assumeSecrets">,
): Promise<Replicas> {
  const pipeline = createPipeline({ ...options, source: "files", proxies: "none" });
  let latestReport: FileReport;
  let stale: SourceHealth["stale"] = [];
  const replica = localReplica({
    explain: explainEndpoint(pipeline),
    overview: overviewEndpoint(pipeline, () => latestReport),
    // There are no proxies to list. `stale` is how the page learns that the files can no longer be followed.
    fleet: (): ReplicaView => ({ streams: [], pods: [], health: { unsynced: [], stale } }),
    rules: (query) => runAtOnce(describingRules(pipeline, query.get("route") ?? "")),
    traffic: (): ReplicaTraffic => ({
      proxies: 0,
      isStarting: false,
      gaps: [],
      tallies: [],
      isSampled: false,
      failures: [],
    }),
  });

  // Each flush translates what has changed. Only then is it known which Secrets and OIDC issuers need placeholders.
  function translate(report: FileReport): void {
    latestReport = report;
    pipeline.graph.flush();
    addPlaceholderSecrets(pipeline, new Map(), () => !!options.assumeSecrets);
    pipeline.graph.flush();
    addPlaceholderIssuers(pipeline);
    pipeline.graph.flush();
  }

  return new Promise((resolve, reject) => {
    const watching = watchFiles({ paths, classes: options.class ?? [] }, pipeline.provider)
      .pipe(tap(translate))
      .subscribe({
        next: () => resolve({ list: async () => [replica], close: () => watching.unsubscribe() }),
        error(error: Error) {
          // Before the first read this fails the command. After it, the page shows that it is out of date.
          stale = [{ kind: "the files", reason: error.message }];
          reject(error);
        },
      });
  });
}
