// Finds, reads and parses the files of a repository, each once: those under the paths that the user gave, and any others
// that a Kustomization among them includes.
import { statSync } from "node:fs";
import { isAbsolute, relative, resolve } from "node:path";
import { type Fields, isFields } from "../admission/schema.ts";
import { OverBudget } from "../budget.ts";
import { type LineFinder, lineFinder } from "../entries.ts";
import { entriesIn, type EntryInFile } from "../manifest-file.ts";
import { parseParts, type PartCache, splitParts } from "../parts.ts";
import { type Content, readContent, STDIN } from "../read.ts";
import { requireExisting, scan } from "../scan.ts";
import { parse } from "../yaml.ts";
import { MAY_ROUTE, type PassedOver } from "./passed-over.ts";
import { Selection } from "./selection.ts";

/** An entry of a file, with the document that it was made from. That is empty if it has no kind, or cannot be parsed. */
export interface WrittenDocument extends EntryInFile {
  readonly document: Fields;
}

export interface TreeFile {
  /** As it is printed. */
  readonly name: string;
  /** Absolute. It is unset for standard input, and for what Kustomize built. */
  readonly path?: string;
  /** Whether the user named this very file, and not only its folder. */
  readonly isNamed: boolean;
  /** As much as can be seen of it. */
  readonly text?: string;
  /** Why it cannot be used at all. */
  readonly error?: string;
  readonly documents: readonly WrittenDocument[];
  readonly findLine: LineFinder;
}

/** A template or the values of a Helm chart. */
export interface ChartFile {
  readonly chart: string;
  readonly path: string;
  readonly text: string;
}

export interface TreeOptions {
  /** Patterns as in a .gitignore. */
  readonly exclude?: readonly string[];
  readonly namespace?: string;
  readonly cache: PartCache;
}

/** Text without any of these words defines no object and includes none, however it is misspelt, so it need not be parsed. */
const MAY_BE_MANIFEST = /kind|apiVersion|(parent|target)(Ref|Sel)|^resources/im;

export function isFolder(path: string): boolean {
  try {
    return statSync(path).isDirectory();
  } catch {
    return false;
  }
}

/** Whether the file, or any document of it, cannot be parsed. */
export function isUnreadable({ error, documents }: TreeFile): boolean {
  return (
    !!error || documents.some(({ entry }) => entry.admission.problems.some(({ reason }) => reason === "InvalidYAML"))
  );
}

/** Parses YAML that need not be a manifest, such as a patch. It leaves out what cannot be parsed. */
export function valuesIn(text = ""): unknown[] {
  return [...parse(text)].flatMap((parsed) => ("value" in parsed ? [parsed.value] : []));
}

export class Tree {
  readonly selection: Selection;
  readonly chartFiles: ChartFile[] = [];
  readonly #files = new Map<string, TreeFile>();

  constructor(
    private readonly paths: readonly string[],
    private readonly options: TreeOptions,
    private readonly passedOver: PassedOver,
  ) {
    this.selection = new Selection(paths.filter(isFolder), options.exclude ?? []);
  }

  /** Every file that has been read. */
  get files(): TreeFile[] {
    return [...this.#files.values()];
  }

  /** Reads the paths that the user gave. Rejects if one does not exist. */
  async readGiven(): Promise<void> {
    await requireExisting(this.paths);
    for (const path of this.paths) {
      if (path === "-") this.add(STDIN, await readContent(STDIN));
      else if (isFolder(path)) await this.readFolder(path);
      else await this.readFile(resolve(path), path);
    }
  }

  /** Adds text that is in no file. */
  add(name: string, content: Content): void {
    this.#files.set(name, this.#parse({ name, isNamed: true }, content));
  }

  /** Reads one file, unless it is excluded. `givenName` is set if the user named it. */
  async readFile(path: string, givenName?: string): Promise<TreeFile | undefined> {
    const name = givenName ?? this.nameOf(path);
    if (!this.selection.isExcluded(path, false)) return this.#read(path, name, givenName !== undefined);
    this.passedOver.add("excluded", name);
    return undefined;
  }

  /** Reads the manifest files in a folder, at any depth. */
  async readFolder(folder: string): Promise<TreeFile[]> {
    const { selection, passedOver } = this;
    const ignored: string[] = [];
    const isExcluded = (name: string, isAFolder: boolean): boolean =>
      selection.isExcluded(resolve(name), isAFolder) && passedOver.add("excluded", name);
    const isIgnored = (name: string, isAFolder: boolean): boolean =>
      selection.isIgnoredByGit(resolve(name), isAFolder) && ignored.push(name) > 0;
    let found = await scan([folder], (...entry) => isExcluded(...entry) || isIgnored(...entry));
    // Whoever names a folder in which git ignores everything, such as one of rendered manifests, means its files.
    if (found.size === 0) found = await scan([folder], isExcluded);
    else for (const name of ignored) passedOver.add("ignored", name);

    const files: TreeFile[] = [];
    for (const [name, { error }] of found) {
      const path = resolve(name);
      const chart = selection.chartOf(path);
      if (chart) await this.#readChartFile(chart, path, name);
      else files.push(await this.#read(path, name, false, error));
    }
    return files;
  }

  /** Returns an absolute path in the form of those that the user gave. */
  nameOf(path: string): string {
    return this.paths.some((given) => isAbsolute(given)) ? path : relative(".", path) || ".";
  }

  async #readChartFile(chart: string, path: string, name: string): Promise<void> {
    if (this.chartFiles.some((file) => file.path === path)) return;
    const content = await readContent(path);
    const text = "text" in content ? content.text : "";
    this.chartFiles.push({ chart, path, text });
    this.passedOver.add("helm", name);
    if (MAY_ROUTE.test(text)) this.passedOver.opaqueTexts.set(text, name);
  }

  async #read(path: string, name: string, isNamed: boolean, error?: string): Promise<TreeFile> {
    const file =
      this.#files.get(path) ?? this.#parse({ name, path, isNamed }, error ? { error } : await readContent(path));
    this.#files.set(path, file);
    return file;
  }

  #parse(identity: Pick<TreeFile, "name" | "path" | "isNamed">, content: Content): TreeFile {
    const file = { ...identity, documents: [], findLine: lineFinder() };
    if (!("text" in content)) return { ...file, error: content.error, text: content.ascii };
    const { text } = content;
    if (!identity.isNamed && !MAY_BE_MANIFEST.test(text)) return { ...file, text };
    const { cache, namespace } = this.options;
    try {
      const parts = parseParts(splitParts(text), [cache], namespace);
      for (const [partText, part] of parts) cache.add(partText, part);
      return { ...file, text, documents: entriesIn(parts).map(withDocument) };
    } catch (error) {
      if (!(error instanceof OverBudget)) throw error;
      return { ...file, text, error: error.message };
    }
  }
}

function withDocument(written: EntryInFile): WrittenDocument {
  const document: unknown = JSON.parse(written.entry.json ?? "{}");
  return { ...written, document: isFields(document) ? document : {} };
}
