// Finds the golden cases, and puts together the manifests of each.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { parse } from "yaml";

const BASE = "base";

export const CASES: readonly string[] = readdirSync(import.meta.dirname, { withFileTypes: true })
  .filter((entry) => entry.isDirectory())
  .map((entry) => entry.name);

export function inputOf(name: string): string {
  return readFileSync(join(import.meta.dirname, name, "input.yaml"), "utf8");
}

/** The case that this one adds to: the one that its "# Extends:" line names, or else the base. */
export function parentOf(name: string): string | undefined {
  if (name === BASE) return undefined;
  return /^# Extends: (.+)$/m.exec(inputOf(name))?.[1] ?? BASE;
}

export function documentsIn(text: string): string[] {
  return text.split(/^---\n/m);
}

/** A case's YAML documents and its parent's. An object replaces the parent's of the same kind, namespace and name. */
export function manifestsOf(name: string): string[] {
  const parent = parentOf(name);
  const inherited = parent
    ? manifestsOf(parent)
    : documentsIn(readFileSync(join(import.meta.dirname, "credentials.yaml"), "utf8"));
  const byIdentity = new Map<string, string>();
  for (const document of [...inherited, ...documentsIn(inputOf(name))]) {
    const { kind, metadata } = parse(document);
    byIdentity.set(`${kind} ${metadata.namespace ?? "default"}/${metadata.name}`, document);
  }
  return [...byIdentity.values()];
}
