// Holds the weights in internal/translator/budget against a real Envoy: its memory, and its CPU when another route changes.
import { expect, test } from "vitest";
import { MIB } from "../../internal/translator/budget/budget.ts";
import { HOST_WEIGHT, weightOfRules } from "../../internal/translator/budget/rule-weight.ts";
import * as m from "../support/manifests.ts";
import { createTestPipeline } from "../support/pipeline.ts";
import { startPolicyGateway } from "../support/policies.ts";
import { forThisTest } from "../support/postern.ts";
import { mainThreadMs, memoryMiB, report, round } from "./measure.ts";

const TARGET_MIB = 48;
const CHANGES = 5;
/** A weight also stands for the time that Envoy takes to build the routes again. */
const MS_PER_MIB = 2;

const range = (count: number) => Array.from({ length: count }, (_, index) => index);
const headers = (count: number, value: string, prefix = "x") =>
  range(count).map((index) => ({ name: `${prefix}-${index}`, value }));
const modifier = (value: string) => ({
  type: "RequestHeaderModifier",
  requestHeaderModifier: { set: headers(16, value), add: headers(16, value, "y") },
});
const cors = (origin: (index: number) => string) => ({ type: "CORS", cors: { allowOrigins: range(32).map(origin) } });
const web = { name: "web", port: 80 };

interface Shape {
  readonly matches?: number;
  readonly match?: (index: number) => object;
  readonly rule?: object;
  readonly policy?: object;
}

const SHAPES: Record<string, Shape> = {
  "one rule for each host": { matches: 1 },
  prefixes: {},
  "header matches": { match: () => ({ headers: headers(16, "v") }) },
  "query matches": { match: () => ({ queryParams: headers(16, "v") }) },
  "small patterns": { match: (index) => ({ path: { type: "RegularExpression", value: `/(v1|v2)/t${index}/[^/]+` } }) },
  "large patterns": { match: (index) => ({ path: { type: "RegularExpression", value: `/t${index}/[\\w-]{1,255}` } }) },
  "paths with escapes": { match: (index) => m.prefix(`/${index}/${"%C3%A9".repeat(20)}`) },
  "short headers to set": { rule: { filters: [modifier("v")] } },
  "long headers to set": { matches: 8, rule: { filters: [modifier("v".repeat(4000))] } },
  "sixteen backends": { rule: { backendRefs: range(16).map(() => web) } },
  mirrors: { rule: { filters: range(8).map(() => ({ type: "RequestMirror", requestMirror: { backendRef: web } })) } },
  "a rewrite": {
    rule: {
      filters: [{ type: "URLRewrite", urlRewrite: { path: { type: "ReplaceFullPath", replaceFullPath: "/" } } }],
    },
  },
  "a redirect": {
    rule: { backendRefs: [], filters: [{ type: "RequestRedirect", requestRedirect: { scheme: "https" } }] },
  },
  "a retry and a session": {
    rule: { retry: { attempts: 2, codes: [503] }, sessionPersistence: { type: "Cookie", cookie: {} } },
  },
  "exact origins": { rule: { filters: [cors((index) => `https://${index}.example`)] } },
  "wildcard origins": { rule: { filters: [cors((index) => `https://*.${index}.example`)] } },
  "an ExternalAuth filter": {
    rule: { filters: [{ type: "ExternalAuth", externalAuth: { protocol: "HTTP", http: {}, backendRef: web } }] },
  },
  "an IP list": { policy: { ip: { allow: ["127.0.0.0/8"] } } },
  "a size limit": { policy: { maxRequestSize: "1Mi" } },
  compression: { policy: { compression: {} } },
  "error pages": {
    policy: { errorPages: range(8).map((index) => ({ codes: [500 + index], body: "x".repeat(1000) })) },
  },
  "a fixed response": { policy: { respond: { statusCode: 200, body: "x".repeat(16_000) } } },
};

function manifestsOf({ matches = 64, match, rule, policy }: Shape, hosts: number): m.Manifest[] {
  const rules = [
    m.rule("/", "web", {
      matches: range(matches).map((each) => ({ ...m.prefix(`/${each}`), ...match?.(each) })),
      ...rule,
    }),
  ];
  return range(Math.ceil(hosts / 16)).flatMap((route) => [
    m.route(`r${route}`, rules, {
      hostnames: range(Math.min(16, hosts - route * 16)).map((each) => `${each}.r${route}.test`),
    }),
    ...(policy ? [m.trafficPolicy(`r${route}`, `HTTPRoute/r${route}`, policy)] : []),
  ]);
}

function weightOfHost(shape: Shape): number {
  const pipeline = createTestPipeline();
  pipeline.change([
    m.gatewayClass("postern"),
    m.gateway("main", [m.http(80)]),
    m.service("web"),
    ...manifestsOf(shape, 1),
  ]);
  const { rules } = pipeline.ir.virtualHosts.get("default/main|http|0.r0.test")!;
  return HOST_WEIGHT + weightOfRules(rules.filter(({ readAs }) => !readAs));
}

test.each(Object.entries(SHAPES))("weights: %s", async (name, shape) => {
  const perHost = weightOfHost(shape);
  const hosts = Math.ceil((TARGET_MIB * MIB) / perHost);
  const gateway = await forThisTest(startPolicyGateway());
  await gateway.apply([]);
  const [pid] = gateway.postern.envoyPids();
  const empty = memoryMiB(pid, "VmRSS");
  const all = manifestsOf(shape, hosts);
  await gateway.apply(all);
  const before = mainThreadMs(pid);
  for (let count = 0; count < CHANGES; count++) await gateway.apply(all);

  const weightMiB = (perHost * hosts) / MIB;
  const memory = (memoryMiB(pid, "VmHWM") - empty) / weightMiB;
  const time = (mainThreadMs(pid) - before) / CHANGES / MS_PER_MIB / weightMiB;
  report({ shape: name, weightMiB: round(weightMiB), memoryToWeight: round(memory, 2), timeToWeight: round(time, 2) });
  expect(memory).toBeLessThan(1.25);
});
