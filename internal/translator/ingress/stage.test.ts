import { isDeepStrictEqual } from "node:util";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { selfSigned } from "../../../test/support/certificates.ts";
import { configMap, FROM_ALL, ingress, ingressConfig, ingressRule } from "../../../test/support/ingresses.ts";
import * as m from "../../../test/support/manifests.ts";
import { createTestPipeline, type TestPipeline } from "../../../test/support/pipeline.ts";
import type { Collection } from "../../collection/collection.ts";

const pair = await selfSigned("*.example");
const CONFIG_MAP = { configMapRef: { namespace: "default", name: "nginx" } };
const BASE = [
  m.gatewayClass("postern"),
  m.gateway("main", [m.http(80, FROM_ALL), m.https(443, ["tls"], FROM_ALL)]),
  m.secret("tls", pair),
  ...["a", "b", "team/a"].map((key) => m.service(key)),
  ingressConfig(CONFIG_MAP),
  configMap("nginx", { "allow-snippet-annotations": "true" }),
];

function pipelineWith(...objects: m.Manifest[]): TestPipeline {
  const pipeline = createTestPipeline({ namespace: "default" });
  pipeline.change([...BASE, ...objects]);
  return pipeline;
}

const web = (key: string, paths: Record<string, string>, annotations?: Record<string, string>) =>
  ingress(key, [ingressRule("a.example", paths)], annotations);
const reasonsOf = ({ statuses }: TestPipeline, name: string) =>
  statuses.Ingress.get(`default/${name}`)!.problems!.map(({ reason }) => reason);

describe("paths", () => {
  /** The host's matches in their order, without the other spellings of each. */
  function matchesOf(...ingresses: m.Manifest[]): string[] {
    const hosts = [...pipelineWith(...ingresses).ir.virtualHosts.entries()].map(([, host]) => host);
    const { rules } = hosts.find((each) => each.hostname === "a.example" && each.routeConfiguration === "http-80")!;
    const own = rules.filter(({ origin }) => origin.namespace === "default" && !origin.name.includes("any-host"));
    return [...new Set(own.map(({ match, ranksAs = match }) => `${ranksAs.path.type} ${ranksAs.path.value}`))];
  }

  test("plain ones are encoded as clients send them, and one with a final slash also takes the bare path", () => {
    expect(matchesOf(web("web", { "=/a b": "a", "/docs/": "a", "/100%": "a" }))).toEqual(
      expect.arrayContaining(["exact /a%20b", "exact /docs", "prefix /docs", "prefix /100%25"]),
    );
  });

  test("one Ingress's pattern makes patterns of its neighbours' paths, and the longest comes first", () => {
    const patterns = matchesOf(
      web("plain", { "=/exact": "a" }),
      web("regex", { "/a|/b/longer": "a" }, { "use-regex": "true" }),
    );
    expect(patterns.slice(0, 2)).toEqual(["regex (?i)(?:/a|/b/longer).*", "regex (?i)/exact.*"]);
  });

  test.each([
    [String.raw`/a b\ c`, "/a%20b%20c"],
    ["/é+[^ é]%", "/(?:%C3%A9)+[^ é]%25"],
    [String.raw`/a\\ \.`, String.raw`/a\\%20\.`],
  ])("the pattern %s is matched as %s", (path, sent) => {
    expect(matchesOf(web("web", { [path]: "a" }, { "use-regex": "true" }))).toContain(`regex (?i)${sent}.*`);
  });

  test("the older Ingress keeps a path, and the newer is told", () => {
    const pipeline = pipelineWith(web("first", { "/a": "a" }), web("second", { "/a/": "b" }));
    expect([reasonsOf(pipeline, "first"), reasonsOf(pipeline, "second")]).toEqual([[], ["NotServed"]]);
  });

  test.each([
    ["/$2", []],
    ["https://b.example/$1", []],
    ["/a?b=$1", ["PathClosed"]],
    ["/$host", ["PathClosed"]],
  ])("rewrite-target %s has the problems %j", (target, reasons) => {
    expect(reasonsOf(pipelineWith(web("web", { "/a(/|$)(.*)": "a" }, { "rewrite-target": target })), "web")).toEqual(
      reasons,
    );
  });
});

