import { expect, test } from "vitest";
import { FROM_ALL, ingress, ingressConfig, ingressRule } from "../../../test/support/ingresses.ts";
import * as m from "../../../test/support/manifests.ts";
import { createTestPipeline } from "../../../test/support/pipeline.ts";
import { valuesIn } from "../../inspect/snapshot.ts";

const parentRefs = [{ namespace: "default", name: "main" }];
const lists = (externalHosts: object, key = "postern-system/hosts") => m.proxyConfig(key, { externalHosts });

function externalName(namespace: string, hostname: string, protocol = "TCP"): m.Manifest {
  const spec = { type: "ExternalName", externalName: hostname, ports: [{ port: 80, protocol }] };
  return m.manifest("v1", "Service", `${namespace}/far`, { spec });
}

const site = (namespace: string, hostname: string) => [
  externalName(namespace, hostname),
  m.route(`${namespace}/far`, [m.rule("/", "far")], { parentRefs }),
];

const guarded = (namespace: string, spec: object) => [
  m.route(`${namespace}/web`, [{}], { parentRefs, hostnames: [`${namespace}.test`] }),
  m.trafficPolicy(`${namespace}/guard`, "HTTPRoute/web", spec),
];

const jwt = (issuer: string, rest: object = {}) => ({ jwt: { issuer, audiences: ["api"], ...rest } });

function worldWith(objects: m.Manifest[], allowExternalBackends = false) {
  const pipeline = createTestPipeline({ allowExternalBackends });
  const listeners = [m.http(80, FROM_ALL), { name: "udp", protocol: "UDP", port: 53, ...FROM_ALL }];
  pipeline.change([m.gatewayClass("postern"), m.gateway("main", listeners), ...objects]);
  return {
    ...pipeline,
    /** Each host that the proxies are given, as "namespace host", with "checked" if they must check its addresses. */
    hosts: () =>
      valuesIn(pipeline.ir.backends)
        .flatMap(({ target }) => (target.type === "dns" ? target : []))
        .map(({ ref, hostname, refusesLocal }) => `${ref.namespace} ${hostname}${refusesLocal ? " checked" : ""}`)
        .sort(),
    messages: (kind: "HTTPRoute" | "UDPRoute" | "TrafficPolicy", key: string) =>
      JSON.stringify(pipeline.statuses[kind].get(key)),
  };
}

test.each<[object, string, string | undefined]>([
  [{ hosts: ["api.test"] }, "api.test", "checked"],
  [{ hosts: ["api.test"] }, "api.test.", "checked"],
  [{ hosts: ["api.test"] }, "x.api.test", undefined],
  [{ hosts: ["*.api.test"] }, "x.y.api.test", "checked"],
  [{ hosts: ["*.api.test"] }, "api.test", undefined],
  [{ hosts: ["*.api.test"] }, "myapi.test", undefined],
  [{ hosts: ["api.test"], ports: [80] }, "api.test", "checked"],
  [{ hosts: ["api.test"], ports: [443] }, "api.test", undefined],
  [{ hosts: ["api.test"], allowLocalAddresses: true }, "api.test", ""],
  [{ hosts: ["192.0.2.1"] }, "192.0.2.1", ""],
  [{ hosts: ["192.0.2.1"] }, "192.0.2.1.", "checked"],
  [{ hosts: ["*.2.1"] }, "192.0.2.1", undefined],
  [{ hosts: ["*"] }, "127.1", "checked"],
  [{ hosts: ["*"] }, "localhost", undefined],
  [{ hosts: ["127.0.0.2"] }, "127.0.0.2", undefined],
  [{ hosts: ["127.0.0.2"], allowLocalAddresses: true }, "127.0.0.2", ""],
])("under %j, an ExternalName of %s is %j", (entry, hostname, outcome) => {
  const expected = outcome === undefined ? [] : [`a ${hostname} ${outcome}`.trim()];
  expect(worldWith([lists({ backends: [entry] }), ...site("a", hostname)]).hosts()).toEqual(expected);
});

test.each(["0.0.0.0", "0x7f.1", "2130706433", "169.254.77.7", "[::]", "[::1]", "[::ffff:127.0.0.1]", "[fe80::7]"])(
  "a URL with the host %s is refused even under *",
  (host) => {
    const all = [{ hosts: ["*"] }];
    const world = worldWith([
      lists({ issuers: all, backends: all }),
      ...guarded("a", jwt(`http://${host}`)),
      ...guarded("b", jwt("id", { jwksURL: `http://${host}/keys` })),
      ...guarded("c", { forwardAuth: { url: `http://${host}/check` } }),
    ]);
    expect([world.hosts(), valuesIn(world.wantedIssuers)]).toEqual([[], []]);
    for (const name of ["a", "b", "c"])
      expect(world.messages("TrafficPolicy", `${name}/guard`)).toContain("is a loopback or link-local address");
  },
);

