// Compares what `postern translate` makes of each case with the files in its folder. See README.md.
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, expect, test } from "vitest";
import { loadFiles } from "../../internal/command/files/load.ts";
import { stageOf } from "../../internal/inspect/stages.ts";
import { CASES, manifestsOf, parentOf } from "./cases.ts";
import { difference } from "./difference.ts";
import { shorten, toYaml } from "./readable.ts";

const STAGES = ["ir", "status", "xds"] as const;
type Outputs = Record<(typeof STAGES)[number], unknown>;

const folder = mkdtempSync(join(tmpdir(), "postern-golden-"));
afterAll(() => rmSync(folder, { recursive: true }));

async function translate(name: string): Promise<Outputs> {
  const path = join(folder, `${name}.yaml`);
  writeFileSync(path, manifestsOf(name).join("---\n"));
  const loaded = await loadFiles([path], { acceptClasses: "oldest", withoutIssuers: true });
  expect([...loaded.report.problems, ...loaded.failures]).toEqual([]);

  // As a list, a second Gateway can be shown by how it differs from the first.
  const xds = Object.entries(stageOf(loaded, "xds") as Record<string, object>).map(([gateway, resources]) => ({
    name: gateway,
    ...resources,
  }));
  return { ir: shorten(stageOf(loaded, "ir")), status: shorten(stageOf(loaded, "status")), xds: shorten(xds) };
}

const translations = new Map<string, Promise<Outputs>>();

function outputsOf(name: string): Promise<Outputs> {
  const outputs = translations.get(name) ?? translate(name);
  translations.set(name, outputs);
  return outputs;
}

test.each(CASES)("%s", async (name) => {
  const parent = parentOf(name);
  const before = parent ? await outputsOf(parent) : undefined;
  const after = await outputsOf(name);
  expect(after, "the case changes nothing, so it pins nothing").not.toEqual(before);

  for (const stage of STAGES) {
    const text = toYaml(difference(before?.[stage], after[stage]));
    await expect.soft(text).toMatchFileSnapshot(join(import.meta.dirname, name, `${stage}.yaml`));
  }
});
