// `check` and `diff` on repositories as Kustomize, Flux, Argo CD and Helm lay them out.
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import {
  checkRepository,
  type Files,
  gateway,
  object,
  OPTIONS,
  route,
  service,
  writeRepository,
} from "../../../test/support/repository.ts";
import { renderedTexts } from "../../provider/files/repository/rendered-texts.ts";
import { readRepository } from "../../provider/files/repository/repository.ts";
import { readFiles } from "../../provider/files/source.ts";
import { diffChange } from "../diff.ts";
import { readInput } from "../migrate/input.ts";

const APP = [gateway(), service("web"), route("web", "web")];
const EDGE = { parentRefs: [{ name: "main", namespace: "edge" }] };
const ENCRYPTED = "ENC[AES256_GCM,data:AAAA,iv:AAAA,tag:AAAA,type:str]";
const HTTPS = { protocol: "HTTPS", port: 443, hostname: "web.test", tls: { certificateRefs: [{ name: "site" }] } };

const flux = (name: string, spec: object): object =>
  object("kustomize.toolkit.fluxcd.io/v1", "Kustomization", name, { spec });
const release = (key: string): object => object("helm.toolkit.fluxcd.io/v2", "HelmRelease", key, { spec: {} });
const matching = (...patterns: RegExp[]): unknown[] => patterns.map((pattern) => expect.stringMatching(pattern));
const findings = async (...args: Parameters<typeof checkRepository>): Promise<string[]> =>
  (await checkRepository(...args)).findings;

describe("what is passed over", () => {
  const BROKEN_ROUTE = "apiVersion: gateway.networking.k8s.io/v1\nkind: HTTPRoute\nmetadata: { name: {{ name }\n";

  test("charts, other tools' files, and ignored and excluded paths are counted", async () => {
    const files = {
      "app.yaml": [...APP, object("apps/v1", "Deployment", "web")],
      "chart/Chart.yaml": "apiVersion: v2\nname: chart\n",
      "chart/values-prod.yaml": "kind: Service\n",
      "chart/templates/route.yaml": BROKEN_ROUTE,
      "compose.yaml": "services: {}\n",
      "talos/node.yaml": "kind: {% if x %}\n  a: [\n",
      ".gitignore": "build/\n*.local.yaml\n",
      "build/route.yaml": BROKEN_ROUTE,
      "kept/.gitignore": "!a.local.yaml\n",
      "kept/a.local.yaml": service("a"),
      "kept/b.local.yaml": BROKEN_ROUTE,
      "docs/route.yaml": BROKEN_ROUTE,
    };
    expect(await checkRepository(files, { exclude: ["./docs/"] })).toEqual({
      findings: [],
      coverage: [
        "Checked 4 objects: 1 Gateway, 1 HTTPRoute, 2 Services.",
        "Passed over 1 path that --exclude names: docs.",
        "Passed over 2 paths that git ignores: build, kept/b.local.yaml.",
        "Passed over 3 files of Helm charts.",
        "Passed over 1 file of other tools.",
        "Passed over 1 unreadable file of other tools: talos/node.yaml.",
        "Passed over 1 object of other kinds.",
      ].join("\n"),
    });
  });

  test.each<[string, Files, string[]?]>([
    ["holds a route", { "bad.yaml": BROKEN_ROUTE }],
    ["is a patch of a route", { "bad.yaml": BROKEN_ROUTE, "kustomization.yaml": { patches: [{ path: "bad.yaml" }] } }],
    ["is named", { "bad.yaml": "a: [\n" }, ["app.yaml", "bad.yaml"]],
  ])("an unreadable file that %s is an error", async (_, files, paths) => {
    expect(await findings({ "app.yaml": APP, ...files }, { paths })).toEqual(
      matching(/^bad.yaml: error: not valid YAML/),
    );
  });

  test("a kustomization that cannot be parsed is an error, since it may give the objects another namespace", async () => {
    const files = { "app.yaml": APP, "kustomization.yaml": "namespace: shop\nresources: [app.yaml\n" };
    expect(await findings(files)).toEqual(matching(/^kustomization.yaml: error: not valid YAML/));
  });

  test("an ignored folder is read if it is named", async () => {
    const files = { ".gitignore": "out/\n", "out/app.yaml": [gateway(), route("web", "typo")] };
    expect(await findings(files, { paths: ["out"] })).toEqual(matching(/Service default.typo, which does not exist/));
  });

  test("checking nothing is an error", async () => {
    const files = { "Chart.yaml": "name: a\n", "templates/route.yaml": BROKEN_ROUTE };
    expect(await findings(files)).toEqual(matching(/error: Nothing was checked.*helm template/));
  });
});

