// What `explain`, `check`, `status` and `wait` say of Ingresses.
import { describe, expect, test } from "vitest";
import { selfSigned } from "../../test/support/certificates.ts";
import { controller, ingress, loaded } from "../../test/support/ingress-files.ts";
import * as m from "../../test/support/manifests.ts";
import { findingsOf } from "./check/check.ts";
import { explain } from "./explain/explain.ts";
import type { Question } from "./explain/request.ts";
import { sectionsOf } from "./explain/text.ts";
import { buildOverview } from "./overview/build.ts";
import { journeyOf } from "./overview/journey.ts";
import { itemsIn } from "./overview/model.ts";
import { assessObject } from "./rollout/assessment.ts";

const BASIC = { "auth-type": "basic", "auth-secret": "users" };
const GENERATED_NAME = /\w@\w/;
const on = (host: string, ...paths: string[]) => ({ host: `${host}.test`, ...(paths.length > 0 && { paths }) });
const foreign = ingress("foreign", {}, on("foreign"));

const site = await loaded([
  ...controller({ "proxy-body-size": "2m", "proxy-read-timeout": "5" }),
  m.secret("default-tls", await selfSigned("default.test")),
  ingress(
    "web",
    { "upstream-vhost": "in.$host", "proxy-read-timeout": "9" },
    { paths: ["/app/v1", "/app/v2"], tls: "site" },
  ),
  ingress("canary", { canary: "true", "canary-weight": "10" }, { paths: ["/app/v1"], service: "b" }),
  ingress("root", {}, { ...on("root"), tls: "root" }),
  ingress("pattern", { "rewrite-target": "/$2", ...BASIC }, on("pattern", "/x(/|$)(.*)")),
  ingress("cors", { "enable-cors": "true", ...BASIC }, { ...on("cors"), tls: "cors" }),
  ingress(
    "any",
    {
      ...BASIC,
      satisfy: "any",
      "allowlist-source-range": "10.0.0.0/8",
      "limit-rps": "1",
      "limit-allowlist": "10.0.0.0/8",
    },
    { ...on("any"), tls: "any" },
  ),
  ingress("mutual", { "auth-tls-secret": "default/ca" }, { ...on("mutual"), tls: "mutual" }),
  ingress("beside", {}, on("mutual", "/beside")),
  ingress("closed", { "enable-modsecurity": "true" }, on("closed")),
  ingress("moved", { "permanent-redirect": "https://new.test$request_uri" }, on("moved")),
  ingress("broken", { "backend-protocol": "HTTPS", "proxy-ssl-secret": "default/bad" }, on("broken")),
  m.opaqueSecret("bad", { "tls.key": "x" }),
  ingress("lost", {}, { ...on("lost"), service: "absent" }),
  ingress("passthrough", { "ssl-passthrough": "true" }, on("passthrough")),
  { ...foreign, spec: { ...(foreign.spec as object), ingressClassName: "other" } },
]);

