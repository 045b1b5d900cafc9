// Holds the proof of `postern migrate` against Envoy. For generated Ingresses, each request must get the same answer before
// the conversion, with both applied, and after it. Requests that are sent all the while must see no other answer either.
import { afterAll, expect, test } from "vitest";
import { dice } from "../routing/generator.ts";
import { selfSigned } from "../support/certificates.ts";
import { configMap, FROM_ALL, ingress, ingressConfig, ingressRule } from "../support/ingresses.ts";
import * as m from "../support/manifests.ts";
import { migrate, withApplied } from "../support/migration.ts";
import { basic, htpasswd } from "../support/policies.ts";
import { freePort } from "../support/ports.ts";
import { forThisTest, postern as command, runManifests, toYaml } from "../support/postern.ts";
import { send, startBackend } from "../support/traffic.ts";

const backends = { a: await startBackend("a"), b: await startBackend("b") };
afterAll(() => Object.values(backends).forEach((each) => each.stop()));

const NAMESPACES = ["one", "two"];
const HOSTS = ["x.test", "y.test", "z.test", "*.w.test", undefined];
const PATHS = ["/", "/a", "/a/b", "/c/", "=/a", "=/d", "/long/er"];
const ANNOTATIONS: Record<string, string>[] = [
  { "whitelist-source-range": "127.0.0.2" },
  { "denylist-source-range": "127.0.0.2" },
  { "auth-type": "basic", "auth-secret": "users" },
  { "auth-type": "basic", "auth-secret": "users", "whitelist-source-range": "127.0.0.2", satisfy: "any" },
  { "rewrite-target": "/rewritten" },
  { "use-regex": "true" },
  { "ssl-redirect": "false" },
  { "force-ssl-redirect": "true" },
  { "permanent-redirect": "https://elsewhere.test/new" },
  { "app-root": "/a" },
  { "upstream-vhost": "inner.test" },
  { "enable-cors": "true" },
  { "proxy-body-size": "2" },
  { "server-alias": "alias.test" },
  { "configuration-snippet": 'more_set_headers "X-Snippet: $host";' },
  { "enable-modsecurity": "true" },
];
const CONFIGS = [{}, { hsts: "false", "proxy-body-size": "2" }, { "denylist-source-range": "127.0.0.3" }];

const [fallback, named] = [await selfSigned("default.test"), await selfSigned(["x.test", "y.test", "*.w.test"])];
const FIXTURE = [
  m.secret("default", fallback),
  ...NAMESPACES.flatMap((namespace) => [
    ...Object.entries(backends).flatMap(([name, target]) => m.backedService(`${namespace}/${name}`, target)),
    m.secret(`${namespace}/tls`, named),
    m.opaqueSecret(`${namespace}/users`, { auth: htpasswd("ann", "secret") }),
  ]),
];

function generate(seed: number, ports: { http: number; https: number }) {
  const { pick, chance, some } = dice(seed);
  const ingresses = Array.from({ length: 8 }, (_, index) => {
    const host = pick(HOSTS);
    const paths = Object.fromEntries(some(PATHS, [1, 2, 3]).map((path) => [path, pick(["a", "b"])]));
    const spec = host && chance(0.4) ? { tls: [{ hosts: [host], secretName: "tls" }] } : {};
    const canary = { canary: "true", "canary-by-header": "x-canary" };
    const annotations = index > 5 && chance(0.5) ? canary : Object.assign({}, ...some(ANNOTATIONS, [0, 1, 2]));
    return ingress(`${pick(NAMESPACES)}/i${index}`, [ingressRule(host, paths)], annotations, spec);
  });
  const configMapRef = { namespace: "default", name: "nginx" };
  const settings = [
    configMap("nginx", { "allow-snippet-annotations": "true", ...CONFIGS[seed % CONFIGS.length] }),
    ingressConfig({ configMapRef }, "postern-system/ingress"),
  ];
  const requests = Array.from({ length: 150 }, () => {
    const host = pick(["x.test", "y.test", "z.test", "v.w.test", "u.v.w.test", "alias.test", "none.test"]);
    const path = pick(["/", "/a", "/A", "/a/", "/ab", "/a/b", "/a//b", "/c", "/c/x", "/d", "/long/er/x", "/healthz"]);
    const more = some([basic("ann", "secret"), { "x-canary": "always" }, { origin: "https://o.test" }], [0, 1, 2]);
    const isSecure = chance(0.5);
    const options = {
      method: pick(["GET", "GET", "POST", "OPTIONS"]),
      headers: Object.assign({ host }, ...more),
      servername: isSecure ? host : undefined,
      localAddress: pick(["127.0.0.1", "127.0.0.2", "127.0.0.3"]),
    };
    return { port: isSecure ? ports.https : ports.http, path, options };
  });
  const gateway = m.gateway("main", [m.http(ports.http, FROM_ALL), m.https(ports.https, ["default"], FROM_ALL)]);
  return { base: [gateway, ...FIXTURE], settings, ingresses, requests };
}

type Request = ReturnType<typeof generate>["requests"][number];

const VARYING = ["date", "x-request-id", "x-envoy-upstream-service-time", "x-envoy-expected-rq-timeout-ms"];
const steady = (headers: object = {}) =>
  Object.fromEntries(Object.entries(headers).filter(([name]) => !VARYING.includes(name)));

async function answerTo({ port, path, options }: Request) {
  const { status, headers, seen, certificate } = await send(
    port,
    path,
    options,
    options.method === "POST" ? "abc" : undefined,
  );
  return {
    request: [path, options],
    status,
    headers: steady(headers),
    certificate,
    url: seen?.url,
    seen: steady(seen?.headers),
  };
}

const statuses = new Set<number>();

test.each(Array.from({ length: Number(process.env["MIGRATE_SEEDS"] ?? 5) }, (_, seed) => seed))(
  "the conversion of seed %i changes no answer",
  async (seed) => {
    const { base, settings, ingresses, requests } = generate(seed, { http: await freePort(), https: await freePort() });
    const { code, stderr, manifests } = await migrate([...base, ...settings, ...ingresses]);
    expect(code, stderr).toBe(0);

    const postern = await forThisTest(runManifests([...base, ...settings, ...ingresses]));
    await expect.poll(() => postern.summary().match(/ ready$/gm)).toHaveLength(2);
    const before: Awaited<ReturnType<typeof answerTo>>[] = [];
    for (const request of requests) before.push(await answerTo(request));
    for (const { status } of before) statuses.add(status);

    const converted = withApplied(base, manifests());
    const steps = [[...converted, ...settings, ...ingresses], [...converted, ...settings], converted];
    for (const step of steps) {
      // A file that shrinks is waited on for longer.
      postern.write(toYaml(step).padEnd(100_000));
      let isLive = false;
      const waiting = waitUntilLive(postern.adminPort).finally(() => (isLive = true));
      // The last round is after the change.
      for (let [round, wasLive] = [0, false]; !wasLive && round < 200; round++) {
        wasLive = isLive;
        for (const [index, request] of requests.entries()) expect(await answerTo(request)).toEqual(before[index]);
      }
      expect(await waiting).toMatchObject({ code: 0 });
    }
    expect(await postern.metric("postern_xds_nacks_total")).toBe(0);
  },
);

const waitUntilLive = (adminPort: number) => command(["wait", "gateway/main", "--admin", String(adminPort)]);

test("the generated requests meet every kind of answer", () => {
  expect([...statuses]).toEqual(expect.arrayContaining([200, 301, 308, 401, 403, 404, 413, 503]));
});
