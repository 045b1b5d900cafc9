// Applies each example in docs/ that has a TrafficPolicy or a ProxyConfig, by itself, to one Gateway.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readFileSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { hashSync } from "bcryptjs";
import { afterAll, describe, expect, test } from "vitest";
import type { Explanation } from "../../internal/inspect/explain/explain.ts";
import { REQUEST_VALUES } from "../../internal/ir/template.ts";
import { admit } from "../../internal/provider/files/admission/admit.ts";
import { selfSigned } from "../support/certificates.ts";
import { signToken, startLoopback } from "../support/issuers.ts";
import { browser, startProvider } from "../support/logins.ts";
import * as m from "../support/manifests.ts";
import { blocksIn, textOf } from "../support/pages.ts";
import { basic } from "../support/policies.ts";
import { freePort } from "../support/ports.ts";
import { forThisTest, ROOT, runManifests, toYaml } from "../support/postern.ts";
import { withMetadata } from "../support/tenants.ts";
import { tool } from "../support/tools.ts";
import { send, startBackend } from "../support/traffic.ts";

const PAGES = readdirSync(join(ROOT, "docs")).filter((name) => name.endsWith(".md"));
const isOurs = ({ kind }: m.Manifest) => kind === "TrafficPolicy" || kind === "ProxyConfig";

const ports = { http: await freePort(), https: await freePort() };
const oauth2Proxy = { address: "127.0.0.1", port: await freePort() };
const [web, provider] = [await startBackend("web"), await startProvider(["https://www.example.com/oauth2/callback"])];
const LONG = "text ".repeat(100);
/** Answers with the status that its path names, once it has the whole body. */
const files = await startLoopback((request, response) => {
  const headers = { "content-type": "text/plain", "x-powered-by": "files" };
  request.resume().on("end", () => response.writeHead(Number(/\d{3}/.exec(request.url!) ?? 200), headers).end(LONG));
});
const errors = await startLoopback(({ headers }, response) => void response.end(`page for ${headers["x-code"]}`));

/** Redirects to the Host that it gets, and sets a cookie for that host. */
const legacy = await startLoopback(({ headers: { host } }, response) => {
  const cookie = `a=b; Domain=${host}; Path=/app/cart`;
  response.writeHead(302, { location: `http://${host}/next`, "set-cookie": cookie }).end();
});
let flakyCalls = 0;
const flaky = await startLoopback((_, response) => void response.writeHead(502, { "x-calls": ++flakyCalls }).end());

const site = (key: string, hostname: string, rules: object[]) =>
  m.route(key, rules, { hostnames: [hostname], parentRefs: [{ name: "main", namespace: "default" }] });
const USERS = { auth: `ann:${hashSync("secret", 4)}` };
const [billing, stranger] = [await selfSigned("billing"), await selfSigned("stranger")];

/** What the examples name and do not show. */
const FIXTURE = [
  site("web", "www.example.com", [
    m.rule("/", "web", { name: "pages" }),
    m.rule("/admin", "web", { name: "admin" }),
    m.rule("/files", "files"),
    m.rule("/legacy", "legacy"),
    m.rule("/flaky", "flaky"),
  ]),
  withMetadata(site("api", "api.example.com", [m.rule("/", "api"), m.rule("/files", "files")]), {
    labels: { audience: "staff" },
  }),
  site("status/status", "status.example.com", [m.rule("/", "web")]),
  ...["web", "api", "status/web"].flatMap((key) => m.backedService(key, web)),
  ...m.backedService("files", files),
  ...m.backedService("errors", errors),
  ...m.backedService("legacy", legacy),
  ...m.backedService("flaky", flaky),
  m.service("telemetry/collector", { port: 4317 }),
  m.slice("telemetry/collector", web),
  m.slice("oauth2-proxy", oauth2Proxy),
  m.secret("tls", await selfSigned("*.example.com")),
  m.opaqueSecret("staff", USERS),
  m.opaqueSecret("identity/staff", USERS),
  m.authority("device-ca", billing.cert),
  m.authority("internal-ca", billing.cert),
  m.secret("web-client", billing),
];

