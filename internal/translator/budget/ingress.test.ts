// The weights of what came with Ingresses: certificates for single hostnames, client certificates, and templates.
import { expect, test } from "vitest";
import { selfSigned } from "../../../test/support/certificates.ts";
import { times } from "../../../test/support/expensive/shape.ts";
import { controller, ingress } from "../../../test/support/ingress-files.ts";
import * as m from "../../../test/support/manifests.ts";
import { createTestPipeline } from "../../../test/support/pipeline.ts";
import { KIB } from "./budget.ts";
import { weightOfRules } from "./rule-weight.ts";

const pair = await selfSigned("*.test");

function served(budget: object, ...objects: m.Manifest[]) {
  const pipeline = createTestPipeline();
  pipeline.change([
    m.gatewayClass("postern"),
    ...controller({}, { budget }),
    m.secret("default-tls", pair),
    ...objects,
  ]);
  return pipeline;
}

test("a long chain counts for each hostname, and those that do not fit get the listener's certificate", () => {
  // About 420 KiB for each hostname.
  const long = { ...pair, cert: `${pair.cert}\n`.repeat(Math.ceil((72 * KIB) / pair.cert.length)) };
  const team = (namespace: string, count: number) => [
    m.secret(`${namespace}/tls`, long),
    m.service(`${namespace}/a`),
    ...times(count, (index) =>
      ingress(`${namespace}/i${index}`, {}, { host: `${namespace}${index}.test`, tls: "tls" }),
    ),
  ];
  const pipeline = served({ memoryMiB: 1 }, ...team("big", 3), ...team("small", 1));
  const hostnames = () =>
    [...pipeline.ir.certificates.entries()].flatMap(([, each]) => (each.isForServerName ? each.name : [])).sort();
  expect(hostnames()).toEqual(["big0.test", "big1.test", "small0.test"]);
  expect(pipeline.statuses.Ingress.get("big/i2")?.problems).toMatchObject([{ reason: "TooManyCertificates" }]);

  pipeline.change([m.secret("big/tls", pair)]);
  expect(hostnames()).toEqual(["big0.test", "big1.test", "big2.test", "small0.test"]);
  expect(pipeline.statuses.Ingress.get("big/i2")?.problems).toEqual([]);
});

test("client certificates count for each hostname, since each may need a filter chain", () => {
  const reasonWith = (count: number) =>
    served(
      { memoryMiB: 2 },
      m.authority("ca", pair.cert),
      m.route("web", [m.rule("/", "a")], { hostnames: times(count, (index) => `h${index}.test`) }),
      m.trafficPolicy("p", "HTTPRoute/web", { clientCertificate: { caRef: { kind: "ConfigMap", name: "ca" } } }),
    )
      .statuses.HTTPRoute.get("default/web")
      ?.parents[0]?.conditions.find(({ type }) => type === "Accepted")?.reason;
  expect([2, 16].map(reasonWith)).toEqual(["Accepted", "TooManyRules"]);
});

const MANY = "{Host}".repeat(40);

test.each<[string, (template: string) => object, string, number]>([
  [
    "a header with expressions",
    (template) => ({ requestHeaders: { set: [{ name: "x-a", template }] } }),
    "{Hostname}".repeat(20),
    150,
  ],
  ["backendHost", (backendHost) => ({ backendHost }), "{Hostname}".repeat(20), 150],
  ["successHeaders", (template) => ({ successHeaders: [{ name: "x-a", template }] }), MANY, 35],
  ["responseRewrites", (to) => ({ responseRewrites: { location: [{ from: "http://a/", to }] } }), MANY, 35],
])("the parts of a template count: %s", (_, specWith, template, leastKiB) => {
  function weightWith(text: string) {
    const route = m.route("web", [m.rule("/", "a")], { hostnames: ["web.test"] });
    const { ir } = served({}, route, m.trafficPolicy("p", "HTTPRoute/web", specWith(text)));
    const [, host] = [...ir.virtualHosts.entries()].find(([, { hostname }]) => hostname === "web.test")!;
    return weightOfRules(host.rules.filter(({ origin }) => origin.kind === "HTTPRoute"));
  }
  expect(weightWith(template) - weightWith("x".repeat(template.length))).toBeGreaterThan(leastKiB * KIB);
});
