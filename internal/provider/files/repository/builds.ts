// Reads the objects that say which files are deployed together: a kustomization.yaml, a Flux Kustomization, and an
// Argo CD Application. Each is a *build*. Postern follows a build to its files, and takes its namespace and its
// variables from it. Anything more is left to Kustomize itself, through `-k`.
import { existsSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { type Fields, isFields, listAt, textAt, valueAt } from "../admission/schema.ts";
import { type Change, changeOfPatch, changesOfReplacement } from "./changes.ts";
import { foldersUpFrom } from "./selection.ts";
import { isFolder, type Tree, type TreeFile, valuesIn } from "./tree.ts";

export interface Build {
  readonly tool: "Kustomize" | "Flux" | "Argo CD";
  /** The kustomization, or the whole object of Flux or Argo CD. */
  readonly document: Fields;
  /** The part of it that has Kustomize's fields, such as `namePrefix`. */
  readonly settings: unknown;
  /** The manifest files and kustomizations that it includes. Components are among them. */
  readonly resources: readonly TreeFile[];
  readonly components: readonly TreeFile[];
  /** The files that are no manifests, however they look: patches, and the configuration of transformers. */
  readonly patchFiles: readonly TreeFile[];
  readonly changes: readonly Change[];
  /** Whether it also includes manifests that are not here, such as those at a URL. */
  readonly hasRemote: boolean;
  /** The paths that it lists, and that do not exist. */
  readonly missing: readonly string[];
}

/** Kustomize takes URLs, and git's forms such as github.com/team/repo and git@host:repo. */
const REMOTE = /^(\w+:\/\/|git@|github\.com\/)/;

const KUSTOMIZATION_FILES = ["kustomization.yaml", "kustomization.yml", "Kustomization"];

export function isKustomization({ path = "", documents }: TreeFile): boolean {
  // Some repositories give this name to a file with a Flux Kustomization.
  return KUSTOMIZATION_FILES.includes(basename(path)) && !documents.some(({ document }) => toolOf(document));
}

export function toolOf(document: Fields): "Flux" | "Argo CD" | undefined {
  const type = `${textAt(document, "apiVersion")?.split("/")[0]}/${textAt(document, "kind")}`;
  if (type === "kustomize.toolkit.fluxcd.io/Kustomization") return "Flux";
  return type === "argoproj.io/Application" || type === "argoproj.io/ApplicationSet" ? "Argo CD" : undefined;
}

/** Returns the builds that a file defines, and reads the files that they name. */
export async function buildsIn(file: TreeFile, tree: Tree): Promise<Build[]> {
  if (!file.path) return [];
  if (isKustomization(file)) {
    const [document] = valuesIn(file.text).filter(isFields);
    if (!document) return [];
    const paths = [...listAt(document, "resources"), ...listAt(document, "bases")];
    return [await readBuild({ tool: "Kustomize", document, settings: document }, dirname(file.path), paths, tree)];
  }

  const root = tree.selection.rootOf(file.path);
  const builds: Build[] = [];
  for (const { document } of file.documents) {
    const tool = toolOf(document);
    if (!tool) continue;
    const spec = document["spec"];
    for (const source of tool === "Flux" ? [spec] : [...listAt(spec, "source"), ...listAt(spec, "sources")]) {
      const settings = tool === "Flux" ? spec : valueAt(source, "kustomize");
      const folder = join(root, textAt(source, "path") ?? "");
      // The source may be another repository. A path that exists here is taken to be meant, unless it is the root.
      const isHere = foldersUpFrom(dirname(folder)).includes(root) && resolve(folder) !== root && isFolder(folder);
      const build = await readBuild({ tool, document, settings }, resolve(folder), isHere ? ["."] : [], tree);
      builds.push({ ...build, hasRemote: !isHere });
    }
  }
  return builds;
}

async function readBuild(
  build: Pick<Build, "tool" | "document" | "settings">,
  folder: string,
  resourcePaths: readonly unknown[],
  tree: Tree,
): Promise<Build> {
  const { settings } = build;
  const isHere = (path: unknown): path is string => typeof path === "string" && existsSync(resolve(folder, path));
  async function filesAt(paths: readonly unknown[]): Promise<TreeFile[]> {
    const files: TreeFile[] = [];
    for (const path of paths.filter(isHere)) files.push(...(await includedFiles(resolve(folder, path), tree)));
    return files;
  }

  const patchFiles = await filesAt(["transformers", "generators"].flatMap((field) => listAt(settings, field)));
  /** An entry is a path, the text itself, or a map that has one of the two. */
  async function valuesOf(entry: unknown): Promise<unknown[]> {
    const pathOrText = textAt(entry, "path") ?? valueAt(entry, "patch") ?? entry;
    if (!isHere(pathOrText)) return typeof pathOrText === "string" ? valuesIn(pathOrText) : [pathOrText];
    const files = await filesAt([pathOrText]);
    patchFiles.push(...files);
    return files.flatMap(({ text }) => valuesIn(text));
  }
  const changes: Change[] = [];
  for (const entry of ["patches", "patchesStrategicMerge", "patchesJson6902"].flatMap((key) => listAt(settings, key))) {
    const patches = (await valuesOf(entry)).filter(Boolean);
    changes.push(...patches.map((patch) => changeOfPatch(patch, valueAt(entry, "target"))));
  }
  for (const entry of listAt(settings, "replacements"))
    changes.push(...(await valuesOf(entry)).flat().flatMap(changesOfReplacement));
  if (["labels", "commonLabels", "commonMetadata"].some((field) => valueAt(settings, field)))
    changes.push({ fields: [["metadata", "labels"]] });

  const components = await filesAt(listAt(settings, "components"));
  const resources = [...(await filesAt(resourcePaths)), ...components];
  const hasRemote = resourcePaths.some((path) => !isHere(path) && REMOTE.test(String(path)));
  const patchPaths = listAt(settings, "patches").flatMap((entry) => textAt(entry, "path") ?? []);
  const missing = [...resourcePaths, ...listAt(settings, "components"), ...patchPaths]
    .map(String)
    .filter((path) => build.tool === "Kustomize" && !existsSync(resolve(folder, path)) && !REMOTE.test(path));
  return { ...build, resources, components, patchFiles, changes, hasRemote, missing };
}

function kustomizationIn(folder: string): string | undefined {
  return KUSTOMIZATION_FILES.map((name) => join(folder, name)).find((path) => existsSync(path));
}

/**
 * Returns the files that a path stands for. A folder stands for its kustomization. If it has none, then as in Flux it
 * stands for its manifests and its subfolders.
 */
async function includedFiles(path: string, tree: Tree): Promise<TreeFile[]> {
  const single = isFolder(path) ? kustomizationIn(path) : path;
  if (single) return [await tree.readFile(single)].filter((file) => file !== undefined);
  return (await tree.readFolder(tree.nameOf(path))).filter(({ path: file = "" }) => {
    const folders = foldersUpFrom(dirname(file));
    const outermost = folders.slice(0, folders.indexOf(path)).map(kustomizationIn).findLast(Boolean);
    return outermost === undefined || outermost === file;
  });
}
