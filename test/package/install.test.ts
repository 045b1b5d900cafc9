// Installs Postern outside the checkout. Unlike the other tests, this needs the npm registry.
import { execFile } from "node:child_process";
import { cpSync, existsSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import { afterAll, beforeAll, expect, test } from "vitest";
import * as m from "../support/manifests.ts";
import { freePort } from "../support/ports.ts";
import { forThisTest, ROOT, runManifests } from "../support/postern.ts";
import { reach, startBackend } from "../support/traffic.ts";

const work = mkdtempSync(join(tmpdir(), "postern-install-"));
const source = join(work, "source");

// Without the variables that npx has set, which would steer the npm inside.
const env = Object.fromEntries(Object.entries(process.env).filter(([name]) => !/^(npm_|NODE_ENV$|PATH$)/.test(name)));
env["PATH"] = process.env["PATH"]!.split(":")
  .filter((folder) => !folder.includes("node_modules"))
  .join(":");

const run = async (cwd: string, program: string, ...args: string[]) =>
  (await promisify(execFile)(program, args, { cwd, env })).stdout;

beforeAll(async () => {
  // A repository of the working tree as it is, whether or not that is committed.
  const files = await run(ROOT, "git", "ls-files", "-z", "--cached", "--others", "--exclude-standard");
  for (const file of files.split("\0").filter((each) => each && existsSync(join(ROOT, each))))
    cpSync(join(ROOT, file), join(source, file));
  await run(source, "git", "init", "--quiet");
  await run(source, "git", "add", ".");
  await run(
    source,
    "git",
    "-c",
    "user.name=test",
    "-c",
    "user.email=test@example.com",
    "commit",
    "--quiet",
    "--message=test",
  );
});
afterAll(() => rmSync(work, { recursive: true, force: true }));

test.each([
  ["a git URL", async () => `git+file://${source}`],
  ["npm pack", async () => join(source, (await run(source, "npm", "pack", "--silent")).trim().split("\n").at(-1)!)],
])("installed from %s, `postern run` serves traffic", async (_, specifier) => {
  const prefix = mkdtempSync(join(work, "prefix-"));
  await run(work, "npm", "install", "--global", "--prefix", prefix, "--no-audit", "--no-fund", await specifier());
  const [port, backend] = [await freePort(), await forThisTest(startBackend("a", "127.0.0.1"))];
  const manifests = [
    m.gateway("main", [m.http(port)]),
    m.route("web", [m.rule("/", "a")]),
    ...m.backedService("a", backend),
  ];
  await forThisTest(runManifests(manifests, [], { command: [join(prefix, "bin/postern")] }));
  await expect.poll(() => reach(port)).toBe("a");
});
