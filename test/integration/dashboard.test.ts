// The page, in Chromium.
import { join } from "node:path";
import type { Browser } from "playwright-core";
import { afterAll, beforeAll, expect, test } from "vitest";
import { launchBrowser, openPage } from "../support/browser.ts";
import { selfSigned } from "../support/certificates.ts";
import { card, cards, dashboard, explain, health, onFiles, panel } from "../support/dashboard.ts";
import * as m from "../support/manifests.ts";
import { textOf } from "../support/pages.ts";
import { freePort } from "../support/ports.ts";
import { forThisTest, PATIENCE, postern, ROOT, runManifests, spawnPostern, toYaml } from "../support/postern.ts";
import { crowd, shop } from "../support/shop.ts";
import { send } from "../support/traffic.ts";

const pair = await selfSigned("*.example.com");
let browser: Browser;
beforeAll(async () => void (browser = await launchBrowser()));
afterAll(() => browser.close());

test("draws the graph, marks a problem in words, and highlights the path of a request", async () => {
  const { page } = await onFiles(browser, shop(pair), { viewport: { width: 1480, height: 660 } });
  await expect.poll(cards(page, ".bad")).toEqual(["Service shop/reviews"]);
  expect(await card(page, "Service shop/reviews").getAttribute("aria-label")).toMatch(/0 ready endpoints. 1 problem$/);
  expect(await card(page, "Service shop/web").innerText()).toContain("3 ready endpoints");
  expect(await page.locator(".weight").allInnerTexts()).toEqual(["90%", "10%"]);
  expect(await page.locator(".graph path").count()).toBe(3 + 5 + 5);

  await explain(page, "https://www.example.com/cart");
  await expect
    .poll(cards(page, "[aria-current]"))
    .toEqual([
      "Gateway shop/main",
      "Gateway shop/main, listener https",
      "HTTPRoute shop/storefront",
      "Service shop/web",
      "Service shop/web-canary",
    ]);
  expect(await page.locator("path.taken").count()).toBe(4);
  expect(await panel(page, "Explanation")()).toContain("HTTPRoute shop/storefront, rule checkout");

  await page.getByLabel("Only problems").check();
  await page.getByLabel("Close Explanation").click();
  await expect.poll(cards(page)).toHaveLength(4);
  await page.getByLabel("Only problems").uncheck();
  await card(page, "Service shop/orders-db").click();
  await page.getByText("Show only what it touches").click();
  await expect
    .poll(cards(page))
    .toEqual([
      "Gateway shop/main",
      "Gateway shop/main, listener postgres",
      "TCPRoute shop/orders-db",
      "Service shop/orders-db",
    ]);

  await page.getByLabel("Client address").fill("192.0.2.1");
  await explain(page, "https://api.example.com/v1");
  await expect.poll(panel(page, "Explanation")).toContain("403 Forbidden");
  expect((await cards(page, "[aria-current]")()).at(-1)).toBe("HTTPRoute shop/api");
  await explain(page, "gopher://example.com");
  await expect.poll(() => page.getByRole("alert").innerText()).toContain("the URL's scheme must be one of");
});

test("follows an edit, keeps the selection, and works by keyboard in the dark", async () => {
  const { page, write } = await onFiles(browser, shop(pair), { colorScheme: "dark" });
  await page.getByLabel("Search").focus();
  await page.keyboard.type("reviews.example");
  await expect
    .poll(cards(page))
    .toEqual([
      "Gateway shop/main",
      "Gateway shop/main, listener https",
      "HTTPRoute shop/reviews",
      "Service shop/reviews",
    ]);
  for (const key of ["Tab", "Tab", "Enter"]) await page.keyboard.press(key);
  await expect.poll(panel(page, "Details")).toMatch(/Service shop\/reviews\s+It has no ready[^]*shop\.yaml:\d+/);
  await explain(page, "https://reviews.example.com/");
  await expect.poll(panel(page, "Explanation")).toContain("503");

  write(shop(pair, true));
  await expect.poll(health(page)).toContain("No problems");
  expect(await panel(page, "Details")()).toContain("1 ready endpoint");
  await expect.poll(panel(page, "Explanation")).toContain("at 192.0.2.10:8080");
  expect(await page.evaluate("getComputedStyle(document.body).backgroundColor")).toBe("rgb(15, 17, 23)");
  await card(page, "HTTPRoute shop/reviews").press("Escape");
  await expect.poll(cards(page, "[aria-pressed=true]")).toEqual([]);
});

test("markup in names and messages stays text", async () => {
  const markup = "<img src=x onerror=alert(1)>";
  const { page } = await onFiles(browser, [
    m.gateway("main", [m.http(80)]),
    m.route("web", [
      { matches: [{ headers: [{ name: "a", value: markup }] }], backendRefs: [{ name: markup, port: 80 }] },
    ]),
  ]);
  await card(page, "HTTPRoute default/web").click();
  await page.getByLabel("Headers").fill(`a: ${markup}`);
  await explain(page, "http://localhost/");
  for (const name of ["Problems", "Details", "Explanation", "Backends"])
    await expect.poll(() => page.getByRole("region", { name }).textContent()).toContain(markup);
  expect(await page.locator("main img").count()).toBe(0);
});

