import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { systemRoots } from "./system-roots.ts";

vi.mock("node:fs", { spy: true });

test("the machine's bundle is read once, and again after it changes", () => {
  const folder = mkdtempSync(join(tmpdir(), "roots-"));
  onTestFinished(() => {
    vi.unstubAllEnvs();
    rmSync(folder, { recursive: true });
  });
  const bundle = join(folder, "bundle.pem");
  vi.stubEnv("SSL_CERT_FILE", bundle);
  const reads = () => vi.mocked(readFileSync).mock.calls.filter(([path]) => path === bundle).length;

  writeFileSync(bundle, "the first CA");
  expect(systemRoots()).toContain("the first CA");
  expect(systemRoots()).toContain("the first CA");
  expect(reads()).toBe(1);
  writeFileSync(bundle, "a replacement CA");
  expect(systemRoots()).toContain("a replacement CA");
});
