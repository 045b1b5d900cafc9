// `postern check --cluster` of this checkout, on a cluster that has the last release's CRDs and controller.
import { generateKeyPairSync } from "node:crypto";
import { expect, test } from "vitest";
import { startApiServer } from "../support/api-server.ts";
import { selfSigned } from "../support/certificates.ts";
import * as m from "../support/manifests.ts";
import { htpasswd, site } from "../support/policies.ts";
import { freePort } from "../support/ports.ts";
import { forThisTest, postern, ROOT, type SpawnOptions, startPostern, toYaml } from "../support/postern.ts";
import { buildRelease } from "../support/release.ts";

const issuer = "https://issuer.invalid";
const jwksOf = (modulusLength: number) =>
  JSON.stringify({ keys: [generateKeyPairSync("rsa", { modulusLength }).publicKey.export({ format: "jwk" })] });
const jwt = { issuer, audiences: ["api"], jwks: jwksOf(2048) };
const basicAuth = { secretRef: { name: "users" } };
const ip = { allow: ["10.0.0.0/8"] };
const sticky = { sessionPersistence: { type: "Cookie", cookie: {} } };
const allowedRoutes = { namespaces: { from: "All" } };
const secure = { parentRefs: [{ name: "main", namespace: "default", sectionName: "https" }] };
const plain = { parentRefs: [{ name: "main", sectionName: "http" }] };

const inspectsBody = {
  type: "ExternalAuth",
  externalAuth: { protocol: "HTTP", backendRef: { name: "web", port: 80 }, http: {}, forwardBody: { maxSize: 100 } },
};

const guarded = (name: string, spec: object, rules = [m.rule("/", "web")], section = "") => [
  site(name, rules, secure),
  m.trafficPolicy(name, `HTTPRoute/${name}${section}`, spec),
];