const postern = await runManifests([m.gatewayClass("postern")], ["--limit-timeout-ms=2000"]);
afterAll(async () => {
  await postern.stop();
  for (const server of [web, files, errors, legacy, flaky, provider]) server.stop();
});

/** `url` is as in "www/admin", for a host under example.com. The client is at 192.0.2.`from`. */
function ask(url: string, { from = 10, secure = false, body = "", headers = {}, more = {} } = {}) {
  const [, name, path] = /^([^/]*)(.*)$/.exec(url)!;
  const host = `${name}.example.com`;
  const options = {
    method: body ? "POST" : "GET",
    headers: { host, ...headers },
    localAddress: `192.0.2.${from}`,
    servername: secure ? host : undefined,
    ...more,
  };
  return send(secure ? ports.https : ports.http, path || "/", options, body);
}

const status = async (...request: Parameters<typeof ask>) => (await ask(...request)).status;
const byClient = (url: string) => Promise.all([10, 11, 12].map((from) => status(url, { from })));
const MIB = 2 ** 20;
const upload = (url: string, bytes: number, from = 10) => status(url, { from, body: "x".repeat(bytes) });
/** It sends no body, since a refusal would close the connection under the writer. */
const announce = (url: string, bytes: number, from = 10) => status(url, { from, headers: { "content-length": bytes } });
const ANN = { headers: basic("ann", "secret") };
const bearer = (claims: object) => ({
  headers: {
    authorization: `Bearer ${signToken(provider.key, { iss: provider.url, exp: Math.floor(Date.now() / 1000) + 3600, ...claims }, "RS256")}`,
  },
});

/** What these do to traffic takes minutes or many endpoints to show, which policy-backends.test.ts does. */
const inForce = (pattern: RegExp) => async () => {
  const { body } = await send(postern.adminPort, `/api/explain?url=http://www.example.com:${ports.http}/`);
  const [{ settings }] = JSON.parse(body) as Explanation[];
  expect(settings.flatMap(({ name, value, isDefault }) => (isDefault ? [] : `${name}: ${value}`)).join("\n")).toMatch(
    pattern,
  );
  expect(await status("www")).toBe(200);
};

