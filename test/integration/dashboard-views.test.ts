// The page's address, its search, its details, and its layout in a small window, in Chromium.
import type { Browser, Page } from "playwright-core";
import { afterAll, beforeAll, expect, test } from "vitest";
import { launchBrowser, openPage } from "../support/browser.ts";
import { card, cards, explain, onFiles, panel } from "../support/dashboard.ts";
import * as m from "../support/manifests.ts";

let browser: Browser;
beforeAll(async () => void (browser = await launchBrowser()));
afterAll(() => browser.close());

const LONG = "payments-and-billing-platform-production-europe";
const ALL = { allowedRoutes: { namespaces: { from: "All" } } };
const backend = { address: "192.0.2.10", port: 80 };
const rewriting = (replacePrefixMatch: string) => ({
  filters: [{ type: "URLRewrite", urlRewrite: { path: { type: "ReplacePrefixMatch", replacePrefixMatch } } }],
});
const on = (sectionName: string, hostname: string) => ({
  parentRefs: [{ namespace: "default", name: "main", sectionName }],
  hostnames: [hostname],
});

const objects = (prefix = "/v1", policy: object = { maxRequestSize: 100 }) => [
  m.gateway("main", [m.http(80, ALL), m.http(8080, { name: "inner" })]),
  ...["web", `${LONG}/ledger`].flatMap((key) => m.backedService(key, backend)),
  m.route("shop", [m.rule("/", "web")], on("http", "shop.test")),
  m.route("api", [m.rule("/api", "web", rewriting(prefix))], on("http", "shop.test")),
  m.route("previews", [m.rule("/", "web")], on("inner", "*.preview.test")),
  m.route(`${LONG}/ledger`, [m.rule("/", "ledger")], on("http", "ledger.test")),
  m.trafficPolicy("limits", "HTTPRoute/api", policy),
];

const routes = (page: Page) => cards(page, '[title^="HTTPRoute"]');

test("a reload, Back and a link give the same view, and the link has no credential", async () => {
  const { page } = await onFiles(browser, objects());
  await page.getByLabel("Search").pressSequentially("shop");
  await card(page, "HTTPRoute default/api").click();
  await page
    .getByLabel("Headers")
    .fill("Authorization: Bearer hunter2\ncookie: a=hunter2\nX-Api-Key: hunter2\nX-Plan: gold");
  await explain(page, "http://shop.test/api");

  async function expectView(shown: Page): Promise<void> {
    await expect.poll(panel(shown, "Explanation")).toContain("HTTPRoute default/api, rule 0");
    expect(await panel(shown, "Details")()).toContain("HTTPRoute default/api");
    expect(await routes(shown)()).toEqual(["HTTPRoute default/api", "HTTPRoute default/shop"]);
    expect(await shown.getByLabel("URL").inputValue()).toBe("http://shop.test/api");
  }
  await expectView(page);
  expect(page.url()).not.toContain("hunter2");
  await page.reload();
  await expectView(page);
  expect(await page.getByLabel("Headers").inputValue()).toContain("Bearer hunter2");

  const other = await openPage(browser, page.url());
  await expectView(other);
  expect(await other.getByLabel("Headers").inputValue()).toBe("X-Plan: gold");
  expect(await panel(other, "Explanation")()).toContain("The link leaves out Authorization, cookie, X-Api-Key");

  await page.goBack();
  await expect.poll(() => page.getByRole("region", { name: "Explanation" }).count()).toBe(0);
  await page.goBack();
  await expect.poll(cards(page, "[aria-pressed=true]")).toEqual([]);
  // All the typing was one step.
  await page.goBack();
  await expect.poll(routes(page)).toHaveLength(4);
});

