// The doubts of `postern diff` that come from reading a repository without its deployment tools. In each case the two sides
// may compare as equal, though what is deployed differs.
import { basename } from "node:path";
import { uniq } from "es-toolkit";
import type { Diff } from "../../inspect/diff/result.ts";
import { notesNow } from "../../inspect/summary/notes.ts";
import { titleOf } from "../../object/ref.ts";
import { overlaps } from "../../provider/files/repository/changes.ts";
import type { Repository } from "../../provider/files/repository/repository.ts";
import { idOfDocument } from "../../provider/files/repository/sets.ts";
import type { Loaded } from "./load.ts";

export function repositoryDoubts(before: Loaded, after: Loaded): Diff["doubts"] {
  const messages = [...unlistedObjects(before.repository, after.repository), ...brokenByStandIns(after)];
  return [
    ...opaqueDoubts(before.repository, after.repository),
    ...uniq(messages).map((message) => ({ message, hosts: [] })),
  ];
}

/** Returns a doubt for each file that differs in something that Postern passed over, such as a patch or a Helm template. */
export function opaqueDoubts(before: Repository | undefined, after: Repository | undefined): Diff["doubts"] {
  const onlyIn = (one?: Repository, other?: Repository): string[] =>
    [...(one?.passedOver.opaqueTexts ?? [])].flatMap(([text, file]) =>
      other?.passedOver.opaqueTexts.has(text) ? [] : file,
    );
  const added = onlyIn(after, before);
  // An edit shows on both sides, and naming the new file is enough.
  const removed = onlyIn(before, after).filter((file) => !added.some((other) => basename(other) === basename(file)));
  return [...new Set([...added, ...removed])].map((file) => ({
    message: `${file} may change what becomes of requests, but Postern cannot render it. Use -k or --var, or compare the output of \`helm template\`.`,
    hosts: [],
  }));
}

/** Postern reads a file that nothing includes as if it were deployed, so taking one out of its kustomization changes nothing. */
function unlistedObjects(before: Repository | undefined, after: Repository | undefined): string[] {
  const documentsOf = (repository: Repository | undefined, isIncluded: boolean): Documents =>
    repository?.whole.documents.filter(({ scope }) => scope.isIncluded === isIncluded) ?? [];
  // Without its kustomization an object may have another namespace, but its text is the same.
  const wasIncluded = new Set(documentsOf(before, true).map(({ partText }) => partText));
  const wasNot = new Set(documentsOf(before, false).map(({ partText }) => partText));
  return documentsOf(after, false)
    .filter(({ partText }) => wasIncluded.has(partText) && !wasNot.has(partText))
    .map(({ file }) => `No kustomization includes ${file.name} any more. Delete it, or compare one cluster's folders.`);
}

type Documents = Repository["whole"]["documents"];

/** An object that a stand-in makes invalid fails on both sides, which hides every change to it and to its targets. */
function brokenByStandIns(loaded: Loaded): string[] {
  const documents = loaded.repository?.whole.documents.filter(({ variables }) => variables.length > 0) ?? [];
  if (documents.length === 0) return [];
  const variablesById = new Map(documents.map((document) => [idOfDocument(document), document.variables]));
  return notesNow(loaded.provider, loaded, /* inFiles */ true).flatMap((note) => {
    if (!("problem" in note) || note.problem.severity !== "error" || note.problem.field.length < 2) return [];
    const { object, field } = note.problem;
    const variables = variablesById.get(titleOf(object))?.filter((each) => overlaps(each.field, field)) ?? [];
    const names = uniq(variables.flatMap(({ unknown }) => unknown)).join(" and ");
    return names ? `${titleOf(object)} cannot be compared without a value for ${names}. Use --var.` : [];
  });
}