/** For each page, what its text says of each example, by the name of the example's first policy. */
const CHECKS: Record<string, Record<string, (block: m.Manifest[]) => Promise<void>>> = {
  "policies.md": {
    async "admin-from-office"() {
      expect(await byClient("www/admin")).toEqual([200, 403, 403]);
      expect(await byClient("www")).toEqual([200, 200, 200]);
    },
    async "staff-only"() {
      expect([await byClient("api"), await byClient("www")]).toEqual([
        [200, 403, 403],
        [200, 200, 200],
      ]);
    },
    async everywhere() {
      expect(await byClient("api")).toEqual([403, 200, 403]);
      expect(await upload("api/files", 2 * MIB, 11)).toBe(200);
      expect([await announce("api/files", 50 * MIB + 1, 11), await announce("www/files", MIB + 1, 11)]).toEqual([
        413, 413,
      ]);
    },
    async "guard-rails"(block) {
      const looser = { httpsRedirect: { enabled: false }, maxRequestSize: "1Gi" };
      await apply(
        [...block, m.trafficPolicy("looser", "HTTPRoute/web", looser)],
        undefined,
        "Problems\n(.*[Ll]ock.*\n)+",
      );
      expect(await status("www")).toBe(308);
      expect(await status("www/files", { secure: true, headers: { "content-length": 10 * MIB + 1 } })).toBe(413);
      const { headers } = await ask("www/files", { secure: true });
      expect([headers["x-content-type-options"], headers["x-powered-by"]]).toEqual(["nosniff", undefined]);
    },
    async private() {
      for (const url of ["www", "www/healthzx", "www/healthz/..%2Fb"])
        expect(await byClient(url), url).toEqual([200, 403, 403]);
      for (const url of ["www/healthz", "api/healthz/a", "status"])
        expect(await byClient(url), url).toEqual([200, 200, 200]);
    },
    async "shared-users"() {
      expect([await status("www"), await status("www", ANN)]).toEqual([401, 200]);
    },
  },

  "access.md": {
    async office() {
      expect(await byClient("www")).toEqual([200, 403, 403]);
    },
    async limits() {
      /** How many requests get in before the first that is refused. */
      async function allowance(from: number, tenant: (count: number) => string): Promise<number> {
        for (let count = 0; count < 1000; count++) {
          const reply = await ask("api", { from, headers: { "x-tenant": tenant(count) } });
          if (reply.status === 200) continue;
          expect(reply).toMatchObject({ status: 429, headers: { "retry-after": expect.any(String) } });
          return count;
        }
        throw new Error("No request was refused.");
      }
      expect([await allowance(10, () => "a"), await allowance(11, () => "a")]).toEqual([20, 0]);
      expect(await allowance(12, String)).toBeGreaterThanOrEqual(100);
    },
    async quota() {
      await expect.poll(async () => (await ask("api", { from: 11 })).headers["ratelimit-limit"]).toBe("10");
      const statuses: number[] = [];
      while (statuses.length < 11) statuses.push(await status("api"));
      expect(statuses).toEqual([...Array.from({ length: 10 }, () => 200), 429]);
    },
    async bursts() {
      const fourFrom = async (from: number) =>
        (await Promise.all([1, 2, 3, 4].map(() => status("api", { from })))).sort();
      expect(await fourFrom(10)).toEqual([200, 200, 200, 503]);
      expect(await fourFrom(11)).toEqual([200, 200, 200, 200]);
    },
    async plans() {
      const remaining = async (sub: string, id: string) =>
        Number((await ask("api", bearer({ aud: "api", sub, org: { id } }))).headers["ratelimit-remaining"]);
      await expect.poll(() => remaining("probe", "probe")).toBeGreaterThan(0);
      await Promise.all(["a", "b", "c", "d", "e"].map((sub) => remaining(sub, "acme")));
      expect(await remaining("f", "acme")).toBeLessThan(9999);
      expect(await remaining("f", "other")).toBe(9999);
    },
    async staff() {
      expect((await ask("www/admin")).headers["www-authenticate"]).toBe('Basic realm="Staff"');
      const { headers } = (await ask("www/admin", ANN)).seen!;
      expect([headers["x-user"], headers.authorization]).toEqual(["ann", undefined]);
    },
    async partners() {
      expect(await status("api", { headers: { "x-api-key": "other" } })).toBe(401);
      for (const key of ["replace-with-a-random-key", "and-its-successor"]) {
        const { headers } = (await ask("api", { headers: { "x-api-key": key } })).seen!;
        expect([headers["x-client"], headers["x-api-key"]]).toEqual(["acme", undefined]);
      }
    },
    async devices() {
      const showing = (more: object) => ({ secure: true, more });
      expect((await ask("api", showing(billing))).seen?.headers["x-client-subject"]).toContain("O=Postern tests");
      const refused = [showing({}), showing(stranger), {}, showing({ ...billing, servername: "www.example.com" })];
      expect(await Promise.all(refused.map((options) => status("api", options)))).toEqual([400, 400, 403, 421]);
      expect(await status("www", { secure: true })).toBe(200);
    },
    async "office-or-password"() {
      expect(await byClient("www")).toEqual([200, 401, 401]);
      expect(await status("www", { ...ANN, from: 11 })).toBe(200);
    },
    async "sign-in"(block) {
      await startOauth2Proxy(block.find(({ kind }) => kind === "Deployment")!);
      const claimed = { "x-auth-request-email": "root@example.com" };
      expect(await status("www", { headers: claimed })).toBe(302);
      expect(await browser("ann", ports).visit("https://www.example.com/a%2Fb?c=d&e", claimed)).toMatchObject({
        status: 200,
        seen: { url: "/a%2Fb?c=d&e", headers: { "x-auth-request-email": "ann@example.com" } },
      });
    },
    async internal() {
      expect(await byClient("www")).toEqual([200, 403, 403]);
      expect(await byClient("www/.well-known/acme-challenge/to-k_en")).toEqual([200, 200, 200]);
    },
  },

  "shaping.md": {
    async size() {
      expect([await upload("www/files", MIB), await announce("www/files", MIB + 1)]).toEqual([200, 413]);
    },
    async compress() {
      const encoding = async (accepted: string) =>
        (await ask("www/files", { headers: { "accept-encoding": accepted } })).headers["content-encoding"];
      expect(await Promise.all(["gzip, br", "gzip", "zstd"].map(encoding))).toEqual(["br", "gzip", undefined]);
    },
    async versions() {
      expect((await ask("api/v2/users?page=3")).seen?.url).toBe("/users/version/2?page=3");
      expect((await ask("api/users")).seen?.url).toBe("/users");
    },
    async tidy() {
      expect([(await ask("api//users//1")).seen?.url, await status("api/a%2Fb")]).toEqual(["/users/1", 400]);
    },
    async maintenance() {
      expect(await ask("www")).toMatchObject({
        status: 503,
        headers: { "content-type": "text/html" },
        body: "<h1>Back soon</h1>",
      });
      expect(await status("www/admin")).toBe(200);
    },
    async errors() {
      for (const url of ["unknown", "www/files/404"])
        expect(await ask(url)).toMatchObject({ status: 404, body: "<h1>No such page</h1>" });
      expect(await ask("www/files/502")).toMatchObject({ status: 502, body: "page for 502" });
      expect(await ask("www/files/400")).toMatchObject({ status: 400, body: LONG });
    },
    async https() {
      const location = `https://www.example.com:${ports.https}/a?b`;
      expect(await ask("www/a?b")).toMatchObject({ status: 308, headers: { location } });
      expect(await status("www/a?b", { secure: true })).toBe(200);
      expect([await status("unknown"), await status("www/.well-known/acme-challenge/a")]).toEqual([404, 200]);
    },
    async headers() {
      const { seen, headers } = await ask("www", { headers: { "x-real-ip": "10.0.0.1", "x-debug": "1" } });
      expect([seen?.headers["x-real-ip"], seen?.headers["x-debug"]]).toEqual(["192.0.2.10", undefined]);
      expect(headers).not.toHaveProperty("strict-transport-security");
      for (const url of ["www/files", "unknown"]) {
        const secure = (await ask(url, { secure: true })).headers;
        expect([secure["strict-transport-security"], secure["x-powered-by"]], url).toEqual([
          "max-age=31536000",
          undefined,
        ]);
      }
    },
    async legacy() {
      expect((await ask("www/legacy", { secure: true })).headers).toMatchObject({
        location: "https://www.example.com/next",
        "set-cookie": ["a=b; Domain=www.example.com; Path=/cart"],
      });
    },
    async cors() {
      const preflight = (origin: string) => ask("api", { headers: { origin }, more: { method: "OPTIONS" } });
      expect(await preflight("https://a.example.com")).toMatchObject({
        status: 204,
        headers: { "access-control-allow-origin": "https://a.example.com", "access-control-allow-methods": "GET, PUT" },
      });
      const other = await preflight("https://a.b.example.com");
      expect([other.status, other.headers["access-control-allow-origin"]]).toEqual([200, undefined]);
    },
  },

  "tokens.md": {
    async "api-tokens"() {
      await expect.poll(() => status("api", bearer({ aud: "api" }))).toBe(200);
      expect([await status("api"), await status("api", bearer({ aud: "other" }))]).toEqual([401, 403]);
    },
    async "own-keys"() {
      expect([await status("api", bearer({ aud: "api" })), await status("www")]).toEqual([401, 200]);
    },
    async admins() {
      const claims = { aud: "api", sub: "ann", scope: "read write", realm_access: { roles: ["owner"] } };
      await expect.poll(async () => (await ask("api", bearer(claims))).seen?.headers["x-user"]).toBe("ann");
      expect(await status("api", bearer({ ...claims, scope: "read" }))).toBe(403);
    },
    async "staff-login"() {
      provider.settings.clientSecret = "replace-with-the-clients-secret";
      const visit = (account: string) => browser(account, ports).visit("https://www.example.com/a");
      await expect.poll(async () => (await visit("ann")).seen?.headers["x-email"]).toBe("ann@example.com");
      expect((await visit("bob")).status).toBe(403);
    },
    async issuers(block) {
      const policy = m.trafficPolicy("other", "HTTPRoute/api", { jwt: { issuer: provider.url, audiences: ["api"] } });
      await apply([...block, policy], undefined, "Problems\n[^]*may not use host 127.0.0.1[^]*");
      expect(await status("api", bearer({ aud: "api" }))).toBe(500);
    },
  },

  "backends.md": {
    timeouts: inForce(/idle timeout: 60m[^]*connect timeout: 2s/),
    async retries() {
      const callsAfter = async (body: string) => (await ask("www/flaky", { body })).headers["x-calls"];
      expect([await callsAfter(""), await callsAfter("a POST")]).toEqual(["3", "4"]);
    },
    async standby(block) {
      expect((await ask("api")).backend).toBe("web");
      const emptied = { ...m.slice("api", web), endpoints: [] };
      await apply([...block, emptied], undefined, "Problems\n.* no ready endpoints.*\n");
      expect((await ask("api")).body).toBe("page for 503");
    },
    "round-robin": inForce(/round robin/),
    "by-tenant": inForce(/x-tenant/i),
    async sticky() {
      expect((await ask("www")).headers["set-cookie"]).toEqual([expect.stringContaining("Max-Age=28800")]);
    },
    probes: inForce(/\/healthz/),
    outliers: inForce(/outlier/),
    limits: inForce(/100/),
    near: inForce(/zone/),
    async "external-hosts"(block) {
      const spec = { type: "ExternalName", externalName: "localhost", ports: [{ port: 80, targetPort: 9000 }] };
      const objects = [...block, m.manifest("v1", "Service", "api", { spec })];
      await apply(objects, undefined, "Problems\n[^]*may not use host localhost, port 9000[^]*");
      expect(await status("api")).toBe(500);
      await apply([...objects, m.namespace("default", { team: "platform" })]);
    },
    async mutual() {
      // Its backend speaks no TLS.
      expect([await status("www"), await status("api")]).toEqual([503, 200]);
    },
    async "self-signed"() {
      // Its backend speaks no TLS.
      expect([await status("www"), await status("api")]).toEqual([503, 200]);
    },
  },
};