describe("Kustomize", () => {
  const overlays = (backend: string, patches: object[] = []): Files => ({
    "edge/kustomization.yaml": { namespace: "edge", resources: ["gateway.yaml", "namespace.yaml"] },
    "edge/gateway.yaml": gateway(),
    "edge/namespace.yaml": object("v1", "Namespace", "_"),
    "base/kustomization.yaml": { namespace: "unused", resources: ["app.yaml"] },
    "base/app.yaml": [service("web"), route("web", backend, EDGE)],
    "prod/kustomization.yaml": {
      namespace: "prod",
      resources: ["../base"],
      patches: [{ path: "host.yaml" }, ...patches],
    },
    "prod/host.yaml": object("gateway.networking.k8s.io/v1", "HTTPRoute", "web", {
      spec: { hostnames: ["prod.test"] },
    }),
  });
  const setBackend = (value: string): object => ({
    target: { kind: "HTTPRoute" },
    patch: JSON.stringify([{ op: "replace", path: "/spec/rules/0/backendRefs/0/name", value }]),
  });

  test("objects get the outermost namespace, and a patch is no object", async () => {
    const { findings: found, coverage } = await checkRepository(overlays("web"));
    expect(found).toEqual([]);
    expect(coverage).toContain("Did not apply Kustomize's patches to HTTPRoute prod/web");
  });

  test("a mistake in a patched object is found, from the root and from the overlay", async () => {
    const mistake = matching(/^base.app.yaml: error: HTTPRoute prod.web: .*Service prod.typo/);
    expect(await findings(overlays("typo"))).toEqual(mistake);
    expect(await findings(overlays("typo"), { paths: ["prod", "edge"] })).toEqual(mistake);
  });

  test("a field that a patch replaces is not judged, unless another overlay leaves it", async () => {
    const files = overlays("placeholder", [setBackend("web")]);
    expect(await findings(files)).toEqual([]);
    const other = { "dr/kustomization.yaml": { namespace: "prod", resources: ["../base"] } };
    expect(await findings({ ...files, ...other })).toEqual(matching(/Service prod.placeholder/));
  });

  test("bases that differ only by namePrefix do not clash", async () => {
    const app = (name: string): Files => ({
      [`${name}/kustomization.yaml`]: { namePrefix: `${name}-`, resources: ["app.yaml"] },
      [`${name}/app.yaml`]: [service("web"), route("web", `${name}-web`, { hostnames: [`${name}.test`] })],
    });
    const root = { "kustomization.yaml": { resources: ["shop", "blog", "gateway.yaml"] }, "gateway.yaml": gateway() };
    expect(await findings({ ...root, ...app("shop"), ...app("blog") })).toEqual([]);
  });

  test("diff doubts a change to a patch, and nothing else", async () => {
    const [before, same, after] = ["web", "web", "other"].map((name) => ({
      paths: [writeRepository(overlays("web", [setBackend(name)]))],
    }));
    expect((await diffChange(before, same!, OPTIONS)).diff.doubts).toEqual([]);
    expect((await diffChange(before, after!, OPTIONS)).diff.doubts).toMatchObject([
      { message: expect.stringMatching(/prod.kustomization.yaml may change/) },
    ]);
  });

  test("diff doubts a file that is no longer listed, and check warns of one that is listed in vain", async () => {
    const listing = (...resources: string[]): Files => ({
      "kustomization.yaml": { resources },
      "app.yaml": APP,
      "other.yaml": service("other"),
    });
    const [before, after] = [listing("app.yaml", "other.yaml"), listing("app.yaml")].map((files) => ({
      paths: [writeRepository(files)],
    }));
    expect((await diffChange(after, after!, OPTIONS)).diff.doubts).toEqual([]);
    expect((await diffChange(before, after!, OPTIONS)).diff.doubts).toMatchObject([
      { message: expect.stringMatching(/^No kustomization includes .*other.yaml any more/) },
    ]);
    expect(await findings(listing("app.yaml", "policy.yaml", "https://example.com/a.yaml"))).toEqual(
      matching(/^kustomization.yaml: warning: It lists policy.yaml, which does not exist/),
    );
  });

  test("a tenant's diff sends the objects with their namespaces, and no patch", async () => {
    const texts = renderedTexts(await readRepository([join(writeRepository(overlays("web")), "prod")], {}));
    const contents = new Map(texts.map(([name, text]) => [name, { text }]));
    const report = await readFiles({ paths: [], contents, classes: [] }, { put() {}, remove() {} });
    expect(report.problems).toEqual([]);
    expect(report.locate("HTTPRoute", "prod/web")?.file).toMatch(/base.app.yaml$/);
  });
});