describe("the ConfigMap", () => {
  const ALLOWING = { "allow-snippet-annotations": "true" };

  test.each([
    [ALLOWING, []],
    [{ ...ALLOWING, "annotations-risk-level": "Critical" }, []],
    [{}, ["PathClosed"]],
    [{ ...ALLOWING, "annotations-risk-level": "High" }, ["PathClosed"]],
    [{ ...ALLOWING, "annotation-value-word-blocklist": "lua,add_" }, ["PathClosed"]],
  ])("%j gives a snippet the problems %j", (data, reasons) => {
    const snippet = web("web", { "/": "a" }, { "configuration-snippet": "add_header A b;" });
    expect(reasonsOf(pipelineWith(configMap("nginx", data), snippet), "web")).toEqual(reasons);
  });

  test.each([
    ["add-headers", "NotServed"],
    ["proxy-set-headers", "PathClosed"],
  ])("keeps a value of %s that is too long for a policy from Envoy", (key, reason) => {
    const headers = configMap("headers", { "X-A": "a".repeat(20_000) });
    const pipeline = pipelineWith(configMap("nginx", { [key]: "default/headers" }), headers, web("web", { "/": "a" }));
    const { problems } = pipeline.statuses.Ingress.get("default/nginx@any-host")!;
    expect(problems).toMatchObject([{ reason, message: expect.stringContaining(key) }]);
    expect(JSON.stringify([...pipeline.ir.virtualHosts.entries()])).not.toContain("aaaa");
  });

  test("closes every Ingress while it is missing", () => {
    const pipeline = pipelineWith(web("web", { "/": "a" }));
    pipeline.change([], [configMap("nginx", {})]);
    expect(reasonsOf(pipeline, "web")).toEqual(["PathClosed"]);
  });
});

test.each([
  ["https://$host/oauth2/auth", []],
  ["https://$host/elsewhere", ["PathClosed"]],
  ["https://$host/oauth2/(.*)/longer", []],
  ["https://$host/oauth2/v2/auth", ["PathClosed"]],
  ["https://$host$request_uri", ["PathClosed"]],
])("auth-url %s is asked directly only if its Service is certain", (url, reasons) => {
  const pipeline = pipelineWith(
    web("web", { "/": "a" }, { "auth-url": url }),
    web("login", { "/oauth2": "b" }),
    web("rewritten", { "/oauth2/v2/(.*)": "b", "/(.*)": "a" }, { "rewrite-target": "/$1" }),
  );
  expect(reasonsOf(pipeline, "web")).toEqual(reasons);
});

test.each([
  ["default", {}, true],
  ["team", {}, false],
  ["team", { "allow-cross-namespace-resources": "true" }, true],
])("with an Ingress in %s for the auth server's host and %j, its Service is asked: %s", (namespace, data, isAsked) => {
  const { ir } = pipelineWith(
    configMap("nginx", data),
    ingress(`${namespace}/login`, [ingressRule("login.invalid", { "/": "a" })]),
    web("web", { "/": "b" }, { "auth-url": "https://login.invalid/check" }),
  );
  expect(JSON.stringify([...ir.accessListeners.entries()]).includes(`${namespace}/a`)).toBe(isAsked);
});

describe("a change costs what it touches", () => {
  const site = (index: number, service = "a", host = `${index}.example`) =>
    ingress(
      `site-${index}`,
      [ingressRule(host, { [`/${index}`]: service })],
      {},
      { tls: [{ hosts: [host], secretName: "tls" }] },
    );
  const sites = (count: number, host?: string) => Array.from({ length: count }, (_, index) => site(index, "a", host));

  test("an edited or a new Ingress runs the same stages among 5 as among 60", () => {
    const [few, many] = [5, 60].map((count) => {
      const pipeline = pipelineWith(...sites(count));
      return [pipeline.change([site(3, "b")]), pipeline.change([site(1000)])];
    });
    expect(few).toMatchObject([{ convertedIngresses: 1 }, { convertedIngresses: 1 }]);
    expect(few![0]).not.toHaveProperty("encodedListeners");
    expect(many).toEqual(few);
  });

  test("an edit translates none of the other Ingresses of its host again", () => {
    const runs = pipelineWith(...sites(30, "a.example")).change([site(3, "b", "a.example")]);
    expect(runs).toMatchObject({ parsedIngresses: 1, convertedIngresses: 1 });
  });

  test("an endpoint translates no Ingress", () => {
    const runs = pipelineWith(...sites(5)).change([m.slice("a", { address: "192.0.2.1", port: 80 })]);
    expect(runs).not.toHaveProperty("convertedIngresses");
  });

  test("without the setting, an Ingress reaches no later stage", () => {
    const pipeline = pipelineWith();
    pipeline.change([], [ingressConfig()]);
    expect(pipeline.change([site(1)])).toEqual({ parsedIngresses: 1 });
  });
});

