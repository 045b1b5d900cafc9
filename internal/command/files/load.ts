// Translates manifest files once, with no proxy and no network, for the commands that answer a question and exit. It
// builds the same pipeline as a running Postern does, fills it from the files, and returns it with every stage
// computed. The pipeline is the incremental translator.
// Its `graph.flush()` recomputes whatever depends on changed inputs.
import type { TranslationOptions } from "../../controller/options.ts";
import { createPipeline, type Pipeline, type PipelineOptions, type PipelineToIr } from "../../controller/pipeline.ts";
import type { Inputs } from "../../inspect/inputs.ts";
import { formatFileProblem } from "../../provider/files/file-problem.ts";
import type { FileReport } from "../../provider/files/inventory.ts";
import type { PartCache } from "../../provider/files/parts.ts";
import { readFiles } from "../../provider/files/source.ts";
import type { Settings } from "../../translator/settings.ts";
import type { ManifestOptions } from "../options.ts";
import { applyFiles } from "./apply.ts";
import { addPlaceholderIssuers, addPlaceholderSecrets } from "./placeholders.ts";

/** A pipeline that has translated some files. */
export type Loaded = Pipeline & Loading;

/** The same without the xDS resources, which take time to encode. */
export type LoadedToIr = PipelineToIr & Loading;

interface Loading {
  /** The mistakes in the files, and the file and line of each object. */
  readonly report: FileReport;
  /** The exceptions of Postern's own code, each of which was confined to one object. */
  readonly failures: readonly string[];
  /** The keys of the Secrets that `assumeSecrets` made up. */
  readonly assumed: readonly string[];
  /** Whether the files were applied over a cluster's objects. */
  readonly isOverCluster: boolean;
}

export interface LoadOptions extends TranslationOptions, ManifestOptions {
  /** A cluster's objects and settings. The files are applied over them, and what the files lack stays. */
  readonly over?: Inputs;
  /**
   * The objects of an earlier version of the files. What the files now lack is gone. As with `over`, an object that was
   * there keeps its age, and a new one is the newest.
   */
  readonly replacing?: Inputs;
  /** Spares two loads from parsing the same text twice. */
  readonly cache?: PartCache;
  /** Where Envoy would run. */
  readonly proxies?: Settings["proxies"];
  /** Makes up no answers from OIDC issuers, which leaves the policies that need discovery pending. */
  readonly withoutIssuers?: boolean;
  /** Postern's own namespace, if it is not the default one. */
  readonly operatorNamespace?: string;
}

/** What a command prints on standard error about the files that it loaded. */
export interface LoadMessages {
  /**
   * Errors in the files, and Postern's own exceptions. The objects concerned are missing from the answer, so it exits
   * with 1.
   */
  readonly errors: readonly string[];
  readonly hints: readonly string[];
}

/** Reads and translates the files, over any earlier objects, with placeholders for Secrets and OIDC issuers. */
export async function loadFiles(paths: readonly string[], options: LoadOptions): Promise<Loaded> {
  const { over, replacing, namespace, cache } = options;
  const earlier = over ?? replacing;
  const files = { paths, classes: options.class ?? [], namespace, cache };
  return load(createPipeline, options, (pipeline) =>
    earlier ? applyFiles(pipeline, files, earlier, { prune: !over }) : readFiles(files, pipeline.provider),
  );
}

/** The same for objects from anywhere. `fill` puts them into the pipeline. */
export async function load<Stages extends PipelineToIr>(
  create: (options: PipelineOptions) => Stages,
  options: LoadOptions,
  fill: (pipeline: Stages) => Promise<FileReport> | FileReport,
): Promise<Stages & Loading> {
  const { over, replacing, proxies, ...translation } = options;
  const earlier = over ?? replacing;
  const pipeline = create({
    ...translation,
    namespace: options.operatorNamespace,
    // `operator` has the flags under which the earlier objects were translated. They win over the command's own.
    ...earlier?.operator,
    source: "files",
    // No proxy is run or observed. Where proxies would run reaches the translator through `settings`.
    proxies: "none",
    settings: earlier?.operator.settings ?? (proxies && { proxies }),
  });
  const failures: string[] = [];
  pipeline.graph.failures.subscribe(({ key, error }) =>
    failures.push(`Postern failed on ${key}: ${(error as Error).stack}`),
  );

  const report = await fill(pipeline);

  // Which Secrets and issuers are needed is known only after a translation, and adding them takes another.
  pipeline.graph.flush();
  const assumed = addPlaceholderSecrets(pipeline, new Map(over?.secrets), !!options.assumeSecrets);
  pipeline.graph.flush();
  if (!options.withoutIssuers) addPlaceholderIssuers(pipeline);
  pipeline.graph.flush();
  return { ...pipeline, report, failures, assumed, isOverCluster: !!over };
}

export function loadMessages({ report: { problems, hints }, failures }: Loaded): LoadMessages {
  return { errors: [...problems.map(formatFileProblem), ...failures], hints };
}