describe("clusters", () => {
  const clusters = (stagingListener: string): Files => ({
    "clusters/prod/sync.yaml": [
      flux("self", { path: "./clusters/prod" }),
      flux("edge", { path: "./edge", targetNamespace: "edge", postBuild: { substitute: { LISTENER: "web" } } }),
      flux("apps", { path: "./apps", targetNamespace: "shop" }),
    ],
    "clusters/staging/sync.yaml": [
      flux("edge", {
        path: "./edge",
        targetNamespace: "edge",
        postBuild: { substitute: { LISTENER: stagingListener } },
      }),
      flux("apps", { path: "./apps", targetNamespace: "shop" }),
    ],
    "edge/gateway.yaml": gateway("main", { name: "${LISTENER}" }),
    "apps/web/app.yaml": [
      service("web"),
      route("web", "web", { parentRefs: [{ ...EDGE.parentRefs[0], sectionName: "web" }] }),
    ],
  });

  test("each is checked with its own namespaces and variables", async () => {
    expect(await findings(clusters("web"))).toEqual([]);
    const { findings: found, coverage } = await checkRepository(clusters("other"));
    expect(found).toEqual(matching(/HTTPRoute shop.web: No listener .* Choose from other/));
    expect(coverage).toContain("in 2 sets, since Gateway edge/main differs between clusters/prod and clusters/staging");
  });

  test("a route of one cluster is not held against another's Gateway", async () => {
    const application = (path: string): object =>
      object("argoproj.io/v1alpha1", "Application", path.replace("/", "-"), {
        spec: { source: { path }, destination: { namespace: "edge" } },
      });
    const files = {
      "argo/a/app.yaml": application("a/edge"),
      "argo/b/app.yaml": application("b/edge"),
      "a/edge/gateway.yaml": gateway("main", { name: "a" }),
      "b/edge/gateway.yaml": gateway("main", { name: "b" }),
      "b/apps/app.yaml": [
        service("web"),
        route("web", "web", { parentRefs: [{ ...EDGE.parentRefs[0], sectionName: "b" }] }),
      ],
    };
    expect(await findings(files)).toEqual([]);
  });

  test("a duplicate is an error in one folder, and a warning between plain folders", async () => {
    const other = service("web", 81);
    expect(await findings({ "a.yaml": APP, "b.yaml": other })).toEqual(matching(/^b.yaml: error: .*already defined/));
    expect(await findings({ "a/a.yaml": APP, "b/b.yaml": other })).toEqual(
      matching(/warning: Service default.web: is also defined/),
    );
  });
});