test("at 5,000 routes the page stays small, and does nothing while nothing changes", async () => {
  const { page, write } = await onFiles(browser, crowd(5000, 4321));
  await expect.poll(cards(page, ".bad"), PATIENCE).toEqual(["HTTPRoute default/site-4321"]);
  expect(await page.getByRole("region", { name: "Routes" }).getByRole("button").first().innerText()).toContain("4321");
  await page.getByLabel("Next page").click();
  await expect.poll(() => page.getByRole("navigation").innerText()).toContain("5,000 routes, page 2 of 125");
  await card(page, "Gateway default/main, listener http").click();
  await expect.poll(panel(page, "Details")).toContain("and 4,970 more");
  expect(await page.locator("*").count()).toBeLessThan(1000);
  await page.getByRole("button", { name: "and 4,970 more" }).press("Enter");
  await expect.poll(panel(page, "Details")).toContain("and 4,470 more");
  await expect.poll(() => page.locator(":focus").innerText()).toMatch(/^HTTPRoute default\/site-/);

  // The route is on no page that is shown.
  await explain(page, "http://host-999.example.com/");
  await expect.poll(cards(page, "[aria-current]")).toContain("HTTPRoute default/site-999");
  await page.getByLabel("Close Explanation").click();
  await expect.poll(cards(page, "[aria-current]")).toEqual([]);

  const poll = async () => (await (await page.waitForResponse(/api\/status/)).body()).length;
  await poll();
  await page.evaluate(`
    document.querySelector(".canvas").scrollTop = 900;
    window.redraws = 0;
    new MutationObserver(() => redraws++).observe(document, { subtree: true, childList: true, attributes: true, characterData: true })`);
  expect(Math.max(await poll(), await poll())).toBeLessThan(200);
  expect(await page.evaluate("redraws")).toBe(0);

  write(m.backedService("typo", { address: "192.0.2.10", port: 80 }), "typo.yaml");
  await expect.poll(health(page), PATIENCE).toContain("No problems");
  expect(await page.evaluate(`document.querySelector(".canvas").scrollTop`)).toBeGreaterThan(0);
  expect(await page.getByRole("navigation").innerText()).toContain("page 2");

  await page.getByLabel("Search").fill("host-1234.");
  await expect.poll(cards(page)).toHaveLength(4);
}, 600_000);

test("`run` serves the page, and `dashboard --admin` outlasts its restart", async () => {
  const port = await freePort();
  const manifests = [m.gateway("main", [m.http(port)])];
  const first = await forThisTest(runManifests(manifests));
  const own = `http://127.0.0.1:${first.adminPort}/`;
  await expect.poll(first.summary).toContain(`Dashboard ${own}\n`);
  const url = await dashboard(`--admin=${first.adminPort}`);
  const pages = [await openPage(browser, own), await openPage(browser, url)];
  for (const page of pages) {
    await card(page, "Gateway default/main").click();
    await expect.poll(panel(page, "Details")).toContain("Proxy default/main synced");
    await explain(page, url.replace(/:\d+/, `:${port}`));
    await expect.poll(panel(page, "Explanation")).toContain("404 Not Found");
  }
  expect((await send(Number(new URL(url).port), "/", { headers: { host: "example.com" } })).status).toBe(403);

  await first.stop();
  for (const page of pages) {
    await expect.poll(() => page.getByRole("alert").innerText()).toContain("The connection is lost");
    expect(await cards(page)()).toContain("Gateway default/main");
    await expect.poll(panel(page, "Explanation")).toContain("This may be out of date.");
  }
  const args = ["run", "-", "--proxies=none", "--xds-port=0", `--admin-port=${first.adminPort}`];
  const second = spawnPostern(args, { stdin: toYaml([m.gateway("next", [m.http(80)])]) });
  await forThisTest({ stop: () => second.child.kill() && second.exited });
  for (const page of pages) {
    await expect.poll(cards(page), PATIENCE).toContain("Gateway default/next");
    expect(await health(page)()).toContain("Live");
    await expect.poll(panel(page, "Explanation")).toContain(`No listener has port ${port}`);
  }
});

test("the example in the docs serves the page", async () => {
  const [, path] = /^postern dashboard -f (\S+)$/m.exec(textOf("commands.md"))!;
  const page = await openPage(browser, await dashboard("-f", join(ROOT, path!)));
  await expect.poll(cards(page)).toContain("Service default/canary");
});

test("with nothing to ask, it says so and serves nothing", async () => {
  const { code, stdout, stderr } = await postern(["dashboard", `--admin=${await freePort()}`]);
  expect([code, stdout]).toEqual([2, ""]);
  expect(stderr).toContain("cannot ask Postern at 127.0.0.1");
});