/** With the Deployment's own arguments, apart from where it listens and whom it asks. */
async function startOauth2Proxy(deployment: m.Manifest): Promise<void> {
  const { containers } = (deployment["spec"] as { template: { spec: { containers: [{ args: string[] }] } } }).template
    .spec;
  const local = [`--http-address=${oauth2Proxy.address}:${oauth2Proxy.port}`, `--oidc-issuer-url=${provider.url}`];
  const env = {
    OAUTH2_PROXY_CLIENT_ID: "app",
    OAUTH2_PROXY_CLIENT_SECRET: provider.settings.clientSecret,
    OAUTH2_PROXY_COOKIE_SECRET: "0".repeat(32),
    // The test's provider swaps its access tokens for ones that its userinfo endpoint does not know.
    OAUTH2_PROXY_SKIP_CLAIMS_FROM_PROFILE_URL: "true",
  };
  const args = containers[0].args.map((arg) => local.find((each) => each.split("=")[0] === arg.split("=")[0]) ?? arg);
  const child = spawn(tool("oauth2-proxy"), args, { env, stdio: "ignore" });
  const exited = once(child, "close");
  await forThisTest({ stop: () => (child.kill(), exited) });
  await expect.poll(async () => (await send(oauth2Proxy.port, "/ping")).status).toBe(200);
}