describe("variables", () => {
  const files = (backend: string): Files => ({
    "app.yaml": [
      gateway("main", { hostname: "*.example.com", port: "${PORT}" }, { addresses: [{ value: "${IP}" }] }),
      service("web", "${WEB_PORT:=80}"),
      route("web", backend, { hostnames: ["web.${DOMAIN}"] }),
    ],
  });

  test("unknown values hide no mistake beside them", async () => {
    const { findings: found, coverage } = await checkRepository(files("web"));
    expect([found, coverage]).toEqual([[], expect.stringContaining("Took as unknown: DOMAIN, IP, PORT.")]);
    expect(await findings(files("nowhere"))).toEqual(matching(/Service default.nowhere, which does not exist/));
  });

  test("an unknown port does not excuse a backend's name", async () => {
    const to = (name: string): Files => ({
      "app.yaml": [
        gateway(),
        service("web"),
        route("web", "", { rules: [{ backendRefs: [{ name, port: "${PORT}" }] }] }),
      ],
    });
    expect(await findings(to("web"))).toEqual([]);
    expect(await findings(to("nowhere"))).toEqual(matching(/Service default.nowhere, which does not exist/));
  });

  test("given values are checked, and may be numbers", async () => {
    const values = { DOMAIN: "example.com", PORT: "80", WEB_PORT: "80" };
    expect(await findings(files("web"), { var: values })).toEqual([]);
    expect(await findings(files("web"), { var: { ...values, DOMAIN: "other.org" } })).toEqual(
      matching(/serves only \*.example.com/),
    );
    expect(await findings(files("web"), { var: { ...values, WEB_PORT: "81" } })).toEqual(
      matching(/has no TCP port 80/),
    );
  });

  const policy = (spec: object): object =>
    object("postern.dev/v1alpha1", "TrafficPolicy", "office", {
      spec: { targetRefs: [{ group: "gateway.networking.k8s.io", kind: "HTTPRoute", name: "web" }], ...spec },
    });
  const diffOf = async (before: Files, after: Files) =>
    (await diffChange({ paths: [writeRepository(before)] }, { paths: [writeRepository(after)] }, OPTIONS)).diff;

  test("diff sees an IP list open beside an unknown address, and doubts a change to that address's source", async () => {
    const side = (allow: string[], OFFICE = "10.0.0.0/8", OTHER = "a"): Files => ({
      "app.yaml": [...APP, policy({ ip: { allow }, jwt: { issuer: "${ISSUER}", audiences: ["a"] } })],
      "settings.yaml": object("v1", "ConfigMap", "settings", { data: { OFFICE, OTHER } }),
    });
    const before = side(["${OFFICE}"]);
    expect(await diffOf(before, side(["${OFFICE}"], undefined, "b"))).toMatchObject({ access: [], doubts: [] });
    expect((await diffOf(before, side(["${OFFICE}", "0.0.0.0/0"]))).access).toMatchObject([{ change: "lost" }]);
    expect((await diffOf(before, side(["${OFFICE}"], "0.0.0.0/0"))).doubts).toMatchObject([
      { message: expect.stringContaining("settings.yaml may change") },
    ]);
  });

  test("diff doubts an object that is invalid with any stand-in", async () => {
    const side = { "app.yaml": [...APP, policy({ jwt: { issuer: "a", audiences: ["a"], jwks: "${KEYS}" } })] };
    expect((await diffOf(side, side)).doubts).toMatchObject([
      { message: "TrafficPolicy default/office cannot be compared without a value for KEYS. Use --var." },
    ]);
  });

  test("migrate prints no stand-in", async () => {
    const root = writeRepository({
      "a.yaml": object("networking.k8s.io/v1", "Ingress", "a", { spec: { rules: [{ host: "a.${DOMAIN}" }] } }),
    });
    await expect(readInput([root], { ...OPTIONS, ingressClass: "nginx" })).rejects.toThrow(
      "No value is known for DOMAIN",
    );
  });
});