test("after any edits, the IR, the status and the xDS bytes are those of a fresh build", { timeout: 600_000 }, () => {
  const one = <T>(...values: T[]) => fc.constantFrom(...values);
  const hostname = one(undefined, "a.example", "a.example", "www.a.example", "b.example", "*.example");
  const rule = fc
    .tuple(
      hostname,
      fc.dictionary(one("/", "/a", "/a/", "=/a", "/auth", "/(.*)"), one("a", "b"), { minKeys: 1, maxKeys: 2 }),
    )
    .map((args) => ingressRule(...args));
  const annotations = one<Record<string, string>>(
    {},
    { canary: "true", "canary-weight": "10" },
    { "rewrite-target": "/$1" },
    { "server-alias": "b.example,c.example" },
    { "from-to-www-redirect": "true", "app-root": "/a" },
    { "auth-url": "https://a.example/auth" },
    { "auth-type": "digest" },
    { "auth-tls-secret": "ca" },
    { "ssl-passthrough": "true" },
    { "server-snippet": "location /a { deny all; }" },
    { "limit-rps": "1", "default-backend": "b" },
  );
  const spec = one<object>({}, {}, { tls: [{ secretName: "tls" }] }, { ingressClassName: undefined });
  const ingresses = fc
    .tuple(one("one", "two", "three", "team/one"), fc.array(rule, { minLength: 1, maxLength: 2 }), annotations, spec)
    .map((args) => ingress(...args));
  const others = one(
    ...BASE.slice(1),
    m.gateway("main", [m.http(80)]),
    m.opaqueSecret("ca", { "ca.crt": pair.cert }),
    ingressConfig({ watchWithoutClass: true, tcpServicesRef: { namespace: "default", name: "tcp" } }),
    configMap("tcp", { 5432: "team/a:http" }),
    configMap("nginx", { "use-forwarded-headers": "true", "whitelist-source-range": "10.0.0.0/8" }),
    m.route("one", [m.rule("/auth", "b")], { hostnames: ["a.example"] }),
  );
  const edit = fc.record({
    object: fc.oneof(ingresses, ingresses, others),
    remove: one(false, false, false, false, true),
  });
  const contents = (collections: object) =>
    Object.values(collections).map((each: Collection<unknown>) => Object.fromEntries(each.entries()));
  const outputs = ({ ir, statuses, resources }: TestPipeline) => [ir, statuses, resources].map(contents);
  const idOf = ({ kind, metadata }: m.Manifest) => `${kind}/${metadata.namespace}/${metadata.name}`;

  const reasons = new Set<string>();
  const property = fc.property(fc.array(edit, { minLength: 8, maxLength: 12 }), (edits) => {
    const pipeline = pipelineWith();
    const objects = new Map(BASE.map((each) => [idOf(each), each]));
    for (const { object, remove } of edits) {
      if (remove) objects.delete(idOf(object));
      else objects.set(idOf(object), object);
      const memory = [...pipeline.memory.entries()];
      pipeline.change(remove ? [] : [object], remove ? [object] : []);
      const fresh = createTestPipeline({ namespace: "default" });
      for (const [policy, remembered] of memory) fresh.memory.set(policy, remembered);
      fresh.change([...objects.values()].reverse());
      if (!isDeepStrictEqual(outputs(pipeline), outputs(fresh))) expect(outputs(pipeline)).toEqual(outputs(fresh));
      pipeline.graph.flush();
      for (const [, { problems = [] }] of pipeline.statuses.Ingress.entries())
        for (const { reason } of problems) reasons.add(reason);
    }
  });
  fc.assert(property, { numRuns: 15, seed: 1, endOnFailure: true });
  expect([...reasons]).toEqual(expect.arrayContaining(["PathClosed", "NotServed"]));
});
