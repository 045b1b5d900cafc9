// The dashboard and the alerts, in a real Prometheus that scrapes `postern serve` and an Envoy with a pod's stats.
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { startApiServer } from "../support/api-server.ts";
import { selfSigned } from "../support/certificates.ts";
import * as m from "../support/manifests.ts";
import { freePort } from "../support/ports.ts";
import { forThisTest, ROOT } from "../support/postern.ts";
import { type Labels, startPrometheus } from "../support/prometheus.ts";
import { createSite, INSTALLED } from "../support/site.ts";
import { reach, startBackend } from "../support/traffic.ts";

interface Rule {
  readonly alert: string;
  readonly expr: string;
  readonly annotations: Labels;
}

const read = (name: string) => readFileSync(join(ROOT, "deploy/chart/monitoring", name), "utf8");
const { groups } = parse(read("alerts.yaml")) as { groups: { rules: Rule[] }[] };
const rules = groups.flatMap((group) => group.rules);
const dashboard = JSON.parse(read("dashboard.json")) as {
  templating: { list: { query: string }[] };
  panels: { title: string; targets?: { expr: string; legendFormat: string }[] }[];
};
const queries = dashboard.panels.flatMap(({ title, targets = [] }) =>
  targets.map(({ expr, legendFormat }) => ({
    title,
    expr: expr.replaceAll(/\$(gateway|namespace)/g, ".+").replaceAll("$__rate_interval", "5m"),
    labels: captures(legendFormat, /\{\{(\w+)\}\}/g),
  })),
);

const SLOW = { timeout: 90_000, interval: 500 };

function captures(text: string, pattern: RegExp): string[] {
  return [...text.matchAll(pattern)].map((match) => match[1]!);
}

