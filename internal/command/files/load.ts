// Translates manifest files once, with no proxy and no network, for the commands that answer a question and exit. It
// builds the same pipeline as a running Postern does, fills it from the files, and returns it with every stage
// computed. The pipeline is the incremental translator.
// Its `graph.flush()` recomputes whatever depends on changed inputs.
import type { TranslationOptions } from "../../controller/options.ts";
import { createPipeline, type Pipeline, type PipelineOptions, type PipelineToIr } from "../../controller/pipeline.ts";
import type { Inputs } from "../../inspect/inputs.ts";
import { formatFileProblem } from "../../provider/files/file-problem.ts";
import type { FileReport } from "../../provider/files/inventory.ts";
import { makerOf } from "../../provider/files/repository/maker-of.ts";
import {
  type ManifestSet,
  NO_MANIFESTS,
  readRepository,
  type Repository,
} from "../../provider/files/repository/repository.ts";
import { readFiles } from "../../provider/files/source.ts";
import type { Settings } from "../../translator/settings.ts";
import type { ManifestOptions } from "../options.ts";
import { applyFiles } from "./apply.ts";
import { type Assumption, assumeObjects } from "./assumptions.ts";
import { repositoryHints } from "./coverage.ts";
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
  /** The keys of the Secrets that were made up. */
  readonly assumed: readonly string[];
  /** The missing objects that are taken to exist, since something in the files makes them. */
  readonly assumptions: readonly Assumption[];
  /** What the files were read from, if they were all translated together. */
  readonly repository?: Repository;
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
  const repository = await readRepository(paths, options);
  return { ...(await loadSet(repository.whole, options)), repository };
}

/** The same for files that have been read. With `NO_MANIFESTS`, it translates the earlier objects alone. */
export function loadSet(set: ManifestSet, options: LoadOptions): Promise<Loaded> {
  const { over, replacing } = options;
  const earlier = over ?? replacing;
  const files = { paths: [], parsed: set.files, classes: options.class ?? [] };
  const fill = (pipeline: Pipeline): Promise<FileReport> =>
    earlier ? applyFiles(pipeline, files, earlier, { prune: !over }) : readFiles(files, pipeline.provider);
  return load(createPipeline, options, fill, set);
}

/** The same for objects from anywhere. `fill` puts them into the pipeline, and `set` says what else will exist. */
export async function load<Stages extends PipelineToIr>(
  create: (options: PipelineOptions) => Stages,
  options: LoadOptions,
  fill: (pipeline: Stages) => Promise<FileReport> | FileReport,
  set = NO_MANIFESTS,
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
  pipeline.graph.flush();
  const assumptions = assumeObjects(pipeline, set);
  function isAssumed(key: string): boolean {
    const [namespace = "", name = ""] = key.split("/");
    const ref = { kind: "Secret", namespace, name };
    const maker = makerOf(set.makers, ref);
    if (maker) assumptions.push({ ref, maker: maker.title, match: maker.match });
    return !!maker || !!options.assumeSecrets;
  }

  // Which Secrets and issuers are needed is known only after a translation, and adding them takes another.
  pipeline.graph.flush();
  const assumed = addPlaceholderSecrets(pipeline, new Map(over?.secrets), isAssumed);
  pipeline.graph.flush();
  if (!options.withoutIssuers) addPlaceholderIssuers(pipeline);
  pipeline.graph.flush();
  return { ...pipeline, report, failures, assumed, assumptions, isOverCluster: !!over };
}

export function loadMessages({ report, failures, repository, assumptions }: Loaded): LoadMessages {
  return {
    errors: [...report.problems.map(formatFileProblem), ...failures],
    hints: [...report.hints, ...(repository ? repositoryHints(repository, assumptions) : [])],
  };
}