test("an explanation and a route's details follow a policy's value and a rewrite, and a broken policy marks the route", async () => {
  const { page, write } = await onFiles(browser, objects());
  await card(page, "HTTPRoute default/api").click();
  await explain(page, "http://shop.test/api/x");
  await expect.poll(panel(page, "Explanation")).toMatch(/as \/v1\/x[^]*at most 100 bytes/);
  await expect
    .poll(panel(page, "Details"))
    .toMatch(/under TrafficPolicy default\/limits\s+rewrites to path prefix \/v1/);

  write(objects("/v2", { maxRequestSize: 200 }));
  await expect.poll(panel(page, "Explanation")).toMatch(/as \/v2\/x[^]*at most 200 bytes/);
  await expect.poll(panel(page, "Details")).toMatch(/prefix \/v2\s+request size: at most 200 bytes/);

  write(objects("/v2", { basicAuth: { secretRef: { name: "missing" } } }));
  await expect.poll(cards(page, ".bad")).toEqual(["HTTPRoute default/api"]);
  await expect.poll(panel(page, "Details")).toContain("answers 500, since TrafficPolicy default/limits cannot be used");
});

test("a search finds the route that serves a URL, a host under a wildcard, or a port", async () => {
  const { page } = await onFiles(browser, objects());
  const searches = {
    "http://shop.test/api/orders?page=2": "api",
    "shop.test/cart": "shop",
    "pr-12.preview.test": "previews",
    "shop.test:80/api": "api",
    ":8080": "previews",
    "default/shop": "shop",
    "pr-12.preview.test/page": "previews",
  };
  for (const [search, route] of Object.entries(searches)) {
    await page.getByLabel("Search").fill(search);
    await expect.poll(routes(page), { message: search }).toEqual([`HTTPRoute default/${route}`]);
  }
});

test("at 1,024 px, with long headers and a long namespace, the answer, the columns and the names are in view", async () => {
  const { page } = await onFiles(browser, objects(), { viewport: { width: 1024, height: 640 } });
  const overflows = (selector: string) =>
    page.locator(selector).evaluateAll((all) => all.some((each) => each.scrollWidth > each.clientWidth));
  await card(page, `HTTPRoute ${LONG}/ledger`).click();
  await page.getByLabel("Headers").fill(`X-Long: ${"é{".repeat(4096)}`);
  await explain(page, "http://ledger.test/");
  await expect.poll(panel(page, "Explanation")).toContain(`Service ${LONG}/ledger`);

  const result = (await page.getByRole("region", { name: "Explanation" }).locator("dd").first().boundingBox())!;
  expect([result.y > 0, result.y + result.height < 640, result.x + result.width <= 1024]).toEqual([true, true, true]);
  for (const selector of ["html", ".canvas", "aside", '.card[title$="/ledger"] .name > :last-child'])
    expect(await overflows(selector), selector).toBe(false);

  for (const length of [20_000, 200_000]) {
    await page.getByLabel("Headers").fill(`X-Long: ${"a".repeat(length)}`);
    await explain(page, `http://ledger.test/${length}`);
    await expect
      .poll(() => page.getByRole("alert").innerText())
      .toMatch(length > 1e5 ? /too long.*16,384/ : /at most 16384/);
  }
});

test("the keyboard keeps its place as panels open and close", async () => {
  const { page } = await onFiles(browser, objects());
  const focused = () => page.evaluate("document.activeElement.title || document.activeElement.ariaLabel");
  await card(page, "HTTPRoute default/api").press("Enter");
  await expect.poll(focused).toBe("Details");
  await page
    .getByRole("region", { name: "Details" })
    .getByRole("button", { name: "Service default/web" })
    .press("Enter");
  await expect.poll(panel(page, "Details")).toContain("1 ready endpoint");
  await expect.poll(focused).toBe("Details");
  await page.getByText("Show only what it touches").press("Enter");
  await page.keyboard.press("Escape");
  await expect.poll(focused).toBe("Service default/web");
  await page.getByTitle("Show everything again").press("Enter");
  await expect.poll(focused).toBe("Search");
});
