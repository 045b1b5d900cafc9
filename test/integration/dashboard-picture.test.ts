// The README's picture: a small shop under traffic, with one backend that has no ready endpoints. `make screenshot` has this
// write docs/dashboard.png.
import { Agent } from "node:https";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { launchBrowser, openPage } from "../support/browser.ts";
import { selfSigned } from "../support/certificates.ts";
import { card, panel } from "../support/dashboard.ts";
import { forThisTest, startPostern, toYaml } from "../support/postern.ts";
import { shop } from "../support/shop.ts";
import { send, startBackend } from "../support/traffic.ts";

/** No other test binds the usual ports on it. */
const ADDRESS = "192.0.2.12";
const VISITS = {
  "www.example.com/": 8,
  "www.example.com/cart": 4,
  "reviews.example.com/42": 2,
  "reviews.example.com/new": 1,
};

test("a failing route's card and details have its traffic, and the cause", async () => {
  for (const last of [10, 11, 12]) await forThisTest(startBackend("pod", `192.0.2.${last}`, 8080));
  const { adminPort } = await forThisTest(
    startPostern(["run", "-", `--bind=${ADDRESS}`], { stdin: toYaml(shop(await selfSigned("*.example.com"))) }),
  );
  const browser = await launchBrowser();
  await forThisTest({ stop: () => browser.close() });
  const page = await openPage(browser, `http://127.0.0.1:${adminPort}/`, { viewport: { width: 1480, height: 680 } });
  await card(page, "HTTPRoute shop/reviews").click();

  const agent = new Agent({ keepAlive: true });
  await forThisTest({ stop: () => agent.destroy() });
  async function visit(): Promise<void> {
    const requests = Object.entries(VISITS).flatMap(([url, times]) => {
      const { hostname, pathname } = new URL(`https://${url}`);
      return Array.from({ length: times }, () =>
        send(443, pathname, { agent, host: ADDRESS, servername: hostname, headers: { host: hostname } }),
      );
    });
    await Promise.all([...requests, sleep(100)]);
  }
  const visiting = (read: () => Promise<string>) => expect.poll(() => visit().then(read));
  await visiting(panel(page, "Details")).toMatch(
    /100% errors[^]*\/new\s+503 Service shop\/reviews has no ready endpoints/,
  );
  await visiting(() => card(page, "Service shop/web-canary").innerText()).toMatch(/\/s, p99/);

  const path = process.env["SCREENSHOT"];
  if (!path) return;
  for (let round = 0; round < 100; round++) await visit();
  await page.screenshot({ path });
});
