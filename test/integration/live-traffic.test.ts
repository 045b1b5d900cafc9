// `postern top`, `postern logs` and the dashboard's traffic, under `postern run`.
import { spawn } from "node:child_process";
import { generateKeyPairSync } from "node:crypto";
import { once } from "node:events";
import { Agent } from "node:http";
import { type AddressInfo, connect, createServer, type Socket } from "node:net";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { launchBrowser, openPage } from "../support/browser.ts";
import { follow, top } from "../support/live-traffic.ts";
import * as m from "../support/manifests.ts";
import { basic, htpasswd, site, startPolicyGateway } from "../support/policies.ts";
import { freePort } from "../support/ports.ts";
import { forThisTest, postern, ROOT } from "../support/postern.ts";
import { startBackend } from "../support/traffic.ts";

const ADDRESS = "192.0.2.10";

/** A backend that does this with each connection. */
async function rawBackend(name: string, onData: (socket: Socket) => void) {
  const server = createServer((socket) => socket.on("error", () => {}).on("data", () => onData(socket)));
  await once(server.listen(0, ADDRESS).unref(), "listening");
  return m.backedService(name, { address: ADDRESS, port: (server.address() as AddressInfo).port });
}

test("each failure has its cause in words, and no request shows a query or a credential", async () => {
  const gateway = await forThisTest(startPolicyGateway());
  const to = (name: string, rest: object = {}) => site(name, [m.rule("/", name, rest)]);
  const under = (name: string, spec: object) => [site(name), m.trafficPolicy(name, `HTTPRoute/${name}`, spec)];
  const publicKey = generateKeyPairSync("ec", { namedCurve: "P-256" }).publicKey.export({ format: "jwk" });
  const rewrite = { hostname: "inner.test", path: { type: "ReplacePrefixMatch", replacePrefixMatch: "/new" } };
  await gateway.apply([
    site("ok"),
    site("moved", [m.rule("/old", "web", { filters: [{ type: "URLRewrite", urlRewrite: rewrite }] })]),
    ...["empty", "down", "closing", "half", "failing", "typo"].map((name) => to(name)),
    to("slow", { timeouts: { request: "100ms" } }),
    m.service("empty"),
    ...m.backedService("down", { address: ADDRESS, port: await freePort() }),
    ...(await rawBackend("closing", (socket) => socket.end())),
    ...(await rawBackend("half", (socket) => socket.end("HTTP/1.1 200 OK\r\ncontent-length: 9\r\n\r\nhalf"))),
    ...(await rawBackend("failing", (socket) => socket.write("HTTP/1.1 502 No\r\ncontent-length: 0\r\n\r\n"))),
    ...(await rawBackend("slow", () => {})),
    m.opaqueSecret("users", { auth: htpasswd("ann", "hunter2") }),
    ...under("office", { ip: { allow: ["198.51.100.0/24"] } }),
    ...under("staff", { basicAuth: { secretRef: { name: "users" } } }),
    ...under("signed", { jwt: { issuer: "a", audiences: ["a"], jwks: JSON.stringify({ keys: [publicKey] }) } }),
    ...under("broken", { basicAuth: { secretRef: { name: "missing" } } }),
    ...under("small", { maxRequestSize: 4 }),
    ...under("inline", { rateLimits: [{ requests: 1, per: "Hour" }] }),
    ...under("called", { rateLimits: [{ requests: 1, per: "Hour", burst: 1 }] }),
    // With an exempt path, its password is checked in an access listener, which asks the limiter.
    ...under("nested", {
      rateLimits: [{ requests: 1, per: "Hour", statusCode: 503 }],
      basicAuth: { secretRef: { name: "users" } },
      exemptPaths: ["/open"],
    }),
  ]);
  const admin = `--admin=${gateway.postern.adminPort}`;
  const [all, text] = await Promise.all([
    follow([admin, "-o", "json"]),
    follow([admin, "--status=failed", "--route=office,ok"]),
  ]);

  const causes = {
    ok: undefined,
    empty: "Service default/empty has no ready endpoints",
    down: "Service default/down refused the connection",
    closing: "Service default/closing closed the connection before its answer was complete",
    half: "Service default/half broke off its answer",
    failing: "Service default/failing answered 502",
    slow: "Service default/slow did not answer within the rule's timeout",
    typo: expect.stringContaining("names Service default/typo, which does not exist"),
    office: "refused by TrafficPolicy default/office: it lacks an allowed address",
    signed: "refused by TrafficPolicy default/signed: it has no token",
    staff: "refused by TrafficPolicy default/staff: no valid credentials",
    broken: "closed by TrafficPolicy default/broken, which cannot be used as it is",
    small: "the body is over the maxRequestSize of TrafficPolicy default/small",
    inline: "over the rate limit of TrafficPolicy default/inline",
    called: "over the rate limit of TrafficPolicy default/called",
    nested: "over the rate limit of TrafficPolicy default/nested",
    nobody: "no route matches the request",
  };
  for (const name of ["inline", "called", "nested"]) await gateway.get(`${name}/first`);
  for (const name of Object.keys(causes))
    await gateway.get(`${name}/x?token=hunter2`, basic("ann", "wrong"), { method: "POST" }, "too long");
  await gateway.get("staff/cart;jsessionid=hunter2?a=hunter2", { ...basic("ann", "hunter2"), cookie: "a=hunter2" });
  // A path that is not UTF-8 must not cost the requests beside it.
  const raw = connect(gateway.port).on("error", () => {});
  raw.end(Buffer.from("GET /\xff HTTP/1.1\r\nhost: ann:hunter2@ok.test\r\n\r\n", "latin1"));
  await once(raw.resume(), "close");
  expect((await gateway.get("moved/old/page")).seen).toMatchObject({ url: "/new/page" });

  await expect.poll(all.entries).toHaveLength(Object.keys(causes).length + 6);
  const posted = all.entries().filter(({ method }) => method === "POST");
  expect(Object.fromEntries(posted.map(({ url, cause }) => [new URL(url).hostname.split(".")[0], cause]))).toEqual(
    causes,
  );
  expect(all.entries()).toContainEqual(
    expect.objectContaining({
      url: `http://moved.test:${gateway.port}/old/page`,
      route: "HTTPRoute default/moved",
      rule: "0",
      backend: "Service default/web",
      client: "127.0.0.1",
      status: 200,
    }),
  );
  expect(posted.find(({ status }) => status === 403)).not.toHaveProperty("backend");
  const limited = posted.filter(({ details }) => details === "local_rate_limited");
  expect(limited.map(({ status }) => status)).toEqual([429, 429, 503]);
  expect(all.output.stdout).not.toMatch(new RegExp(`hunter2|${btoa("ann:hunter2")}|token=`));
  await expect
    .poll(text.lines)
    .toEqual([
      expect.stringMatching(
        /^[\d:.]{12} +403 +\S+ +127\.0\.0\.1 +POST http:\/\/office\.test:\d+\/x +HTTPRoute default\/office, rule 0 +refused by TrafficPolicy default\/office: it lacks an allowed address$/,
      ),
    ]);

  const mistakes = [
    ["--route=ofice"],
    ["--status=5x"],
    ["--client=me"],
    ["--host=http://a"],
    ["other"],
    ["-n", "nope"],
  ];
  const refusals = await Promise.all(mistakes.map((args) => postern(["logs", admin, ...args])));
  expect(refusals.map(({ code, stderr }) => `${code} ${stderr.split(".")[0]}`)).toEqual([
    "2 postern: there is no route ofice",
    '2 postern: "5x" is not a status',
    '2 postern: "me" is not an address',
    '2 postern: "http://a" is not a hostname',
    "2 postern: Postern serves no Gateway other",
    "2 postern: there is no route in the namespace nope",
  ]);
});