const STORED = [
  m.namespace("postern-system"),
  m.namespace("team"),
  m.proxyConfig("postern-system/class", { service: { annotations: { "example.com/internal": "true" } } }),
  m.gatewayClass("postern", m.parametersRef("class", "postern-system")),
  m.gateway("main", [m.http(80), m.https(443, ["site"], { allowedRoutes })]),
  m.proxyConfig("chosen", { service: { externalTrafficPolicy: "Cluster" } }),
  m.gateway("quiet", [m.http(80)], { infrastructure: m.parametersRef("chosen") }),
  m.gateway("public", [m.http(80)], {
    infrastructure: { ...m.parametersRef("chosen"), annotations: { "example.com/internal": "false" } },
  }),
  m.secret("site", await selfSigned("*.test")),
  m.opaqueSecret("users", { auth: htpasswd("ann", "secret"), "client-secret": "secret" }),
  ...["web", "app", "team/web"].map((name) => m.service(name)),

  site("open", undefined, secure),
  ...guarded("sound", { basicAuth }, [m.rule("/", "web"), m.rule("/admin", "web", { name: "admin" })], "/admin"),
  ...guarded("no-audiences", { jwt: { ...jwt, audiences: undefined } }),
  ...guarded("short-key", { jwt: { ...jwt, jwks: jwksOf(1024) } }),
  ...guarded("tokens", { jwt }),
  ...guarded("any-account", {
    oidc: {
      issuer,
      clientID: "app",
      clientSecretRef: { name: "users" },
      authorizationURL: `${issuer}/authorize`,
      tokenURL: `${issuer}/token`,
      jwksURL: `${issuer}/keys`,
      backendRef: { name: "web", port: 80 },
    },
  }),
  ...guarded("twice", { ip }),
  m.trafficPolicy("twice-more", "HTTPRoute/twice", { ip }),
  ...guarded("renamed", { ip }, undefined, "/gone"),
  ...guarded("case", { ip }, [m.rule("/Admin", "web"), m.rule("/admin", "web", { name: "admin" })], "/admin"),
  ...guarded(
    "head",
    { ip },
    [m.rule("/", "web"), m.rule("", "web", { name: "get", matches: [{ ...m.prefix("/a"), method: "GET" }] })],
    "/get",
  ),
  ...guarded("owner", { ip }),
  site("team/owner", [m.rule("/login", "web")], secure),
  ...guarded("identity", { basicAuth: { ...basicAuth, identityHeader: "x-user" } }, [m.rule("/", "app")]),
  site("sibling", [m.rule("/", "app")], secure),
  ...guarded("by-header", { rateLimits: [{ requests: 1, header: "X-Real-IP" }] }),
  ...guarded("by-client", { rateLimits: [{ requests: 1, header: "X-Client" }] }),
  ...guarded("limited", { rateLimits: [{ requests: 1 }] }),
  m.proxyConfig("single", { service: { externalTrafficPolicy: "Cluster" }, replicas: 1, limits: { connections: 100 } }),
  m.gateway("single", [m.http(80)], { infrastructure: m.parametersRef("single") }),
  m.trafficPolicy("single", "Gateway/single", { rateLimits: [{ requests: 1 }] }),
  ...guarded("asks", { basicAuth }, [m.rule("/", "web", { name: "all" })]),
  m.trafficPolicy("asks-server", "HTTPRoute/asks/all", { forwardAuth: { backendRef: { name: "web", port: 80 } } }),
  m.service("auth"),
  ...guarded(
    "vouches",
    { basicAuth: { ...basicAuth, identityHeader: "x-name" }, forwardAuth: { backendRef: { name: "auth", port: 80 } } },
    [m.rule("/", "auth")],
  ),
  ...guarded("unvouched", { forwardAuth: { backendRef: { name: "auth", port: 80 } } }),
  m.service("inner"),
  site("inner", [m.rule("/", "inner")], secure),
  m.object("BackendTLSPolicy", "no-port", {
    targetRefs: [{ group: "", kind: "Service", name: "inner", sectionName: "htps" }],
    validation: { hostname: "inner.test", wellKnownCACertificates: "System" },
  }),
  ...guarded("long-form", { ip: { deny: ["0:0:0:0:0:ffff:10.0.0.0/104"] } }),
  m.proxyConfig("behind", { service: { externalTrafficPolicy: "Cluster" }, clientAddress: { trustedHops: 1 } }),
  m.gateway("calls", [m.http(80)], { infrastructure: m.parametersRef("behind") }),
  m.object("GRPCRoute", "calls", {
    parentRefs: [{ name: "calls" }],
    rules: [{ backendRefs: [{ name: "web", port: 80 }] }],
  }),
  m.trafficPolicy("all-of-ipv6", "GRPCRoute/calls", { ip: { allow: ["::/0"] } }),
  m.object("GRPCRoute", "open-calls", {
    ...secure,
    hostnames: ["calls.test"],
    rules: [{ backendRefs: [{ name: "web", port: 80 }] }],
  }),
  m.service("charted", { appProtocol: "grpc" }),
  site("charted", [m.rule("/", "charted")], secure),
  ...guarded("traced", { requestHeaders: { set: [{ name: "x-trace", from: "RequestID" }] } }),
  site("inspected", [m.rule("/", "web", { filters: [inspectsBody] })], secure),
  site("plain-only", undefined, plain),
  m.trafficPolicy("plain-only", "HTTPRoute/plain-only", { basicAuth, httpsRedirect: {} }),
  site("cookies", [m.rule("/a", "web", { name: "1", ...sticky }), m.rule("/b", "web", sticky)], secure),
];

/** By object. These are true whichever version runs. */
const PROBLEMS = {
  "BackendTLSPolicy default/no-port": /^warning .*no port named htps.*get no traffic/,
  "Gateway default/public": /^error .*operator's ProxyConfig overrides/,
  "HTTPRoute default/inner": /^error .*a port that the Service lacks/,
  "HTTPRoute team/owner": /^error .*another namespace's older rule/,
  "TrafficPolicy default/any-account": /^error spec.oidc.requiredClaims is missing/,
  "TrafficPolicy default/no-audiences": /^error spec.jwt.audiences is missing/,
  "TrafficPolicy default/owner": /^warning .*team\/owner/,
  "TrafficPolicy default/renamed": /^warning .*no rule named gone/,
  "TrafficPolicy default/short-key": /^error .*no signing key/,
};