describe("objects that something else makes", () => {
  test.each<[string, (name: string) => Files]>([
    [
      "SOPS",
      (name) => ({
        "s.yaml": object("v1", "Secret", name, { data: { "tls.key": ENCRYPTED }, sops: { mac: ENCRYPTED } }),
      }),
    ],
    ["a SealedSecret", (name) => ({ "s.yaml": object("bitnami.com/v1alpha1", "SealedSecret", name) })],
    [
      "an ExternalSecret",
      (name) => ({ "s.yaml": object("external-secrets.io/v1", "ExternalSecret", "x", { spec: { target: { name } } }) }),
    ],
    [
      "a Certificate",
      (secretName) => ({ "s.yaml": object("cert-manager.io/v1", "Certificate", "site", { spec: { secretName } }) }),
    ],
    ["a secretGenerator", (name) => ({ "s/kustomization.yaml": { secretGenerator: [{ name }] } })],
  ])("a Secret from %s is present, under its own name only", async (_, secret) => {
    expect(await findings({ "gateway.yaml": gateway("main", HTTPS), ...secret("site") })).toEqual([]);
    expect(await findings({ "gateway.yaml": gateway("main", HTTPS), ...secret("sight") })).toEqual(
      matching(/Secret default.site, which does not exist/),
    );
  });

  test.each([
    ["grafana-http", []],
    ["hubble", [/warning: .*If HelmRelease default.grafana makes it, add --assume Service.default.hubble/]],
    ["grafna", [/error: .*does not exist/]],
    ["wbe", [/error: .*does not exist/]],
  ])("beside a HelmRelease, the backend %s gives %j", async (backend, expected) => {
    const files = { "a.yaml": [gateway(), service("web"), release("grafana"), route("a", backend)] };
    expect(await findings(files)).toEqual(matching(...expected));
  });

  test("diff doubts a change to a release's routes, but not to its image", async () => {
    const side = (values: object): { paths: string[] } => ({
      paths: [writeRepository({ "a.yaml": [...APP, { ...release("grafana"), spec: { values } }] })],
    });
    const before = side({ image: "1", route: { hostnames: ["a.test"] } });
    const doubts = async (values: object): Promise<number> =>
      (await diffChange(before, side(values), OPTIONS)).diff.doubts.length;
    expect(await doubts({ image: "2", route: { hostnames: ["a.test"] } })).toBe(0);
    expect(await doubts({ image: "1", route: { hostnames: ["b.test"] } })).toBe(1);
  });

  test("a release makes nothing in another namespace, and --assume does", async () => {
    const files = { "a.yaml": [gateway(), release("other/grafana"), route("a", "grafana")] };
    expect(await findings(files)).toEqual(matching(/error: .*does not exist/));
    expect(await findings(files, { assume: [{ kind: "Service", namespace: "default", name: "grafana" }] })).toEqual([]);
  });
});

describe("what `postern run` reads", () => {
  test.each([
    [{ stringData: { "api-keys": "ci:${API_KEY}" } }, /has a variable/],
    [{ stringData: { "api-keys": ENCRYPTED } }, /is encrypted/],
    [{ stringData: { "api-keys": ENCRYPTED }, sops: { mac: ENCRYPTED } }, /is encrypted/],
  ])("refuses the Secret %j", async (fields, message) => {
    const kinds: string[] = [];
    const paths = [writeRepository({ "a.yaml": object("v1", "Secret", "keys", fields) })];
    const { problems } = await readFiles({ paths, classes: [] }, { put: (kind) => kinds.push(kind), remove() {} });
    expect(problems.map((problem) => problem.message)).toEqual(matching(message));
    expect(kinds).not.toContain("Secret");
  });

  test("closes the targets of a policy that has an encrypted value", async () => {
    const targetRefs = [{ group: "gateway.networking.k8s.io", kind: "HTTPRoute", name: "web" }];
    const spec = { targetRefs, jwt: { issuer: "https://id.test", audiences: [ENCRYPTED] } };
    const paths = [writeRepository({ "a.yaml": object("postern.dev/v1alpha1", "TrafficPolicy", "login", { spec }) })];
    const served: object[] = [];
    await readFiles(
      { paths, classes: [] },
      { put: (kind, each) => kind === "TrafficPolicy" && served.push(each), remove() {} },
    );
    expect(served).toMatchObject([{ malformed: true, spec: { targetRefs } }]);
  });
});
