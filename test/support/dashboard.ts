// Starts the dashboard, and finds things on its page.
import { once } from "node:events";
import { mkdtempSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { Browser, Page } from "playwright-core";
import { expect, onTestFinished } from "vitest";
import { openPage } from "./browser.ts";
import type * as m from "./manifests.ts";
import { spawnPostern, toYaml } from "./postern.ts";

export async function dashboard(...args: string[]): Promise<string> {
  const { child, output, exited } = spawnPostern(["dashboard", ...args]);
  onTestFinished(async () => {
    child.kill();
    expect((await exited).code).toBe(0);
  });
  await Promise.race([once(child.stdout, "data"), exited]);
  return /^Dashboard (\S+)\n/.exec(output.stdout)?.[1] ?? expect.fail(output.stderr);
}

/** `postern dashboard -f` on a folder, in which `write` replaces a file. */
export async function onFiles(
  browser: Browser,
  manifests: readonly m.Manifest[],
  options?: Parameters<typeof openPage>[2],
) {
  const folder = mkdtempSync(join(tmpdir(), "postern-test-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  function write(next: readonly m.Manifest[], file = "shop.yaml"): void {
    writeFileSync(join(folder, ".next"), toYaml(next));
    renameSync(join(folder, ".next"), join(folder, file));
  }
  write(manifests);
  return { write, page: await openPage(browser, await dashboard("-f", folder), options) };
}

export const card = (page: Page, id: string) => page.locator(`.card[title="${id}"]`);
export const cards =
  (page: Page, selector = "") =>
  () =>
    page.locator(`.card${selector}`).evaluateAll((all) => all.map((each) => each.getAttribute("title")));
export const panel = (page: Page, name: string) => () => page.getByRole("region", { name }).innerText();
export const health = (page: Page) => () => page.getByRole("status").innerText();

export async function explain(page: Page, url: string): Promise<void> {
  await page.getByLabel("URL").fill(url);
  await page.keyboard.press("Enter");
}
