// Works out how each file of a repository is deployed, by following the builds from those that no other includes. A
// file that several overlays or clusters include is deployed several times, perhaps to several namespaces.
import { dirname } from "node:path";
import { type Fields, isFields, textAt, valueAt } from "../admission/schema.ts";
import { type Build, buildsIn } from "./builds.ts";
import { type Change, changedFields } from "./changes.ts";
import { foldersUpFrom } from "./selection.ts";
import { isUnreadable, type Tree, type TreeFile } from "./tree.ts";
import { substitute, type Variables } from "./variables.ts";

/** What the builds that include a file do to its objects. */
export interface Scope {
  /** Names the files that are deployed together with this one: the folder of the outermost build, or else its own. */
  readonly group: string;
  /** Whether any build includes the file. */
  readonly isIncluded: boolean;
  /** Replaces the objects' own namespace. */
  readonly namespace?: string;
  /** The namespace of the objects that name none. */
  readonly defaultNamespace?: string;
  readonly namePrefix: string;
  readonly nameSuffix: string;
  readonly changes: readonly Change[];
  readonly variables: Variables;
}

/** One file, as it is deployed in one place. */
export interface Placement {
  readonly file: TreeFile;
  readonly scope: Scope;
  /** The builds that the file defines, each with the scope that it gives to what it includes. */
  readonly builds: readonly { readonly build: Build; readonly scope: Scope }[];
}

type Builds = ReadonlyMap<TreeFile, readonly Build[]>;

/** `given` has the variables of the command line, which win over those of a build. */
export async function layOut(
  tree: Tree,
  given: Variables,
): Promise<{ placements: Placement[]; patchFiles: TreeFile[] }> {
  const builds = await readBuilds(tree);
  const all = [...builds.values()].flat();
  const included = new Set(all.flatMap(({ resources }) => resources));
  const patchFiles = new Set(
    all.flatMap((build) => build.patchFiles).filter((file) => !included.has(file) && !isUnreadable(file)),
  );

  const placements = new Map<string, Placement>();
  const placed = new Set<TreeFile>();
  const namespaceByFolder = new Map<string, string | undefined>();
  function place(file: TreeFile, scope: Scope, above: readonly TreeFile[]): void {
    const key = JSON.stringify([file.name, scope]);
    // Flux's own Kustomization includes the file that defines it.
    if (above.includes(file) || placements.has(key)) return;
    const inner = (builds.get(file) ?? []).map((build) => ({
      build,
      scope: scopeOf(build, file, scope, builds, given),
    }));
    placements.set(key, { file, scope, builds: inner });
    placed.add(file);
    for (const { build, scope: innerScope } of inner) {
      if (build.tool === "Kustomize") namespaceByFolder.set(dirname(file.path ?? ""), innerScope.namespace);
      for (const resource of build.resources) place(resource, innerScope, [...above, file]);
    }
  }

  // A build reaches more files than any that it includes, so the outermost come first.
  const reach = new Map(tree.files.map((file) => [file, reachOf(file, builds).size]));
  for (const file of tree.files.sort((a, b) => (reach.get(b) ?? 0) - (reach.get(a) ?? 0))) {
    if (placed.has(file) || patchFiles.has(file)) continue;
    // A file that the kustomization beside or above it does not list is most likely meant for the same namespace.
    const folders = file.path ? foldersUpFrom(dirname(file.path)) : [];
    const defaultNamespace = folders.map((folder) => namespaceByFolder.get(folder)).find(Boolean);
    const group = file.path ? dirname(file.name) : file.name;
    place(file, { ...UNCHANGED, group, isIncluded: false, defaultNamespace, variables: given }, []);
  }
  return { placements: [...placements.values()], patchFiles: [...patchFiles] };
}

const UNCHANGED = { namePrefix: "", nameSuffix: "", changes: [] };

/** Reading a build may add files to the tree, whose builds are then read too. */
async function readBuilds(tree: Tree): Promise<Builds> {
  const builds = new Map<TreeFile, Build[]>();
  while (builds.size < tree.files.length) {
    for (const file of tree.files) if (!builds.has(file)) builds.set(file, await buildsIn(file, tree));
  }
  return builds;
}

/** Returns the file and all that it includes, directly or not. */
function reachOf(file: TreeFile, builds: Builds): Set<TreeFile> {
  const reached = new Set([file]);
  for (const each of reached)
    for (const { resources } of builds.get(each) ?? []) for (const resource of resources) reached.add(resource);
  return reached;
}

/** Returns the scope of what a build includes. `outer` is the scope of the file that defines the build. */
function scopeOf(build: Build, file: TreeFile, outer: Scope, builds: Builds, given: Variables): Scope {
  const { tool, document, settings, components } = build;
  // Flux and Argo CD start anew: a kustomization that includes their object changes only that object.
  const base: Scope =
    tool === "Kustomize"
      ? outer
      : {
          ...UNCHANGED,
          group: outer.group,
          isIncluded: true,
          namespace: tool === "Flux" ? targetNamespaceOf(document, outer) : undefined,
          defaultNamespace: textAt(document, "spec", "destination", "namespace"),
          variables: { ...variablesOf(document, outer.variables), ...given },
        };
  const [prefix = "", suffix = ""] = [textAt(settings, "namePrefix"), textAt(settings, "nameSuffix")];
  // A component's patches apply to the resources of the build that includes it.
  const ofComponents = components.flatMap((each) => builds.get(each) ?? []).flatMap(({ changes }) => changes);
  return {
    ...base,
    // Postern keeps the names as they are written, so renamed objects need a group in which they do not clash.
    group: prefix || suffix ? `${base.group} (${file.name}, ${prefix}*${suffix})` : base.group,
    isIncluded: true,
    namespace: base.namespace ?? textAt(settings, "namespace"),
    namePrefix: base.namePrefix + prefix,
    nameSuffix: suffix + base.nameSuffix,
    changes: [...base.changes, ...build.changes, ...ofComponents],
  };
}

function targetNamespaceOf(kustomization: Fields, outer: Scope): string | undefined {
  const written = textAt(kustomization, "spec", "targetNamespace");
  if (written) return substitute(written, outer.variables, true).text;
  // Many repositories copy it from the Kustomization's own namespace, with a replacement.
  const isCopied = changedFields(outer.changes, kustomization).some((field) => field.at(-1) === "targetNamespace");
  return isCopied ? outer.namespace : undefined;
}

/** Returns the variables that a Flux Kustomization sets itself, as far as their values are known. */
function variablesOf(kustomization: Fields, outer: Variables): Variables {
  const written = valueAt(kustomization, "spec", "postBuild", "substitute");
  const variables = Object.entries(isFields(written) ? written : {}).flatMap(([name, value]) => {
    const { text, unknown } = substitute(String(value), outer, true);
    return unknown.length > 0 ? [] : [[name, text] as const];
  });
  return Object.fromEntries(variables);
}
