// `postern migrate` as a user runs it. migrate-envoy.test.ts holds its proof against Envoy.
import { execFileSync } from "node:child_process";
import { mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { startApiServer } from "../support/api-server.ts";
import { configMap, FROM_ALL, ingress, ingressConfig, ingressRule } from "../support/ingresses.ts";
import * as m from "../support/manifests.ts";
import { migrate, titleOf, withApplied } from "../support/migration.ts";
import { forThisTest, postern, toYaml } from "../support/postern.ts";
import { tool } from "../support/tools.ts";

const PROVED = "Proved: no request goes elsewhere, and no access rule is lost.";

const web = ingress(
  "shop/web",
  [ingressRule("shop.test", { "/": "web" })],
  {
    "whitelist-source-range": "192.0.2.0/24",
    "cert-manager.io/cluster-issuer": "letsencrypt",
    "external-dns.alpha.kubernetes.io/ttl": "60",
  },
  { tls: [{ hosts: ["shop.test"], secretName: "shop-tls" }] },
);
const blog = ingress("blog/site", [ingressRule("blog.test", { "/": "site" })], { "proxy-body-size": "8m" });
const SERVING = [
  m.gateway("main", [m.http(80, FROM_ALL), m.https(443, ["default"], FROM_ALL)]),
  ingressConfig({}, "postern-system/ingress"),
];

const specOf = (manifests: m.Manifest[], title: string) => manifests.find((each) => titleOf(each) === title)?.["spec"];

function newFolder(): string {
  const folder = mkdtempSync(join(tmpdir(), "postern-migrate-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  return folder;
}

test("Ingresses alone give manifests that pass check, and the same bytes in any order", async () => {
  const [first, second] = [await migrate([web, blog]), await migrate([blog, web])];
  expect([first.code, first.stderr]).toEqual([0, expect.stringContaining(PROVED)]);
  expect(first.stderr).toContain("is taken to have its default settings");
  expect(second.stdout).toBe(first.stdout);

  const manifests = first.manifests();
  expect(manifests.filter(({ metadata }) => metadata.namespace === "shop")).toEqual([
    expect.objectContaining({
      kind: "TrafficPolicy",
      spec: expect.objectContaining({ ip: { allow: ["192.0.2.0/24"] } }),
    }),
    expect.objectContaining({
      kind: "HTTPRoute",
      metadata: expect.objectContaining({
        annotations: expect.objectContaining({ "external-dns.alpha.kubernetes.io/ttl": "60" }),
      }),
      spec: {
        parentRefs: [{ namespace: "postern-system", name: "nginx" }],
        hostnames: ["shop.test"],
        rules: [m.rule("/", "web")],
      },
    }),
    expect.objectContaining({
      kind: "ListenerSet",
      metadata: expect.objectContaining({
        annotations: expect.objectContaining({ "cert-manager.io/cluster-issuer": "letsencrypt" }),
      }),
    }),
  ]);
  expect(specOf(manifests, "TrafficPolicy postern-system/nginx-defaults")).toMatchObject({ maxRequestSize: "1Mi" });
  expect(specOf(manifests, "TrafficPolicy blog/site")).toEqual({
    targetRefs: [{ kind: "HTTPRoute", name: "site" }],
    maxRequestSize: "8Mi",
  });

  const stdin = toYaml([...manifests, m.service("shop/web"), m.service("blog/site")]);
  expect(await postern(["check", "-", "--assume-secrets"], { stdin })).toMatchObject({ code: 0 });
});

test("routes that are there keep their names and their settings, and a second run changes nothing", async () => {
  const own = m.route("shop/web", [m.rule("/", "other")], {
    hostnames: ["other.test"],
    parentRefs: [{ namespace: "default", name: "main" }],
  });
  const input = [...SERVING, own, web];
  const first = await migrate(input);
  expect(first.stderr).toContain(PROVED);
  const manifests = first.manifests();
  expect(manifests.map(titleOf)).toContain("HTTPRoute shop/web-2");
  expect(manifests.map(titleOf)).not.toContain("TrafficPolicy default/main-defaults");
  expect(specOf(manifests, "TrafficPolicy shop/web")).toMatchObject({
    targetRefs: [{ name: "web-2" }],
    maxRequestSize: "1Mi",
  });
  expect(specOf(manifests, "Gateway default/main")).toMatchObject({
    allowedListeners: { namespaces: { from: "All" } },
  });

  const second = await migrate(withApplied(input, manifests));
  expect(second.manifests()).toEqual(manifests.filter(({ kind }) => kind !== "Gateway"));
});

test("kubectl reads patterns and IPv6 ranges in the output as they are meant", async () => {
  const annotations = { "use-regex": "true", "whitelist-source-range": "::1/128" };
  const stdin = toYaml([ingress("shop/web", [ingressRule("shop.test", { "/v1?/x": "web" })], annotations)]);
  const { stdout: input } = await postern(["migrate", "-"], { stdin });
  const args = ["label", "--local", "--filename=-", "--output=json", "read=yes"];
  const read = execFileSync(tool("kubectl"), args, { input, encoding: "utf8" });
  expect(read).toContain('"(?i)/v1?/x.*"');
  expect(read).toContain('"::1/128"');
});

test("a Secret of another namespace gets its grant", async () => {
  const config = configMap("ingress-nginx/ingress-nginx-controller", { "allow-cross-namespace-resources": "true" });
  const guarded = ingress("shop/web", [ingressRule("shop.test", { "/": "web" })], {
    "auth-type": "basic",
    "auth-secret": "vault/users",
  });
  const { code, stderr, manifests } = await migrate([config, guarded]);
  expect(code, stderr).toBe(0);
  expect(specOf(manifests(), "ReferenceGrant vault/shop-web")).toEqual({
    from: [{ group: "postern.dev", kind: "TrafficPolicy", namespace: "shop" }],
    to: [{ group: "", kind: "Secret", name: "users" }],
  });
});

test("converting only the Ingress that guards a whole host is not proved, and a request shows why", async () => {
  const guarding = ingress("shop/a", [ingressRule("shop.test", { "/a": "a" })], { "auth-tls-secret": "shop/ca" });
  const other = ingress("shop/b", [ingressRule("shop.test", { "/b": "b" })]);
  const { code, stderr } = await migrate([...SERVING, guarding, other], ["--only", "shop/a"]);
  expect(code).toBe(1);
  expect(stderr).toMatch(/LOST: .*postern explain https?:\/\/shop\.test\/b.*Not proved/s);
  expect(stderr).toContain("add them to --only: shop/b.");
  const folder = newFolder();
  await migrate([...SERVING, guarding, other], ["--only", "shop/a", "--out-dir", folder]);
  expect(readdirSync(folder)).toEqual([]);
  expect((await migrate([...SERVING, guarding, other])).code).toBe(0);
});

test("cert-manager's annotation stays if another Ingress has the same certificate, and a closed path says so", async () => {
  const { tls } = web["spec"] as { tls: object };
  const api = ingress(
    "shop/api",
    [ingressRule("shop.test", { "/api": "api" })],
    { "enable-modsecurity": "true" },
    { tls },
  );
  const { code, stdout } = await migrate([api, web]);
  expect([code, stdout]).toEqual([0, expect.stringContaining("cert-manager.io/cluster-issuer: letsencrypt")]);
  expect(stdout).toMatch(/^# enable-modsecurity is not served.*\n# A closed path has lost its other settings/m);
});

test("a port's name needs its Service", async () => {
  const named = ingress("shop/web", [], {}, { defaultBackend: { service: { name: "web", port: { name: "http" } } } });
  const without = await migrate([named]);
  expect([without.code, without.stderr]).toEqual([
    1,
    expect.stringContaining("port of Service shop/web, which is not in the input"),
  ]);
  const { code, stdout } = await migrate([named, m.service("shop/web", { port: 8080 })]);
  expect([code, stdout]).toEqual([0, expect.stringContaining("{ name: web, port: 8080 }")]);
});

test("--out-dir writes a file for each Ingress, and replaces none that was edited", async () => {
  const folder = newFolder();
  expect(await migrate([web, blog], ["--out-dir", folder])).toMatchObject({ code: 0, stdout: "" });
  expect(readdirSync(folder, { recursive: true }).sort()).toEqual([
    "0-gateway.yaml",
    "blog",
    "blog/site.yaml",
    "shop",
    "shop/web.yaml",
  ]);
  writeFileSync(join(folder, "shop/web.yaml"), "edited");
  expect(await migrate([web, blog], ["--out-dir", folder])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("has other content"),
  });
  expect(readFileSync(join(folder, "shop/web.yaml"), "utf8")).toBe("edited");
});

test("the report has a verdict for each Ingress, and keeps their text out of the Markdown", async () => {
  const input = [
    web,
    ingress("shop/slow", [ingressRule("slow.test", { "/": "web" })], { "proxy-body-size": "```@all" }),
    ingress("blog/waf", [ingressRule("waf.test", { "/": "web" })], { "enable-modsecurity": "true" }),
    ingress("blog/other", [ingressRule("other.test", { "/": "web" })], {}, { ingressClassName: "traefik" }),
  ];
  const { code, stdout, stderr } = await migrate(input, ["--report", "-o", "json"]);
  expect([code, stderr]).toEqual([0, expect.stringContaining("blog/other (traefik)")]);
  expect(JSON.parse(stdout)).toMatchObject({
    totals: { same: 1, different: 1, notServed: 1 },
    namespaces: [
      { namespace: "blog", notServed: 1 },
      { namespace: "shop", same: 1, different: 1 },
    ],
    ingresses: [
      {
        name: "waf",
        verdict: "notServed",
        remarks: [{ annotation: "enable-modsecurity", message: expect.stringContaining("postern.dev/waive") }],
      },
      { name: "slow", verdict: "different", remarks: [{ annotation: "proxy-body-size" }] },
      { name: "web", verdict: "same", remarks: [] },
    ],
  });
  expect((await migrate(input, ["--report"])).stdout).toMatch(/^Total +1 +1 +1$/m);
  expect((await migrate(input, ["--report", "-o", "markdown"])).stdout).toMatch(
    /^\| shop \| 1 \| 1 \| 0 \|$.*^````text$.*```@all/ms,
  );
});

test("--cluster needs only to list a cluster with no Gateway API, and reads the controller's flags", async () => {
  const server = await forThisTest(startApiServer());
  const args = [
    "/nginx-ingress-controller",
    "--configmap=$(POD_NAMESPACE)/settings",
    "--default-ssl-certificate",
    "old/fallback",
  ];
  const labels = { "app.kubernetes.io/name": "ingress-nginx" };
  await server.apply([
    ...["shop", "old"].map((name) => m.namespace(name)),
    m.manifest("v1", "ServiceAccount", "old/default", {}),
    m.manifest(
      "v1",
      "Pod",
      "old/controller",
      { spec: { containers: [{ name: "nginx", image: "nginx", args }] } },
      { labels },
    ),
    configMap("old/settings", { "denylist-source-range": "198.51.100.0/24" }),
    m.service("shop/web"),
    web,
  ]);
  await server.kubectl([
    "create",
    "clusterrole",
    "lister",
    "--verb=list",
    "--resource=ingresses,services,configmaps,pods",
  ]);
  await server.kubectl(["create", "clusterrolebinding", "lister", "--clusterrole=lister", "--user=ann"]);
  const kubeconfig = JSON.parse(await server.kubectl(["config", "view", "--raw", "--output=json"]));
  const as = (user: string) => {
    const file = join(newFolder(), "kubeconfig");
    kubeconfig.users[0].user.as = user;
    writeFileSync(file, JSON.stringify(kubeconfig));
    return { env: { KUBECONFIG: file } };
  };

  await expect.poll(() => server.kubectl(["auth", "can-i", "list", "pods", "--as=ann"]).catch(String)).toMatch(/^yes/);
  const converted = await postern(["migrate", "--cluster"], as("ann"));
  expect([converted.code, converted.stderr]).toEqual([0, expect.stringContaining("taken from ConfigMap old/settings")]);
  expect(converted.stdout).toContain("198.51.100.0/24");
  expect((await postern(["migrate", "--cluster", "--setup"], as("ann"))).stdout).toMatch(
    /ReferenceGrant.*name: fallback.*ProxyConfig/s,
  );
  expect(await postern(["migrate", "--cluster", "--report"], as("bob"))).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('You need "list"'),
  });
});
