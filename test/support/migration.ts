// Runs `postern migrate` on manifests, and applies what it prints.
import { parseAllDocuments } from "yaml";
import type { Manifest } from "./manifests.ts";
import { postern, type SpawnOptions, toYaml } from "./postern.ts";

export async function migrate(input: readonly Manifest[], args: readonly string[] = [], options?: SpawnOptions) {
  const result = await postern(["migrate", "-", ...args], { ...options, stdin: toYaml(input) });
  return { ...result, manifests: (): Manifest[] => parseAllDocuments(result.stdout).map((each) => each.toJS()) };
}

export const titleOf = ({ kind, metadata }: Manifest) => `${kind} ${metadata.namespace ?? ""}/${metadata.name}`;

/** Each of `applied` replaces the object of its name. */
export const withApplied = (objects: readonly Manifest[], applied: readonly Manifest[]) => [
  ...new Map([...objects, ...applied].map((each) => [titleOf(each), each])).values(),
];