/** Each selector in a query, narrowed to the series that have every label that the query names, and these. */
function selectorsOf(expr: string, shown: string[]): string[] {
  const grouping = /\bby \((.*?)\)/g;
  const labels = [...shown, ...captures(expr, grouping).flatMap((list) => list.split(", "))];
  return [...expr.replaceAll(grouping, "").matchAll(/\b([a-z]+_\w+)\b(?!\()(?:\{(.*?)\})?/g)].map(
    ([, metric, matchers = ""]) => {
      const present = [...labels, ...captures(matchers, /(\w+)[!=]/g)].map((label) => `${label}!=""`);
      return `${metric}{${[matchers, ...present].filter(Boolean).join()}}`;
    },
  );
}

const policy = (name: string, sectionName: string, spec: object) =>
  m.manifest("postern.dev/v1alpha1", "TrafficPolicy", name, {
    spec: { targetRefs: [{ kind: "HTTPRoute", name: "guarded", sectionName }], ...spec },
  });
const EVERYONE = { ip: { allow: ["0.0.0.0/0"] } };
const OUTCOMES = ["passed", "redirected", "refused", "asked", "closed"];
const GUARDED = [
  m.route(
    "guarded",
    OUTCOMES.map((name) => m.rule(`/${name}`, "app", { name })),
  ),
  policy("a.dotted.name", "passed", EVERYONE),
  // Its IP list is inline, and its limit is in a limiter, since several filter chains serve the route.
  policy("in.part", "passed", { ...EVERYONE, rateLimits: [{ requests: 1000 }] }),
  m.manifest("v1", "Secret", "client", { stringData: { "client-secret": "secret", "api-keys": "ci:key" } }),
  policy("login", "redirected", {
    oidc: {
      issuer: "http://id.test",
      clientID: "shop",
      allowAnyAccount: true,
      clientSecretRef: { name: "client" },
      authorizationURL: "http://id.test/authorize",
      tokenURL: "http://id.test/token",
      jwksURL: "http://id.test/keys",
      backendRef: { name: "app", port: 80 },
    },
  }),
  policy("office", "refused", { ip: { allow: ["198.51.100.0/24"] } }),
  // With an exempt path, its keys are checked in an access listener.
  policy("keyed", "asked", { apiKeys: { secretRef: { name: "client" } }, exemptPaths: ["/open"] }),
  policy("broken", "closed", { basicAuth: { secretRef: { name: "missing" } } }),
];

test("every alert has a summary and a remedy, and is in the manual", () => {
  const manual = readFileSync(join(ROOT, "docs/monitoring.md"), "utf8");
  expect(captures(manual, /^\| `(Postern\w+)`/gm)).toEqual(rules.map(({ alert }) => alert));
  for (const { annotations } of rules) expect(Object.keys(annotations)).toEqual(["summary", "description"]);
});

test("the queries name only what exists, and the alerts follow real faults", { timeout: 400_000 }, async (context) => {
  const api = await forThisTest(startApiServer({ crds: "standard" }));
  const app = await forThisTest(startBackend("app"));
  await api.apply([...INSTALLED, m.gatewayClass("postern")]);
  await api.kubectl(["wait", "--for=condition=Established", "crd", "--all"]);
  const site = createSite(api, "shop", context);
  const [http, https, tcp] = [await freePort(), await freePort(), await freePort()];
  await site.apply(
    m.namespace("shop"),
    ...site.rights,
    m.secret("cert", await selfSigned("a.test")),
    m.proxyConfig("counted", { metrics: { perRoute: true } }),
    m.gateway(
      "main",
      [
        m.http(http),
        // Two hostnames on a port give the proxy a listener and a cluster of Postern's own.
        ...["a", "b"].map((name) => m.https(https, ["cert"], { name, hostname: `${name}.test` })),
        { name: "tcp", protocol: "TCP", port: tcp },
      ],
      { infrastructure: m.parametersRef("counted") },
    ),
    ...m.backedService("app", app),
    m.service("empty"),
    ...GUARDED,
    m.route("web", [m.rule("/", "app"), m.rule("/empty", "empty")]),
    m.object("TCPRoute", "raw", {
      parentRefs: [{ name: "main" }],
      rules: [{ backendRefs: [{ name: "app", port: 80 }] }],
    }),
  );
  const postern = await site.startReplica();
  const envoy = await site.startEnvoy(postern);
  // Stands for a replica with the faults that only a bug or months of waiting would cause.
  let rareFaults = "";
  const faulty = createServer((_, response) => response.setHeader("content-type", "text/plain").end(rareFaults));
  const faultyPort = await freePort();
  await once(faulty.listen(faultyPort, "127.0.0.1"), "listening");
  context.onTestFinished(() => faulty.close().closeAllConnections());
  const prometheus = await startPrometheus(
    {
      controller: [postern.healthPort, "/metrics"],
      proxies: [envoy.adminPort, "/stats/prometheus"],
      faulty: [faultyPort, "/"],
    },
    { groups },
  );
  /** The alerts that are pending or firing, after one more request to each path. */
  const alertsAfter = (...paths: string[]) =>
    expect.poll(async () => {
      for (const path of paths) await reach(http, path);
      return prometheus.alerts();
    }, SLOW);
  const alert = (pattern: RegExp) => expect.stringMatching(pattern);

  await expect.poll(() => reach(tcp), SLOW).toBe("app");
  await expect.poll(() => prometheus.query("up == 1"), SLOW).toHaveLength(3);
  await alertsAfter("/").toEqual([]);

  await site.apply(m.secret("cert", await selfSigned("a.test", undefined, new Date(Date.now() + 86_400_000))));
  await alertsAfter("/", "/empty").toEqual([
    alert(/^PosternBackendHasNoEndpoints: Backend shop\/empty /),
    alert(/^PosternCertificateExpires: .* shop\/cert /),
    alert(/^PosternGatewayAnswersErrors: Gateway shop\/main answers [\d.]+% /),
    alert(/^PosternRouteAnswersErrors: Route shop\/web answers [\d.]+% /),
  ]);

  await expect
    .poll(async () => {
      for (const name of OUTCOMES) await reach(http, `/${name}`);
      const panels = queries.filter(({ labels }) => labels.includes("policy_name"));
      const shown = panels.map(async ({ title, expr }) =>
        (await prometheus.query(`${expr} > 0.001`)).map((each) => `${title}: ${each.policy_name}`),
      );
      return (await Promise.all(shown)).flat().sort();
    }, SLOW)
    .toEqual([
      "Closed: broken",
      "Passed: a_dotted_name",
      "Passed: in_part",
      "Redirected: login",
      "Refused: keyed",
      "Refused: office",
    ]);

  // The only 5xx of this route are the proxy's own.
  await alertsAfter("/closed").toContainEqual(alert(/^PosternRouteAnswersErrors: Route shop\/guarded /));

  const variables = dashboard.templating.list
    .slice(1)
    .map(({ query }) => /^label_values\((\w+), (\w+)\)$/.exec(query)!);
  const selectors = new Set([
    ...variables.flatMap(([, metric, label]) => selectorsOf(metric!, [label!])),
    ...queries.flatMap(({ expr, labels }) => selectorsOf(expr, labels)),
    ...rules.flatMap(({ expr, annotations }) =>
      selectorsOf(expr, captures(JSON.stringify(annotations), /\$labels\.(\w+)/g)),
    ),
  ]);
  for (const selector of selectors)
    await expect.poll(() => prometheus.query(selector), { ...SLOW, message: selector }).not.toEqual([]);
  for (const { title, expr, labels } of queries) {
    // A panel may hide zeros. A series without the legend's labels would be one of Postern's own clusters.
    const named = async () =>
      (await prometheus.query(expr.replace(" > 0", ""))).map((series) => labels.every((each) => each in series));
    await expect.poll(async () => new Set(await named()), { ...SLOW, message: title }).toEqual(new Set([true]));
  }
  const ofTraffic = [...selectors].filter((each) => each.startsWith("envoy_http_")).join(" or ");
  await expect
    .poll(async () => new Set((await prometheus.query(ofTraffic)).map((each) => each.envoy_http_conn_manager_prefix)))
    .toEqual(new Set([`http-${http}`, `https-${https}`]));

  rareFaults = `postern_translation_failures_total 1
postern_xds_nacks_total{type="cluster"} 1
postern_xds_ca_expiry_timestamp_seconds ${Date.now() / 1000 + 29 * 86_400}
`;
  postern.proxy.handle = (exchange) =>
    exchange.path.endsWith("/status") ? exchange.response.destroy() : exchange.forward();
  await site.apply(m.route("late", [m.rule("/late", "app")]));
  await alertsAfter().toEqual(
    expect.arrayContaining([
      alert(/^PosternStatusIsBehind: The status of \d objects/),
      alert(/^PosternTranslationFailed/),
      alert(/^PosternProxyRejectedUpdate: .* cluster/),
      alert(/^PosternXdsCertificateNotRenewed/),
    ]),
  );

  postern.proxy.handle = ({ response }) => response.destroy();
  postern.proxy.cut();
  await alertsAfter().toContainEqual(alert(/^PosternCannotFollowKind: .* HTTPRoute /));

  await postern.stop("SIGKILL");
  await alertsAfter().toEqual(
    expect.arrayContaining([alert(/^PosternHasNoLeader/), alert(/^PosternProxyDisconnected: 1 .* shop\/main /)]),
  );
});