const STEPS = {
  "Gateway default/calls": /100 streams, not 1,024/,
  "TrafficPolicy default/all-of-ipv6": /add 0.0.0.0\/0/,
  "TrafficPolicy default/long-form": /covers no IPv4 client now/,
  "Gateway default/main": /externalTrafficPolicy: Local/,
  "HTTPRoute default/case": /GET \/Admin as a request for HTTPRoute default\/case, rule admin/,
  "GRPCRoute default/open-calls": /Any web page will be able to call it/,
  "HTTPRoute default/charted": /appProtocol grpc, so it will get HTTP\/2/,
  "HTTPRoute default/inspected": /will get no 100/,
  "HTTPRoute default/traced": /a client will be able to choose/,
  "HTTPRoute default/cookies": /spec.rules\[1\] shares its session cookie/,
  "HTTPRoute default/head": /HEAD requests will have to pass/,
  "HTTPRoute default/plain-only": /plain HTTP will get 403/,
  "HTTPRoute default/sibling": /own x-user will no longer reach/,
  "HTTPRoute default/unvouched": /own x-name will no longer reach its auth server/,
  "TrafficPolicy default/any-account": /script's request without a session will get 401/,
  "TrafficPolicy default/asks-server": /server will no longer get authorization/,
  "TrafficPolicy default/by-client": /each item of a list in x-client/i,
  "TrafficPolicy default/by-header": /counts by the header x-real-ip/i,
  "TrafficPolicy default/limited": /will run two proxies/,
  "TrafficPolicy default/no-audiences": /no exp/,
  "TrafficPolicy default/short-key": /no exp/,
  "TrafficPolicy default/tokens": /no exp/,
  "TrafficPolicy default/twice-more": /spec.ip is ignored on HTTPRoute twice now/,
};

const matching = (patterns: Record<string, RegExp>) =>
  Object.fromEntries(Object.entries(patterns).map(([object, pattern]) => [object, expect.stringMatching(pattern)]));

test("it names the objects that an upgrade concerns, and no steps afterwards", { timeout: 300_000 }, async () => {
  const release = await forThisTest(buildRelease());
  const api = await forThisTest(startApiServer({ crds: "experimental" }));
  await api.kubectl(["apply", "--server-side", "--filename", release.crds]);
  await api.kubectl(["wait", "--for=condition=Established", "crd", "--all"]);
  await api.apply(STORED);

  async function serve(command?: SpawnOptions["command"]) {
    const options = { command, env: { KUBECONFIG: api.kubeconfig } };
    const running = await forThisTest(startPostern(["serve", `--xds-port=${await freePort()}`], options));
    await expect.poll(() => running.logs("ready")).toHaveLength(1);
    async function check(files?: m.Manifest[]) {
      const args = ["check", "--cluster", `--admin=${running.adminPort}`, "-o", "json", ...(files ? ["-"] : [])];
      const { code, stdout } = await postern(args, { stdin: files && toYaml(files) });
      const [problems, steps]: Record<string, string>[] = [{}, {}];
      for (const { severity, object, message } of JSON.parse(stdout) as Record<string, string>[])
        (message!.startsWith("Before you upgrade: ") ? steps : problems)![object!] ??= `${severity} ${message}`;
      return { code, problems, steps };
    }
    return { check, stop: running.stop };
  }

  const old = await serve(release.command);
  expect(await old.check()).toEqual({ code: 1, problems: matching(PROBLEMS), steps: matching(STEPS) });
  const withFiles = await old.check([m.service("other")]);
  expect(withFiles).toMatchObject({ code: 0, steps: matching(STEPS) });
  expect(Object.keys(withFiles.problems!).sort()).toEqual(Object.keys(PROBLEMS));
  await old.stop();

  await api.kubectl(["apply", "--server-side", "--filename", `${ROOT}/deploy/chart/crds`]);
  const upgraded = await serve();
  expect(await upgraded.check()).toEqual({ code: 1, problems: matching(PROBLEMS), steps: {} });
  expect(Object.keys((await upgraded.check([m.service("other")])).problems!).sort()).toEqual([
    "TrafficPolicy default/any-account",
    "TrafficPolicy default/no-audiences",
  ]);
});
