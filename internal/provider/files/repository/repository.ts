// Reads a GitOps repository for the commands that answer a question and exit. Such a repository has much that is not
// applied as it is written: Helm charts, Kustomize patches, encrypted Secrets, variables, and other tools' files.
// `postern run` does not come here, since it must serve only what is real.
//
// tree.ts reads the files, layout.ts follows the Kustomizations to them, and render.ts gives each object its namespace
// and its variables. sets.ts then separates the overlays and clusters, and makers.ts finds what else will exist.
import { groupBy } from "../../../collection/group-by.ts";
import type { ObjectRef } from "../../../object/ref.ts";
import { textAt } from "../admission/schema.ts";
import { guessFromFile, guessFromText } from "../content-guess.ts";
import { contentsOf, type FileContents, unusableFile } from "../manifest-file.ts";
import { PartCache } from "../parts.ts";
import { isKustomization, toolOf } from "./builds.ts";
import { buildKustomization } from "./kustomize.ts";
import { layOut } from "./layout.ts";
import type { Maker } from "./maker-of.ts";
import { makersIn, makersInBuilds, makersInChart } from "./makers.ts";
import { noteBuilds, noteDocument, noteVariableSources } from "./opaque.ts";
import { PassedOver } from "./passed-over.ts";
import { render, type RenderedDocument } from "./render.ts";
import { type Clash, divide, withoutRepeats } from "./sets.ts";
import { isUnreadable, Tree, type TreeFile } from "./tree.ts";
import type { Variables } from "./variables.ts";

export interface RepositoryOptions {
  /** The namespace of the objects that name none. */
  readonly namespace?: string;
  /** Patterns, as in a .gitignore, of the files to pass over. */
  readonly exclude?: readonly string[];
  /** Folders to build with Kustomize, and to read besides the paths. */
  readonly kustomize?: readonly string[];
  /** Values for `${NAME}`. */
  readonly var?: Variables;
  /** Objects that will exist, though nothing in the files shows it. */
  readonly assume?: readonly ObjectRef[];
  /** Spares two reads from parsing the same text twice. */
  readonly cache?: PartCache;
}

/** Objects that are translated together. */
export interface ManifestSet {
  readonly files: readonly FileContents[];
  /** Its documents of Postern's kinds, with those that only repeat another. */
  readonly documents: readonly RenderedDocument[];
  readonly makers: readonly Maker[];
}

export interface Repository {
  /** All the objects as one set. Those that clash are duplicates there. */
  readonly whole: ManifestSet;
  /** One set for each overlay or cluster that clashes with another. Without clashes, it has only `whole`. */
  readonly sets: readonly ManifestSet[];
  readonly clashes: readonly Clash[];
  /** Every document, of any kind, once for each place to which it is deployed. */
  readonly documents: readonly RenderedDocument[];
  readonly passedOver: PassedOver;
  /** The paths that a kustomization lists, and that do not exist. */
  readonly missing: readonly { readonly kustomization: string; readonly path: string }[];
}

export const NO_MANIFESTS: ManifestSet = { files: [], documents: [], makers: [] };

/** Rejects if a path does not exist, or if Kustomize fails. */
export async function readRepository(paths: readonly string[], options: RepositoryOptions): Promise<Repository> {
  const passedOver = new PassedOver();
  const tree = new Tree(paths, { ...options, cache: options.cache ?? new PartCache() }, passedOver);
  await tree.readGiven();
  for (const folder of options.kustomize ?? [])
    tree.add(`<kustomize ${folder}>`, { text: await buildKustomization(folder) });

  const { placements, patchFiles } = await layOut(tree, options.var ?? {});
  for (const { name } of patchFiles) passedOver.add("patch", name);
  const usable = placements.filter(
    ({ file, builds }) => !builds.some(({ build }) => build.tool === "Kustomize") && !isOtherTools(file, passedOver),
  );

  const tools = new Set(
    tree.files.flatMap(({ documents }) => documents.flatMap((each) => toolOf(each.document) ?? [])),
  );
  const renderOptions = { namespace: options.namespace ?? "default", usesFlux: tools.has("Flux") };
  const documents = usable.flatMap(({ file, scope }) =>
    file.documents.map((written) => render(written, file, scope, renderOptions)),
  );
  for (const document of documents) noteDocument(document, passedOver);
  noteVariableSources(documents, passedOver);
  for (const placement of placements) noteBuilds(placement, passedOver);

  // Flux and Argo CD can choose a namespace in ways that Postern does not follow, as in an ApplicationSet.
  const defaultNamespace = options.namespace ?? (tools.size > 0 ? undefined : "default");
  const ofCharts = tree.chartFiles.flatMap((file) => makersInChart(file, `the chart ${tree.nameOf(file.chart)}`));
  function setOf(hasGroup: (group: string) => boolean): ManifestSet {
    const members = documents.filter(({ scope }) => hasGroup(scope.group));
    const byFile = groupBy(withoutRepeats(members.filter(({ opaque }) => !opaque)), ({ file }) => file);
    return {
      files: [...new Set(usable.map(({ file }) => file))].map((file) => contentsOfFile(file, byFile.get(file) ?? [])),
      documents: members.filter(({ entry, opaque }) => entry.admission.ref && !opaque),
      makers: [
        ...members.flatMap((document) => makersIn(document, defaultNamespace)),
        ...placements.filter(({ scope }) => hasGroup(scope.group)).flatMap(makersInBuilds),
        ...ofCharts,
        ...(options.assume ?? []).map(({ kind, ...rest }) => ({ title: "--assume", kinds: [kind], ...rest })),
      ],
    };
  }

  const whole = setOf(() => true);
  const { sets, clashes } = divide(documents);
  return {
    whole,
    sets: clashes.length > 0 ? sets.map((groups) => setOf((group) => groups.has(group))) : [whole],
    clashes,
    documents,
    passedOver,
    missing: placements.flatMap(({ file, builds }) =>
      builds.flatMap(({ build }) => build.missing.map((path) => ({ kustomization: file.name, path }))),
    ),
  };
}

function contentsOfFile(
  { name, error, text, findLine }: TreeFile,
  documents: readonly RenderedDocument[],
): FileContents {
  const contents = contentsOf(name, documents, findLine);
  return error ? { ...contents, refused: [unusableFile(name, error, guessFromFile(text))] } : contents;
}

/**
 * Whether a file has nothing for Postern. One that cannot be read counts only if it can be seen to have none of Postern's
 * kinds, is no kustomization, and was not named by the user.
 */
function isOtherTools(file: TreeFile, passedOver: PassedOver): boolean {
  const { name, isNamed, text, documents } = file;
  if (isNamed || text === undefined) return false;
  const problems = documents.flatMap(({ entry }) => entry.admission.problems);
  if (isUnreadable(file)) {
    const { kinds, mayBePolicy } = guessFromText(text);
    return kinds.length === 0 && !mayBePolicy && !isKustomization(file) && passedOver.add("unreadable", name);
  }
  const hasObject = documents.some(({ document }) => textAt(document, "apiVersion") && document["metadata"]);
  const hasOurs = documents.some(({ entry }) => entry.admission.ref);
  return !hasObject && !hasOurs && problems.length === 0 && passedOver.add("otherFile", name);
}
