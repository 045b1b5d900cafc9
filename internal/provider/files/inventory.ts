// Keeps the objects of all the manifest files together, and plays the API server's part for the provider. It takes the
// new content of files, decides which objects are in force, sends the differences to the provider, and reports what is
// wrong. An object whose new version is refused stays at its last good version.
//
// A refused policy or route must not leave requests unprotected (fail-closed.ts). With no last good version, it gets a
// placeholder, which answers 500. If neither can cover for it, it is `uncovered`: that stops the start, and later holds
// back changes to the objects that it may concern.
import { isDeepStrictEqual } from "node:util";
import type { FieldPath } from "../../object/field.ts";
import { compareText } from "../../table/resources.ts";
import type { Sink } from "../source.ts";
import { idOf, type Manifest } from "./admission/admit.ts";
import { guessFromDocument, guessFromText } from "./content-guess.ts";
import { changesToHold, coverRefused } from "./fail-closed.ts";
import { type FileLocation, FileProblem, formatLocation, manifestProblem } from "./file-problem.ts";
import { hintsFor } from "./hints.ts";
import { withImplied } from "./implied.ts";
import {
  type Definition,
  type FileContents,
  type LocatedPolicy,
  ManifestFile,
  type Preview,
  refToManifest,
  type RefusedDocument,
} from "./manifest-file.ts";
import type { PartCache } from "./parts.ts";
import { type Objects, type PolicyTargets, policyTargetsIn } from "./policy-targets.ts";
import { Publisher } from "./publisher.ts";
import type { Content } from "./read.ts";

/** What there is to tell the user about the files, after one read. */
export interface FileReport {
  /** In the order of their files and lines. */
  readonly problems: readonly FileProblem[];
  /** Sentences about valid objects that are ignored. */
  readonly hints: readonly string[];
  /** Other controllers' policies, which Postern does not enforce. */
  readonly foreignPolicies?: readonly LocatedPolicy[];
  /** Returns the labels of an object in the files. The table keeps only those of routes. */
  labelsOf?(kind: string, key: string): Readonly<Record<string, string>> | undefined;
  /** Finds where an object is written, or one of its fields. An object that is only implied has no location. */
  locate(kind: string, key: string, field?: FieldPath): Required<FileLocation> | undefined;
}

/** The new content of each file that changed, by path. It is undefined for a file that is gone. */
export type Changes = ReadonlyMap<string, Content | undefined>;

export const NO_FILES = "there is no .yaml, .yml or .json file there; check the path";

export class Inventory {
  readonly #files = new Map<string, ManifestFile>();
  readonly #publisher: Publisher;
  /** The last version of each object that passed validation, by `idOf`. */
  #lastGood: Objects = new Map();
  /** What is being served: the last good versions, and placeholders. Unset before the first read. */
  #inForce: Objects | undefined;

  constructor(
    /** GatewayClasses to serve as Postern's own, whatever the files say of them. */
    private readonly classes: readonly string[],
    sink: Sink,
    /** The namespace of the objects that name none. */
    private readonly namespace?: string,
  ) {
    this.#publisher = new Publisher(sink);
  }

  /** Tells what new content would change, without applying it. A file that cannot be read counts as losing all it has. */
  preview(path: string, content: Content | undefined): Preview {
    const file = this.#files.get(path) ?? new ManifestFile(path);
    return file.preview(content && "text" in content ? content.text : "");
  }

