import { type Browser, chromium, type Page } from "playwright-core";
import { expect, onTestFinished } from "vitest";
import { tool } from "./tools.ts";

export const launchBrowser = (): Promise<Browser> =>
  chromium.launch({
    executablePath: tool("chromium"),
    args: [
      "--disable-gpu",
      "--disable-quic",
      "--no-first-run",
      "--disable-background-networking",
      "--disable-component-update",
      "--disable-sync",
    ],
  });

/** The test fails if the page throws, breaks its content policy, or asks another origin for anything. */
export async function openPage(
  browser: Browser,
  url: string,
  options?: Parameters<Browser["newPage"]>[0],
): Promise<Page> {
  const page = await browser.newPage({ viewport: { width: 1440, height: 760 }, ...options });
  const faults: string[] = [];
  page.setDefaultTimeout(60_000);
  page.on("pageerror", ({ message }) => faults.push(message));
  page.on("console", (message) => /Content.Security.Policy/i.test(message.text()) && faults.push(message.text()));
  page.on("request", (request) => request.url().startsWith(new URL("/", url).href) || faults.push(request.url()));
  onTestFinished(async () => {
    await page.close();
    expect(faults).toEqual([]);
  });
  await page.goto(url);
  return page;
}
