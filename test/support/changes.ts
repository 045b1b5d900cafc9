// `postern diff` between two lists of manifests, in this process.
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { compare } from "../../internal/command/compare.ts";
import { loadChange } from "../../internal/command/diff.ts";
import type { LoadOptions } from "../../internal/command/files/load.ts";
import type { Manifest } from "./manifests.ts";

export async function diffOf(olds: readonly Manifest[], news: readonly Manifest[], options: Partial<LoadOptions> = {}) {
  const folder = mkdtempSync(join(tmpdir(), "postern-diff-"));
  function write(name: string, manifests: readonly Manifest[]): string[] {
    writeFileSync(join(folder, name), manifests.map((each) => JSON.stringify(each)).join("\n---\n"));
    return [join(folder, name)];
  }
  try {
    const flags = { acceptClasses: "oldest", posternNamespace: "", proxies: "kubernetes", ...options } as const;
    const [before, after] = await loadChange(
      { paths: write("old.yaml", olds) },
      { paths: write("new.yaml", news) },
      flags,
    );
    return { before, after, diff: compare(before, after) };
  } finally {
    rmSync(folder, { recursive: true });
  }
}
