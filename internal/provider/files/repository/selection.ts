// Decides which files of a repository are left out by their path alone: those that git ignores, those that `--exclude`
// names, and a Helm chart's templates and values.
import { existsSync, readFileSync } from "node:fs";
import { basename, dirname, join, relative, resolve, sep } from "node:path";
import { memoize } from "es-toolkit";
import ignore, { type Ignore } from "ignore";

/** Returns a folder and those above it, nearest first. */
export function foldersUpFrom(folder: string): string[] {
  return dirname(folder) === folder ? [folder] : [folder, ...foldersUpFrom(dirname(folder))];
}

/** Returns the path as patterns see it, or undefined if it is not below the folder. */
function patternPath(folder: string, path: string, isFolder: boolean): string | undefined {
  const steps = relative(folder, path).split(sep);
  return steps[0] === ".." || steps[0] === "" ? undefined : steps.join("/") + (isFolder ? "/" : "");
}

/** Its methods take absolute paths. */
export class Selection {
  readonly #excluded: Ignore;
  /** The folders that the user gave. */
  readonly #folders: readonly string[];

  readonly #exists = memoize((path: string) => existsSync(path));
  readonly #gitignoreOf = memoize((folder: string): Ignore | undefined => {
    const path = join(folder, ".gitignore");
    return existsSync(path) ? ignore({ ignorecase: false }).add(readFileSync(path, "utf8")) : undefined;
  });

  constructor(folders: readonly string[], exclude: readonly string[]) {
    this.#folders = folders.map((folder) => resolve(folder));
    // A shell completes a folder to ./name, which no pattern of git's would match.
    this.#excluded = ignore({ ignorecase: false }).add(exclude.map((pattern) => pattern.replace(/^\.\//, "/")));
  }

  /** Returns the root of the work tree that a path is in. Without one, that is the folder that the user gave. */
  rootOf(path: string): string {
    const folders = foldersUpFrom(dirname(path));
    return (
      folders.find((folder) => this.#exists(join(folder, ".git"))) ??
      folders.findLast((folder) => this.#folders.includes(folder)) ??
      dirname(path)
    );
  }

  /** A pattern may be written from the working directory, or from a folder that the user gave. */
  isExcluded(path: string, isFolder: boolean): boolean {
    return [process.cwd(), ...this.#folders].some((folder) => {
      const below = patternPath(folder, path, isFolder);
      return below !== undefined && this.#excluded.ignores(below);
    });
  }

  /** As in git, the nearest .gitignore that has a matching pattern decides. */
  isIgnoredByGit(path: string, isFolder: boolean): boolean {
    const root = this.rootOf(path);
    for (const folder of foldersUpFrom(dirname(path))) {
      const below = patternPath(folder, path, isFolder);
      const verdict = below === undefined ? undefined : this.#gitignoreOf(folder)?.test(below);
      if (verdict?.ignored || verdict?.unignored) return verdict.ignored;
      if (folder === root) break;
    }
    return false;
  }

  /** Returns the folder of the Helm chart that has this file as a template or as values. */
  chartOf(path: string): string | undefined {
    const chart = foldersUpFrom(dirname(path)).find((folder) => this.#exists(join(folder, "Chart.yaml")));
    if (!chart) return undefined;
    const [first = ""] = relative(chart, path).split(sep);
    return ["templates", "Chart.yaml"].includes(first) || basename(path).includes("values") ? chart : undefined;
  }
}