describe("explain", () => {
  function ask(url: string, rest: Partial<Question> = {}) {
    const [explanation] = explain(site, { url, ...rest });
    expect(JSON.stringify([explanation, sectionsOf(explanation!)])).not.toMatch(GENERATED_NAME);
    return explanation!;
  }
  const causes = (url: string) => ask(url).causes?.map(({ names, source }) => `${names} of ${source}`);

  test("it names the path as it was written, and the annotations and keys that apply", () => {
    const url = "https://web.test/app//v1/x";
    expect(ask(url)).toMatchObject({
      certificate: { secret: "default/site", coversHost: true },
      rule: { kind: "Ingress", object: "default/web", section: "path /app/v1", match: "path prefix /app/v1" },
      policies: [],
      outcomes: [
        { percent: 90, forwarded: { host: "in.web.test" } },
        { percent: 10, backend: { name: "Service default/b, port 80" } },
      ],
      nearMisses: [{ name: "Ingress default/web, path /app/v2", match: "path prefix /app/v2" }],
    });
    expect(causes(url)).toEqual([
      "upstream-vhost of Ingress default/web",
      "proxy-read-timeout of Ingress default/web",
      "canary,canary-weight of Ingress default/canary",
      "proxy-body-size of ConfigMap nginx/settings",
    ]);
    expect(causes("https://web.test/app/v2")).not.toContainEqual(expect.stringContaining("canary"));
    expect(causes("https://mutual.test/beside")).toContain("auth-tls-secret of Ingress default/mutual");
  });

  test.each<[string, Partial<Question>, object]>([
    ["https://web.test/other", {}, { rule: { section: "unmatched paths" }, outcomes: [{ status: 404 }] }],
    [
      "https://none.test/",
      {},
      { certificate: { secret: "default/default-tls" }, rule: { kind: "ProxyConfig" }, outcomes: [{ status: 404 }] },
    ],
    ["http://web.test/app/v1/", {}, { outcomes: [{ status: 308, location: "https://web.test/app/v1" }] }],
    ["http://root.test/.well-known/acme-challenge/x", {}, { outcomes: [{ status: 308 }] }],
    [
      "http://pattern.test/X/y",
      {},
      {
        rule: { section: "path /x(/|$)(.*)" },
        checks: [{ source: "Ingress default/pattern", status: 401 }],
        outcomes: [{ forwarded: { path: "/y" } }],
      },
    ],
    ["https://cors.test/", { method: "OPTIONS" }, { checks: [], outcomes: [{ status: 204 }] }],
    [
      "https://any.test/",
      { from: "10.1.1.1" },
      {
        checks: [
          { check: "rateLimits", result: "passes" },
          { check: "ip", result: "passes" },
        ],
      },
    ],
    [
      "https://any.test/",
      { from: "192.0.2.1" },
      { checks: [{ result: "depends" }, { check: "basicAuth", status: 401 }] },
    ],
    [
      "https://web.test/",
      { headers: ["Host: mutual.test"] },
      { checks: [{ check: "clientCertificate", status: 421 }] },
    ],
    ["http://moved.test/a?b", {}, { outcomes: [{ status: 301, location: "https://new.test/a?b" }] }],
    ["http://closed.test/", {}, { outcomes: [{ status: 503, reason: expect.stringContaining("enable-modsecurity") }] }],
    ["http://broken.test/", {}, { outcomes: [{ status: 503, reason: expect.stringContaining("proxy-ssl-secret") }] }],
    [
      "http://lost.test/",
      {},
      { outcomes: [{ status: 503, reason: expect.stringContaining("Service default/absent") }] },
    ],
    ["tls://passthrough.test", {}, { rule: { object: "default/passthrough", section: "ssl-passthrough" } }],
    [
      "http://foreign.test/",
      {},
      { nearMisses: [{ name: "Ingress default/foreign", reason: expect.stringContaining("its class, other") }] },
    ],
  ])("%s %j", (url, rest, expected) => {
    expect(ask(url, rest)).toMatchObject(expected);
  });
});

describe("check", () => {
  test("each problem is reported once, at its annotation's line", () => {
    const findings = findingsOf(site, 0);
    expect(JSON.stringify(findings)).not.toMatch(GENERATED_NAME);
    const lineOf = (line = 0) => site.lines[line - 1]?.replace("nginx.ingress.kubernetes.io/", "").trim();
    expect(
      findings.map(({ severity, object, line, message }) => (object ? [severity, object, lineOf(line)] : message)),
    ).toEqual([
      expect.stringMatching(/^Ingress default\/foreign is not checked.* the class other /),
      ["warning", "Ingress default/pattern", "auth-type: basic"],
      ["error", "Ingress default/closed", 'enable-modsecurity: "true"'],
      ["error", "Ingress default/broken", "proxy-ssl-secret: default/bad"],
      ["error", "Ingress default/lost", "spec:"],
    ]);
  });

  test("Ingresses that no ProxyConfig asks for get one warning", async () => {
    const alone = await loaded([ingress("one", BASIC), ingress("two")]);
    expect(findingsOf(alone, 0)).toEqual([
      { severity: "warning", message: expect.stringMatching(/^Ingress default\/one and 1 other are not checked/) },
    ]);
  });
});

test("the overview has one item for an Ingress, which the dashboard highlights for its requests", () => {
  const overview = buildOverview(site, site.report);
  expect(JSON.stringify(overview)).not.toMatch(GENERATED_NAME);
  expect(overview.routes.filter(({ key }) => key === "default/web")).toMatchObject([
    {
      id: "Ingress default/web",
      hostnames: ["web.test"],
      rules: [
        { name: "/app/v1", matches: ["path prefix /app/v1"] },
        { name: "/app/v2" },
        { name: "unmatched paths", answer: 404 },
      ],
    },
  ]);
  expect(overview.policies).toContainEqual(
    expect.objectContaining({ targets: ["Ingress default/web"], settings: ["proxy-read-timeout", "upstream-vhost"] }),
  );
  const ids = itemsIn(overview).map(({ id }) => id);
  for (const url of ["https://web.test/other", "http://none.test/"])
    expect(ids).toEqual(expect.arrayContaining([...journeyOf(explain(site, { url })[0]!).path]));
});

test.each([
  ["web", []],
  ["canary", []],
  ["closed", ["enable-modsecurity"]],
  ["broken", ["proxy-ssl-secret"]],
  ["foreign", ["its class, other"]],
])("for wait, the problems of Ingress %s are %j", (name, texts) => {
  const { problems } = assessObject(site, { kind: "Ingress", namespace: "default", name });
  expect(problems.map(({ message }) => message)).toEqual(texts.map((text) => expect.stringContaining(text)));
});