test("an entry is for its namespaces, follows their labels, and is not quoted to others", () => {
  const namespaces = { names: ["a"], selector: { matchLabels: { tier: "gold" } } };
  const world = worldWith([
    lists({ backends: [{ hosts: ["api.test", "secret.test"], namespaces }] }),
    ...["a", "b"].flatMap((name) => site(name, "api.test")),
  ]);
  expect(world.hosts()).toEqual(["a api.test checked"]);
  expect(world.messages("HTTPRoute", "b/far")).toMatch(/b may not use host api.test, port 80.*externalHosts.backends/);
  expect(world.messages("HTTPRoute", "b/far")).not.toContain("secret.test");
  world.change([m.namespace("b", { tier: "gold" })]);
  expect(world.hosts()).toEqual(["a api.test checked", "b api.test checked"]);
});

test("each list allows only its own uses, and the flag decides where there is none", () => {
  const objects = [
    ...site("service", "api.test"),
    ...guarded("auth", { forwardAuth: { url: "https://api.test/check" } }),
    ...guarded("keys", jwt("id", { jwksURL: "https://api.test/keys" })),
  ];
  const entries = [{ hosts: ["api.test"] }];
  const hostsUnder = (externalHosts: object, flag = false) =>
    worldWith([lists(externalHosts), ...objects], flag).hosts();
  expect(hostsUnder({ issuers: entries })).toEqual(["keys api.test checked"]);
  expect(hostsUnder({ backends: entries })).toEqual(["auth api.test checked", "service api.test checked"]);
  expect(hostsUnder({ issuers: entries }, true)).toEqual([
    "auth api.test",
    "keys api.test checked",
    "service api.test",
  ]);
  expect(hostsUnder({ backends: [] }, true)).toEqual(["keys api.test"]);
});

test("a tenant's list allows nothing", () => {
  expect(worldWith([lists({ backends: [{ hosts: ["*"] }] }, "a/hosts"), ...site("a", "api.test")]).hosts()).toEqual([]);
});

test("a namespace gets no answer that an issuer gave to one that may reach local addresses", () => {
  const hosts = ["id.test"];
  const issuers = [{ hosts }, { hosts, namespaces: { names: ["a"] }, allowLocalAddresses: true }];
  const issuer = "https://id.test";
  const world = worldWith([lists({ issuers }), ...guarded("a", jwt(issuer)), ...guarded("b", jwt(issuer))]);
  world.provider.issuers.set(issuer, { endpoints: { issuer, jwksURL: `${issuer}/keys` } });
  world.change([]);
  expect(world.hosts()).toEqual(["a id.test"]);
  expect(world.messages("TrafficPolicy", "b/guard")).toContain("Pending");
});

test("a UDPRoute cannot reach loopback either", () => {
  const route = m.object("UDPRoute", "a/dns", { parentRefs, rules: [{ backendRefs: [{ name: "far", port: 80 }] }] });
  const world = worldWith([lists({ backends: [{ hosts: ["*"] }] }), externalName("a", "localhost", "UDP"), route]);
  expect(world.messages("UDPRoute", "a/dns")).toContain("is a loopback or link-local address");
});

test("keys are not fetched through a name that a URL would read as another host", () => {
  const keys = jwt("id", { jwksURL: "http://id.test/keys", backendRef: { name: "far", port: 80 } });
  for (const hostname of ["127.1", "api.1"]) {
    const world = worldWith([
      lists({ backends: [{ hosts: ["*"] }] }),
      externalName("a", hostname),
      ...guarded("a", keys),
    ]);
    expect(world.messages("TrafficPolicy", "a/guard")).toContain("cannot be a URL's host");
  }
});

test("an Ingress's ExternalName backend and auth-url are under the list of backends", () => {
  const world = worldWith([
    ingressConfig({}, "postern-system/ingress"),
    externalName("a", "api.test"),
    ingress("a/web", [ingressRule("a.test", { "/": "far" })], { "auth-url": "https://auth.test/check" }),
  ]);
  expect(world.hosts()).toEqual([]);
  world.change([lists({ backends: [{ hosts: ["api.test", "auth.test"] }] })]);
  expect(world.hosts()).toEqual(["a api.test checked", "a auth.test checked"]);
});

test("a change of the lists translates again only the routes that name an external host", () => {
  const inside = m.route("a/near", [m.rule("/near", "near")], { parentRefs });
  const world = worldWith([m.service("a/near"), inside, ...site("a", "api.test")]);
  expect(world.change([lists({ backends: [{ hosts: ["api.test"] }] })])).toMatchObject({ translatedHTTPRoutes: 1 });
});