  /** Returns what the TrafficPolicies that are in force target. */
  policyTargets(): PolicyTargets {
    return policyTargetsIn(this.#inForce ?? new Map());
  }

  /** Applies the changes as one. What `cache` has is not parsed again, and the rest is added to it. */
  apply(changes: Changes, cache?: PartCache): FileReport {
    for (const [path, content] of changes) this.#update(path, content, cache);
    return this.applyContents([...this.#files.values()]);
  }

  /** Puts in force what these files have, and nothing else. */
  applyContents(files: readonly FileContents[]): FileReport {
    const { definitions, objects, refused } = this.#collect(files);
    const { placeholders, uncovered } = coverRefused(refused, objects);
    const inForce = new Map([...objects, ...placeholders]);

    const before = this.#inForce;
    const problems = refused.flatMap((document) => {
      const stopsStart = !before && uncovered.has(document);
      return stopsStart
        ? document.problems.map((problem) => new FileProblem(problem, problem, true))
        : document.problems;
    });
    for (const { id, object, cause } of before ? changesToHold(uncovered, before, inForce) : []) {
      restore(objects, this.#lastGood, id);
      restore(inForce, before, id);
      const message = `stays as it was, since the mistake at ${formatLocation(cause)} could leave it open; correct that`;
      const problem = manifestProblem([], "ChangeHeld", message, refToManifest(object));
      problems.push(new FileProblem(problem, definitions.get(id) ?? cause));
    }
    this.#lastGood = objects;
    this.#inForce = inForce;

    const served = withImplied(inForce, this.classes);
    this.#publisher.publish(served);
    return {
      problems: problems.sort((a, b) => compareText(a.file, b.file) || (a.line ?? 0) - (b.line ?? 0)),
      hints: files.length > 0 ? hintsFor(served) : [NO_FILES],
      foreignPolicies: files.flatMap((file) => file.foreignPolicies),
      labelsOf: (kind, key) => {
        const object = objects.get(idOf(kind, key));
        return object && (object.metadata.labels ?? {});
      },
      locate(kind, key, field = []) {
        const definition = definitions.get(idOf(kind, key));
        return definition && { file: definition.file, line: definition.lineOf(field) };
      },
    };
  }

  #update(path: string, content: Content | undefined, cache?: PartCache): void {
    if (!content) {
      this.#files.delete(path);
      return;
    }
    const file = this.#files.get(path) ?? new ManifestFile(path, this.namespace);
    this.#files.set(path, file);
    if ("text" in content) file.update(content.text, cache);
    else file.fail(content.error, content.ascii);
  }

  /**
   * Collects the objects and the refused documents of all files, in the order of their paths. The first definition of
   * an object is the one that counts.
   */
  #collect(unsorted: readonly FileContents[]): {
    definitions: Map<string, Definition>;
    objects: Map<string, Manifest>;
    refused: RefusedDocument[];
  } {
    const files = unsorted.toSorted((a, b) => compareText(a.file, b.file));
    const refused = files.flatMap((file) => file.refused);
    const definitions = new Map<string, Definition>();
    const objects = new Map<string, Manifest>();
    for (const definition of files.flatMap((file) => file.definitions)) {
      const first = definitions.get(definition.id);
      if (first) {
        refused.push(refuseDuplicate(first, definition));
        continue;
      }
      definitions.set(definition.id, definition);
      const object = definition.object ?? this.#lastGood.get(definition.id);
      if (object) objects.set(definition.id, object);
    }
    return { definitions, objects, refused };
  }
}

/**
 * Refuses the second definition of an object. If its spec equals the first one's, nothing is lost, so it gets the guess
 * for an empty text, which is never taken for a policy.
 */
function refuseDuplicate(first: Definition, duplicate: Definition): RefusedDocument {
  const { ref, object } = duplicate;
  const message = `is already defined at ${formatLocation(first)}, which wins; remove or rename one of the two`;
  const isLost = object && !isDeepStrictEqual(object.spec, first.object?.spec);
  return {
    guess: isLost ? guessFromDocument({ ...object }) : guessFromText(""),
    problems: [new FileProblem(manifestProblem([], "AlreadyDefined", message, ref), duplicate)],
  };
}

/** Undoes the change to one object in `objects`. */
function restore(objects: Map<string, Manifest>, earlier: Objects | undefined, id: string): void {
  const object = earlier?.get(id);
  if (object) objects.set(id, object);
  else objects.delete(id);
}
