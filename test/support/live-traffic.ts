// Runs `postern top` and `postern logs`, as a user would.
import { expect, vi } from "vitest";
import type { RequestEntry, Traffic } from "../../internal/inspect/traffic/model.ts";
import { forThisTest, PATIENCE, postern, type SpawnOptions, spawnPostern } from "./postern.ts";

export async function top(args: readonly string[], options?: SpawnOptions): Promise<Traffic> {
  const { code, stdout, stderr } = await postern(["top", "-o", "json", ...args], options);
  expect(code, stderr).toBe(0);
  return JSON.parse(stdout);
}

/** Resolves once the proxies report, and lasts until the end of the test. */
export async function follow(args: readonly string[], options?: SpawnOptions) {
  const { child, output, exited } = spawnPostern(["logs", ...args], options);
  await forThisTest({ stop: () => child.kill() && exited });
  await vi.waitFor(() => expect(output.stderr).toMatch(/^Following [1-9]/m), PATIENCE);
  const lines = () => output.stdout.split("\n").slice(0, -1);
  return { output, lines, entries: (): RequestEntry[] => lines().map((line) => JSON.parse(line)) };
}