/** Swaps each outside address that Postern or Envoy would contact for one on loopback. */
function onLoopback(block: readonly m.Manifest[]): m.Manifest[] {
  return JSON.parse(JSON.stringify(block), (field, value: unknown) => {
    if (field === "issuer") return provider.url;
    if (field === "externalName") return "localhost";
    return /^(jwks|token)URL$/.test(field) ? `${provider.url}/${field.replace("URL", "")}` : value;
  });
}

const idOf = ({ kind, metadata }: m.Manifest) => `${kind} ${metadata.namespace ?? "default"}/${metadata.name}`;

/**
 * Resolves once Envoy has it all and Postern finds nothing wrong, besides what the pattern `problems` matches. A new
 * listener and a new header show that it has arrived.
 */
async function apply(block: readonly m.Manifest[], config?: m.Manifest, problems = ""): Promise<void> {
  const port = await freePort();
  const everyone = { allowedRoutes: { namespaces: { from: "All" } } };
  const listeners = [
    m.http(ports.http, everyone),
    m.https(ports.https, ["tls"], everyone),
    m.http(port, { name: "new" }),
  ];
  const mark = {
    type: "ResponseHeaderModifier",
    responseHeaderModifier: { set: [{ name: "x-port", value: String(port) }] },
  };
  const objects = [
    m.gatewayClass("postern"),
    // One of the operator's names its Gateways itself, or is for all.
    m.gateway(
      "main",
      listeners,
      config && !["gateways", "externalHosts"].some((field) => field in (config["spec"] as object))
        ? { infrastructure: m.parametersRef(config.metadata.name) }
        : {},
    ),
    site("mark", "mark.example.com", [m.rule("/", "web", { filters: [mark] })]),
    ...FIXTURE,
    ...onLoopback(block).filter(({ kind }) => kind !== "Gateway"),
  ];
  // A file that shrinks is waited on for longer.
  postern.write(toYaml([...new Map(objects.map((each) => [idOf(each), each])).values()]).padEnd(30_000));
  await expect
    .poll(postern.summary)
    .toMatch(new RegExp(`^Dashboard .*\nGateway default/main\n(.* ready\n){2}.*:${port} .* ready\n${problems}$`));
  // A ProxyConfig may keep plain requests out.
  for (const secure of config ? [] : [false, true])
    await expect.poll(async () => (await ask("mark", { secure })).headers["x-port"]).toBe(String(port));
  expect(await postern.metric("postern_xds_nacks_total"), postern.output.stderr).toBe(0);
}

