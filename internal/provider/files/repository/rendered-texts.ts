// Writes a repository's objects as plain manifest files again, for a tenant's `diff --cluster`. The controller compares
// them, and has neither the tenant's folders nor its Kustomize.
import { isDeepStrictEqual } from "node:util";
import { groupBy } from "../../../collection/group-by.ts";
import { valueAt } from "../admission/schema.ts";
import type { RenderedDocument } from "./render.ts";
import type { Repository } from "./repository.ts";
import { withoutRepeats } from "./sets.ts";

/** Returns each file's name and text. Throws if a file cannot be read. */
export function renderedTexts({ documents, whole }: Repository): [name: string, text: string][] {
  const unusable = whole.files
    .flatMap(({ refused }) => refused.flatMap(({ problems }) => problems))
    .find(({ reason }) => reason === "UnusableFile");
  if (unusable) throw new Error(`${unusable.file}: ${unusable.message}`);

  const byFile = groupBy(withoutRepeats(documents.filter(({ opaque }) => !opaque)), ({ file }) => file);
  return Array.from(byFile, ([{ name, text = "", documents: written }, rendered]) => {
    // A file is sent as it is wherever that will do, so that the lines in the answer are right.
    const isAsWritten =
      rendered.length === written.length &&
      rendered.every((each, index) => isDeepStrictEqual(manifestOf(each), written[index]?.document));
    return [name, isAsWritten ? text : rendered.map(textOf).join("\n---\n")];
  });
}

function textOf(rendered: RenderedDocument): string {
  return rendered.entry.json ? JSON.stringify(manifestOf(rendered)) : rendered.partText;
}

function manifestOf({ document, scope }: RenderedDocument): object {
  const needsNamespace = scope.defaultNamespace && document["metadata"] && !valueAt(document, "metadata", "namespace");
  if (!needsNamespace) return document;
  return { ...document, metadata: { ...(document["metadata"] as object), namespace: scope.defaultNamespace } };
}
