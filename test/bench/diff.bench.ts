// The CPU time of `postern diff` for one change in a large configuration, against that of `postern check` on both sides.
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import type { Manifest } from "../support/manifests.ts";
import { SHAPES } from "../support/one-change.ts";
import { postern, ROOT, toYaml } from "../support/postern.ts";
import { report, round } from "./measure.ts";

/** The CPU time of this process's children that have ended, with all their threads. */
function endedChildrenSeconds(): number {
  const fields = readFileSync("/proc/self/stat", "utf8").split(") ")[1]!.split(" ");
  return (Number(fields[13]) + Number(fields[14])) / 100;
}

/** Runs a command that must succeed, with the Node of the image. */
async function measure(...args: string[]): Promise<{ seconds: number; stdout: string }> {
  const start = endedChildrenSeconds();
  const command = [join(ROOT, ".tools/image-node"), join(ROOT, "dist/postern.js")] as const;
  const { code, stdout, stderr } = await postern(args, { command });
  expect(code, stdout + stderr).toBe(0);
  return { seconds: endedChildrenSeconds() - start, stdout };
}

test.each([
  [5000, "hosts"],
  [1000, "patterns"],
  [1000, "patterns that begin with .*"],
] as const)("diff among %i %s", async (size, shape) => {
  const folder = mkdtempSync(join(tmpdir(), "postern-diff-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  function write(name: string, manifests: readonly Manifest[]): string {
    writeFileSync(join(folder, name), toYaml(manifests));
    return join(folder, name);
  }

  const { before, after } = SHAPES[shape](size);
  const oldFile = write("old.yaml", before);
  const oldCheck = await measure("check", oldFile);
  for (const [change, manifests] of Object.entries(after)) {
    const newFile = write("new.yaml", manifests);
    const checksSeconds = oldCheck.seconds + (await measure("check", newFile)).seconds;
    const { seconds, stdout } = await measure("diff", oldFile, newFile, "-o", "json");
    const { access, routing } = JSON.parse(stdout) as Record<string, unknown[]>;
    expect([...access!, ...routing!]).not.toEqual([]);
    report({
      diffAmong: `${size} ${shape}`,
      change,
      diffSeconds: round(seconds),
      twoChecksSeconds: round(checksSeconds),
      ratio: round(seconds / checksSeconds, 2),
    });
  }
});
