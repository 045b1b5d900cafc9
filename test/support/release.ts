// The last release, built from git history with this checkout's dependencies.
import { execFileSync, spawnSync } from "node:child_process";
import { mkdtempSync, rmSync, symlinkSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { ROOT } from "./postern.ts";

const COMMIT = "5fc2c4ae522973c4eb8529c03f994b8ffcad3f8c";

export function buildRelease() {
  if (spawnSync("git", ["cat-file", "-e", COMMIT], { cwd: ROOT }).status !== 0)
    throw new Error(`This checkout lacks commit ${COMMIT}. Use a full clone, or run: git fetch --unshallow`);
  const folder = mkdtempSync(join(tmpdir(), "postern-release-"));
  const archive = join(folder, "source.tar");
  execFileSync("git", ["archive", "--output", archive, COMMIT], { cwd: ROOT });
  execFileSync("tar", ["-xf", archive], { cwd: folder });
  symlinkSync(join(ROOT, "node_modules"), join(folder, "node_modules"));
  execFileSync(process.execPath, ["scripts/bundle.mjs"], { cwd: folder });
  return {
    command: [process.execPath, join(folder, "dist/postern.js")] as const,
    crds: join(folder, "deploy/chart/crds"),
    stop: () => rmSync(folder, { recursive: true }),
  };
}
