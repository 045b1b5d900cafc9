// Puts into words how much of a repository a command's answer covers: what it read, what it passed over, and what it had
// to assume.
import { groupBy } from "../../collection/group-by.ts";
import { count } from "../../inspect/overview/wording.ts";
import { titleOf } from "../../object/ref.ts";
import { type Reason, REASONS } from "../../provider/files/repository/passed-over.ts";
import type { Repository } from "../../provider/files/repository/repository.ts";
import { idOfDocument } from "../../provider/files/repository/sets.ts";
import { compareText } from "../../table/resources.ts";
import type { Assumption } from "./assumptions.ts";

const MAX_NAMED = 3;

/** What is passed over for these reasons is expected, and is named only on request. */
const ROUTINE: readonly Reason[] = ["otherFile", "otherObject", "helm", "patch", "encrypted"];

/** Names the first few, and counts the rest. */
function listed(names: Iterable<string>, isVerbose = false): string {
  const all = [...new Set(names)].sort(compareText);
  const isShort = isVerbose || all.length <= MAX_NAMED + 1;
  return isShort ? all.join(", ") : `${all.slice(0, MAX_NAMED).join(", ")} and ${all.length - MAX_NAMED} more`;
}

/** Returns the sentence that counts the objects, which are given by their kinds. */
export function checkedLine(kinds: readonly string[]): string {
  const ofKinds = [...groupBy(kinds, (kind) => kind)]
    .sort(([a], [b]) => compareText(a, b))
    .map(([kind, { length }]) => count(length, length > 1 && kind.endsWith("s") ? `${kind}e` : kind));
  return `Checked ${count(kinds.length, "object")}${kinds.length > 0 ? `: ${ofKinds.join(", ")}` : ""}.`;
}

/** Returns a sentence for each reason for which something was passed over, except the reasons in `omit`. */
export function passedOverLines(
  { passedOver }: Repository,
  isVerbose: boolean,
  omit: readonly Reason[] = [],
): string[] {
  return (Object.keys(REASONS) as Reason[]).flatMap((reason) => {
    const names = passedOver.names.get(reason);
    if (!names || omit.includes(reason)) return [];
    const [noun, rest] = REASONS[reason];
    const which = isVerbose || !ROUTINE.includes(reason) ? `: ${listed(names, isVerbose)}` : "";
    return `Passed over ${count(names.size, noun)} ${rest}${which}.`;
  });
}

/** Returns a sentence for each way in which the objects may differ from those that are deployed. */
export function assumptionLines(
  { whole }: Repository,
  assumptions: readonly Assumption[],
  isVerbose: boolean,
): string[] {
  const present = assumptions.map(({ ref, maker }) => `${titleOf(ref)} (from ${maker})`);
  const variables = whole.documents
    .filter(({ document }) => document["kind"] !== "ConfigMap")
    .flatMap((document) => document.variables.flatMap(({ unknown }) => unknown));
  const patched = whole.documents
    .filter((document) => document.patched.some(([top]) => top !== "metadata"))
    .flatMap((document) => idOfDocument(document) ?? []);
  const line = (names: readonly string[], sentence: (list: string) => string): string[] =>
    names.length > 0 ? [sentence(listed(names, isVerbose))] : [];
  return [
    ...line(present, (list) => `Took as present: ${list}.`),
    ...line(variables, (list) => `Took as unknown: ${list}. To give \${NAME} a value, use --var NAME=VALUE.`),
    ...line(patched, (list) => `Did not apply Kustomize's patches to ${list}. Use -k for that.`),
  ];
}

/** Names one object that made several sets necessary, as in "Gateway edge/main differs between a.yaml and b.yaml". */
export function describeClash({ clashes: [clash] }: Repository): string | undefined {
  if (!clash) return undefined;
  return `${idOfDocument(clash[0])} differs between ${clash[0].scope.group} and ${clash[1].scope.group}`;
}

/** Returns what a command other than `check` says of a repository. It says nothing of a plain folder of manifests. */
export function repositoryHints(repository: Repository, assumptions: readonly Assumption[]): string[] {
  const clash = describeClash(repository);
  return [
    ...(clash ? [`${clash}. Give the folder of one cluster or overlay, or use --exclude or -k.`] : []),
    ...passedOverLines(repository, false, ["excluded", "otherFile", "otherObject"]),
    ...assumptionLines(repository, assumptions, false),
  ];
}