describe.each(PAGES)("%s", (page) => {
  const checks = CHECKS[page];
  // That page is followed step by step, in start.test.ts.
  const examples = (page === "start.md" ? [] : blocksIn(page))
    .filter((block) => checks ?? block.some(isOurs))
    .map((block) => ({ block, name: (block.find(isOurs) ?? block[0]!).metadata.name }));

  test.each(examples)("the example $name works", async ({ block, name }) => {
    for (const object of block.filter(({ kind }) => kind !== "Deployment"))
      expect(admit(object)).toMatchObject({ problems: [] });
    const configs = block.filter(({ kind }) => kind === "ProxyConfig");
    for (const config of configs.length > 0 ? configs : [undefined]) await apply(block, config);
    await checks?.[name]!(block);
  });

  if (checks)
    test("each example has its check", () => expect(examples.map(({ name }) => name)).toEqual(Object.keys(checks)));

  test("each link leads to a file and a heading", () => {
    for (const [link, file, anchor] of textOf(page).matchAll(/\]\((?!https?:)([^)#]*)#?([^)]*)\)/g)) {
      expect(existsSync(join(ROOT, "docs", file!)), link).toBe(true);
      const headings = anchor ? textOf(file || page).match(/(?<=^#+ ).*/gm)! : [""];
      expect(
        headings.map((each) =>
          each
            .toLowerCase()
            .replace(/[^\w -]/g, "")
            .replaceAll(" ", "-"),
        ),
        link,
      ).toContain(anchor);
    }
  });
});

test("shaping.md lists the variables of templates", () => {
  const listed = textOf("shaping.md").match(/(?<=^\| `\{)\w+(?=\}` \|)/gm);
  expect(listed?.sort()).toEqual([...REQUEST_VALUES].sort());
});

test.each(["architecture.md", "internals.md"])("each source file and list that %s names exists", (page) => {
  const spans = Array.from(textOf(page).matchAll(/`([^`\n]+)`/g), ([, span]) => span!);
  const paths = spans.filter((span) => /^[\w/.-]+\/([\w.-]+\.(ts|tpl|md))?$/.test(span));
  const located = paths.map((path) =>
    join(ROOT, /^(api|cmd|deploy|docs|internal|scripts|test)\//.test(path) ? "" : "internal", path),
  );
  expect(located.length).toBeGreaterThan(20);
  expect(located.filter((path) => !existsSync(path))).toEqual([]);

  const sources = located
    .filter((path) => path.endsWith(".ts"))
    .map((path) => readFileSync(path, "utf8"))
    .join();
  expect(spans.filter((span) => /^[A-Z]+(_[A-Z]+)+$/.test(span) && !sources.includes(span))).toEqual([]);
});
