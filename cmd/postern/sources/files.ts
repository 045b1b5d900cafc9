// Translates manifest files once, with no proxy and no network.
import type { Inputs } from "../../../internal/admin/inputs.ts";
import type { FileReport } from "../../../internal/provider/files/inventory.ts";
import { formatMistake } from "../../../internal/provider/files/mistake.ts";
import type { PartCache } from "../../../internal/provider/files/parts.ts";
import { readFiles } from "../../../internal/provider/files/source.ts";
import type { Settings } from "../../../internal/translator/settings.ts";
import type { SourceFlags, TranslationFlags } from "../flags.ts";
import { createPipeline, type Pipeline } from "../pipeline.ts";
import { writeErrors } from "../terminal.ts";
import { applyFiles } from "./apply.ts";
import { standInIssuers, standInSecrets } from "./stand-ins.ts";

export interface Loaded extends Pipeline {
  readonly report: FileReport;
  /** Postern's own, each confined to one object. */
  readonly failures: readonly string[];
  /** The keys of the Secrets that `assumeSecrets` made up. */
  readonly assumed: readonly string[];
  readonly isOverCluster: boolean;
}

export interface LoadOptions extends TranslationFlags, SourceFlags {
  /** The files are applied over these objects, with their operator's settings. */
  readonly over?: Inputs;
  /** The files take the place of these. Either way, an object keeps its age, and a new one is the newest. */
  readonly replacing?: Inputs;
  readonly cache?: PartCache;
  /** Who would run Envoy. */
  readonly proxies?: Settings["proxies"];
  /** Leaves the policies that need discovery pending. */
  readonly withoutIssuers?: boolean;
}

export async function loadFiles(paths: readonly string[], options: LoadOptions): Promise<Loaded> {
  const { over, replacing, namespace, proxies, cache, ...flags } = options;
  const earlier = over ?? replacing;
  const pipeline = createPipeline({
    ...flags,
    ...earlier?.operator,
    source: "files",
    proxies: "none",
    settings: earlier?.operator.settings ?? (proxies && { proxies }),
  });
  const failures: string[] = [];
  pipeline.graph.failures.subscribe(({ key, error }) =>
    failures.push(`Postern failed on ${key}: ${(error as Error).stack}`),
  );
  const files = { paths, classes: flags.class ?? [], namespace, cache };
  const report = await (earlier ? applyFiles(pipeline, files, earlier, !over) : readFiles(files, pipeline.provider));
  pipeline.graph.flush();
  const assumed = await standInSecrets(pipeline, new Map(over?.secrets), !!flags.assumeSecrets);
  pipeline.graph.flush();
  if (!flags.withoutIssuers) standInIssuers(pipeline);
  pipeline.graph.flush();
  return { ...pipeline, report, failures, assumed, isOverCluster: !!over };
}

/** On standard error. What was refused is left out of the answer, so the exit status says so. */
export function reportMistakes({ report: { mistakes, hints }, failures }: Loaded): void {
  const errors = [...mistakes.map(formatMistake), ...failures];
  writeErrors([...errors, ...hints.map((hint) => `Hint: ${hint}`)]);
  if (errors.length > 0) process.exitCode = 1;
}