test("when one backend among 200 routes breaks, top, logs and the dashboard each lead to its route and the cause", async () => {
  const [gateway, fragile] = [await forThisTest(startPolicyGateway()), await startBackend("fragile")];
  const names = Array.from({ length: 200 }, (_, index) => `site-${index}`);
  await gateway.apply([
    ...m.backedService("fragile", fragile),
    ...names.map((name) => site(name, [m.rule("/", name === "site-173" ? "fragile" : "web")])),
  ]);
  const agent = new Agent({ keepAlive: true, maxSockets: 8 });
  const stopping = new AbortController();
  const sending = (async () => {
    for (let round = 0; round < 600 && !stopping.signal.aborted; round++)
      await Promise.all([sleep(500), ...names.map((name) => gateway.get(`${name}/cart`, {}, { agent }))]);
  })();
  await forThisTest({ stop: () => (stopping.abort(), sending.finally(() => agent.destroy())) });

  const { adminPort } = gateway.postern;
  const browser = await launchBrowser();
  await forThisTest({ stop: () => browser.close() });
  const page = await openPage(browser, `http://127.0.0.1:${adminPort}/`);
  const panel = (name: string) => page.getByRole("region", { name });
  const logs = await follow([`--admin=${adminPort}`, "--status=5xx"]);
  await expect.poll(() => page.locator(".card .rates").count()).toBeGreaterThan(40);
  expect(await page.getByRole("status").innerText()).toContain("No problems");

  fragile.stop();
  const cause = "Service default/fragile refused the connection";
  // The page asks every second and top waits for two, so these counts stand for five seconds, however slow the machine is.
  const firstTop = top([`--admin=${adminPort}`]);
  let polls = 0;
  for (let shown = ""; !shown.includes(cause); polls++) shown = await (await page.waitForResponse(/api\/rates/)).text();
  expect(polls).toBeLessThanOrEqual(3);

  const { routes, backends, proxies, isSampled } = await firstTop;
  expect({ proxies, isSampled }).toEqual({ proxies: 1, isSampled: false });
  expect(routes).toHaveLength(200);
  expect(routes.filter(({ errorShare }) => errorShare > 0)).toEqual([routes[0]]);
  expect([routes[0], backends[0]]).toMatchObject([
    { route: "HTTPRoute default/site-173", cause },
    { backend: "Service default/fragile", cause },
  ]);
  await expect.poll(() => logs.lines().at(-1)).toContain(`HTTPRoute default/site-173, rule 0  ${cause}`);
  expect(logs.lines().filter((line) => !line.includes("site-173"))).toEqual([]);

  await expect.poll(() => page.getByRole("status").innerText()).toContain("1 route failing");
  expect(await panel("Routes").locator(".card").first().getAttribute("aria-label")).toMatch(/site-173.*% errors/);
  await panel("Traffic").getByRole("button", { name: "HTTPRoute default/site-173" }).click();
  await expect.poll(() => panel("Details").innerText()).toContain(`503 ${cause}`);
  await panel("Details").getByTitle("Explain this request").first().click();
  await expect.poll(() => panel("Explanation").innerText()).toContain("HTTPRoute default/site-173, rule 0");

  // `script` gives the command a terminal of 10 lines, in which it redraws.
  const command = `stty rows 10 cols 150; exec ${process.execPath} ${join(ROOT, "dist/postern.js")} top --admin=${adminPort} --interval=0.5`;
  const terminal = spawn("script", ["--quiet", "--command", command, "/dev/null"]);
  await forThisTest({ stop: () => terminal.kill("SIGKILL") });
  let screens = "";
  terminal.stdout.on("data", (chunk) => (screens += chunk));
  await expect.poll(() => screens.split("\u001B[H").length).toBeGreaterThan(2);
  const lines = screens.split("\u001B[H")[1]!.split("\n").slice(0, -1);
  expect(lines).toHaveLength(9);
  expect(lines[3]).toMatch(new RegExp(`HTTPRoute default/site-173 .*%.*${cause}`));
  expect(lines[8]).toContain("and 195 more");
});
