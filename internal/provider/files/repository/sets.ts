// Divides a repository's objects into sets that could each be in one cluster. A repository often defines an object once
// for each overlay or cluster, and those definitions must not be taken for duplicates. The documents that are deployed
// together are a *group*. A set is one group, with every other that defines none of its objects differently.
import { uniqBy } from "es-toolkit";
import { groupBy } from "../../../collection/group-by.ts";
import { titleOf } from "../../../object/ref.ts";
import type { RenderedDocument } from "./render.ts";

/** Two documents of different groups that define one object differently. */
export type Clash = readonly [RenderedDocument, RenderedDocument];

type Definitions = Map<string, RenderedDocument>;

export function idOfDocument({ entry: { admission }, opaque }: RenderedDocument): string | undefined {
  return admission.ref && !opaque ? titleOf(admission.ref) : undefined;
}

/** Whether either definition can stand for the other. Of a Namespace, only the labels matter. */
function isEquivalent(a: RenderedDocument, b: RenderedDocument): boolean {
  const [first, second] = [a, b].map(({ entry: { admission, json } }) => {
    const { object } = admission;
    return object ? JSON.stringify(object.kind === "Namespace" ? object.metadata.labels : object) : json;
  });
  return first === second;
}

/** Returns the names of the groups in each set, and one clash for each pair of files that have any. */
export function divide(documents: readonly RenderedDocument[]): { sets: Set<string>[]; clashes: Clash[] } {
  const groups = new Map<string, Definitions>();
  for (const [group, members] of groupBy(documents, ({ scope }) => scope.group)) {
    const defined = members.flatMap((member) => {
      const id = idOfDocument(member);
      return id ? [[id, member] as const] : [];
    });
    groups.set(group, new Map(defined.reverse()));
  }

  const sets: Set<string>[] = [];
  const clashes: Clash[] = [];
  const names = [...groups.keys()].sort();
  for (const first of names) {
    if (sets.some((set) => set.has(first))) continue;
    const set = new Set<string>();
    const defined: Definitions = new Map();
    // Where there is a choice, apps/overlays/prod goes with infrastructure/overlays/prod.
    const others = names.filter((name) => name !== first).sort((a, b) => likeness(b, first) - likeness(a, first));
    for (const name of [first, ...others]) {
      const definitions = groups.get(name) ?? new Map();
      const found = clashesBetween(defined, definitions);
      clashes.push(...found);
      if (found.length > 0) continue;
      set.add(name);
      for (const [id, document] of definitions) defined.set(id, document);
    }
    sets.push(set);
  }
  return { sets, clashes: uniqBy(clashes, (clash) => JSON.stringify(clash.map(({ file }) => file.name).sort())) };
}

function clashesBetween(defined: Definitions, added: Definitions): Clash[] {
  return [...added].flatMap(([id, document]): Clash[] => {
    const earlier = defined.get(id);
    return earlier && !isEquivalent(earlier, document) ? [[earlier, document]] : [];
  });
}

/** Counts the words that two paths share. */
function likeness(a: string, b: string): number {
  const words = new Set(b.split(/\W+/));
  return new Set(a.split(/\W+/).filter((word) => words.has(word))).size;
}

/** Builds often repeat these, such as a Namespace for each application, and routing seldom depends on which one wins. */
const OFTEN_REPEATED = ["Namespace", "ConfigMap"];

/**
 * Drops each definition that only repeats an earlier one, as when two overlays include the same base. Other duplicates
 * stay, and are refused later.
 */
export function withoutRepeats(documents: readonly RenderedDocument[]): RenderedDocument[] {
  const firsts: Definitions = new Map();
  return documents.filter((document) => {
    const id = idOfDocument(document);
    const first = id ? firsts.get(id) : undefined;
    if (id && !first) firsts.set(id, document);
    if (!first) return true;
    const { scope, file, linesAbove, entry } = document;
    const isSameText =
      first.file === file && first.linesAbove === linesAbove && first.entry.position === entry.position;
    if (scope.group !== first.scope.group) return !isEquivalent(first, document);
    if (isSameText) return false;
    return (
      !scope.isIncluded ||
      !(OFTEN_REPEATED.includes(String(entry.admission.ref?.kind)) || isEquivalent(first, document))
    );
  });
}
