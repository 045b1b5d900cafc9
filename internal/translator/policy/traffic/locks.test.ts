import { describe, expect, test } from "vitest";
import { FROM_ALL, ingress, ingressConfig, ingressRule } from "../../../../test/support/ingresses.ts";
import * as m from "../../../../test/support/manifests.ts";
import { createTestPipeline } from "../../../../test/support/pipeline.ts";
import { explain } from "../../../inspect/explain/explain.ts";
import { assessObject } from "../../../inspect/rollout/assessment.ts";
import { notesNow } from "../../../inspect/summary/notes.ts";
import { titleOf } from "../../../object/ref.ts";

const TARGET = { address: "192.0.2.1", port: 8080 };
const PARENT = { name: "main", namespace: "default" };
const DENY = { set: [{ name: "X-Frame-Options", value: "DENY" }] };

const locking = (settings: object, key = "rails", target = "Gateway/main") =>
  m.trafficPolicy(key, target, { ...settings, locked: Object.keys(settings) });
const site = (rule: object = {}, parent: object = PARENT) =>
  m.route("team/web", [m.rule("/", "web", { name: "all", ...rule })], { hostnames: ["a.test"], parentRefs: [parent] });
const own = (spec: object, target = "HTTPRoute/web") => m.trafficPolicy("team/own", target, spec);
const set = (listener: object = {}) =>
  m.object("ListenerSet", "team/set", {
    parentRef: PARENT,
    listeners: [m.http(80, { hostname: "a.test", ...listener })],
  });
const onSet = site({}, { kind: "ListenerSet", name: "set" });

function start(...manifests: m.Manifest[]) {
  const pipeline = createTestPipeline({ namespace: "default" });
  pipeline.change([
    m.gatewayClass("postern"),
    m.gateway("main", [m.http(80, FROM_ALL), { name: "tcp", protocol: "TCP", port: 90, ...FROM_ALL }], {
      allowedListeners: { namespaces: { from: "All" } },
    }),
    ...m.backedService("team/web", TARGET),
    ...manifests,
  ]);
  const explained = (url = "http://a.test/") => explain(pipeline, { url })[0]!;
  const notes = () => notesNow(pipeline.provider, pipeline, false).flatMap((note) => ("problem" in note ? note : []));
  return {
    ...pipeline,
    explained,
    settings: () => Object.fromEntries(explained().settings.map(({ name, value }) => [name, value])),
    /** What `check` and `status` report, as the object and the reason. */
    problems: () => notes().map(({ ref, problem }) => `${titleOf(ref)}: ${problem.reason}`),
    messages: () => notes().map(({ problem }) => problem.message),
  };
}

describe("a narrower policy", () => {
  test.each([
    ["a route", [site(), own({ maxRequestSize: 0 })]],
    ["a rule", [site(), own({ maxRequestSize: "1Gi" }, "HTTPRoute/web/all")]],
    ["a ListenerSet", [set(), onSet, own({ maxRequestSize: 0 }, "ListenerSet/set")]],
    ["a listener", [set(), onSet, own({ maxRequestSize: 0 }, "ListenerSet/set/http")]],
    ["a route, with a lock of its own", [site(), locking({ maxRequestSize: 500 }, "team/own", "HTTPRoute/web")]],
  ])("on %s cannot raise a locked cap, and is told so", (_, manifests) => {
    const { settings, problems, messages } = start(locking({ maxRequestSize: 100 }), ...manifests);
    expect(settings()).toMatchObject({
      "request size": "at most 100 bytes",
      locked: "maxRequestSize by TrafficPolicy default/rails",
    });
    expect(problems()).toEqual(["TrafficPolicy team/own: Locked"]);
    expect(messages()[0]).toMatch(/^spec.maxRequestSize .* default\/rails, .* 100 bytes or less\. Keep within/);
  });

  test("may tighten every setting, and repeat a locked header", () => {
    const { settings, problems } = start(
      locking({ maxRequestSize: 100, timeouts: { request: "10s", connect: "2s" }, responseHeaders: DENY, hsts: {} }),
      site(),
      own({
        maxRequestSize: 10,
        timeouts: { request: "5s", idle: "1h" },
        responseHeaders: { set: [{ name: "x-frame-options", value: "DENY" }], add: [{ name: "X-Team", value: "a" }] },
        hsts: {},
      }),
    );
    expect(problems()).toEqual([]);
    expect(settings()).toMatchObject({
      "request size": "at most 10 bytes",
      timeout: "5s",
      "idle timeout": "60m",
      "connect timeout": "2s",
      "response headers": expect.stringMatching(/DENY.*X-Team/),
    });
  });

  test("gets what it asked for once the lock is lifted", () => {
    const { settings, problems, change } = start(
      locking({ maxRequestSize: 100 }),
      site(),
      own({ maxRequestSize: 500 }),
    );
    change([m.trafficPolicy("rails", "Gateway/main", { maxRequestSize: 100 })]);
    expect([settings()["request size"], settings()["locked"], problems()]).toEqual([
      "at most 500 bytes",
      undefined,
      [],
    ]);
  });

  test("cannot lengthen a TCP route's timeouts", () => {
    const route = m.object("TCPRoute", "team/db", {
      parentRefs: [PARENT],
      rules: [{ backendRefs: [{ name: "web", port: 80 }] }],
    });
    const { ir, problems } = start(
      locking({ timeouts: { idle: "1m", connect: "1s" } }),
      route,
      own({ timeouts: { idle: "0s", connect: "1h" } }, "TCPRoute/db"),
    );
    expect([...ir.tcpProxies.entries()].map(([, { idleMs }]) => idleMs.value)).toEqual([60_000]);
    expect([...ir.backends.entries()].map(([, { connection }]) => connection.connectMs.value)).toEqual([1000]);
    expect(problems()).toEqual(["TrafficPolicy team/own: Locked"]);
  });
});

test("on one target, a policy that locks a setting wins over an older one that does not", () => {
  const older = m.trafficPolicy(
    "older",
    "Gateway/main",
    { maxRequestSize: 0 },
    { creationTimestamp: "2020-01-01T00:00:00Z" },
  );
  const newer = locking({ maxRequestSize: 100 });
  const { settings, problems } = start(
    older,
    { ...newer, metadata: { ...newer.metadata, creationTimestamp: "2021-01-01T00:00:00Z" } },
    site(),
  );
  expect(settings()["request size"]).toBe("at most 100 bytes");
  expect(problems()).toEqual(["TrafficPolicy default/older: Conflicted"]);
});

test.each([
  { maxRequestSize: -1 },
  { timeouts: { connect: "0s" } },
  { responseHeaders: { set: [{ name: "X-A", template: "{Nothing}" }] } },
])("an invalid locked setting closes its targets: %j", (settings) => {
  const { explained, messages } = start(locking(settings), site(), own({ maxRequestSize: 0 }));
  expect(explained().outcomes[0]!.status).toBe(500);
  expect(messages().join()).toContain("Until then, its targets answer 500.");
});

test("a policy cannot lock what it does not set", () => {
  expect(() => start(m.trafficPolicy("rails", "Gateway/main", { locked: ["hsts"] }))).toThrow(/locked has hsts/);
});

describe("a route", () => {
  test("gets a policy's request timeout only where it has none, unless that is locked", () => {
    const timeoutOf = (policy: m.Manifest, timeouts?: object) =>
      start(policy, site({ timeouts })).settings()["timeout"];
    const asked = [undefined, { request: "1s" }, { request: "1m" }, { request: "0s" }, { backendRequest: "1m" }];
    const setting = { timeouts: { request: "10s" } };
    const unlocked = m.trafficPolicy("rails", "Gateway/main", setting);
    expect(asked.map((timeouts) => timeoutOf(unlocked, timeouts))).toEqual(["10s", "1s", "1m", "none", "1m"]);
    expect(asked.map((timeouts) => timeoutOf(locking(setting), timeouts))).toEqual(["10s", "1s", "10s", "10s", "10s"]);
  });

  const filters = [{ type: "ResponseHeaderModifier", responseHeaderModifier: { remove: ["x-frame-options"] } }];
  test.each([
    ["spec.rules[0].timeouts", { timeouts: { request: "0s" } }],
    ["spec.rules[0].filters[0]", { filters }],
    ["spec.rules[0].backendRefs[0].filters[0]", { backendRefs: [{ name: "web", port: 80, filters }] }],
  ])("is served, and told that %s is overridden", (field, rule) => {
    const pipeline = start(locking({ timeouts: { idle: "10s" }, responseHeaders: DENY }), site(rule));
    expect(pipeline.settings()).toMatchObject({
      "idle timeout": "10s",
      "response headers": expect.stringMatching(/DENY$/),
    });
    expect(pipeline.problems()).toEqual(["HTTPRoute team/web: Locked"]);
    expect(pipeline.messages()[0]).toContain(`${field} is overridden`);
    // `postern wait` fails for it.
    expect(assessObject(pipeline, { kind: "HTTPRoute", namespace: "team", name: "web" }).problems).toHaveLength(1);
  });

  test("without HTTPS is refused under a locked redirect, unless it is for ACME challenges", () => {
    const solver = m.route("team/solver", [m.rule("/.well-known/acme-challenge/x", "web")], { parentRefs: [PARENT] });
    const { explained, problems } = start(locking({ httpsRedirect: {} }), site(), solver);
    expect(explained().outcomes).toMatchObject([
      { status: 403, reason: expect.stringContaining("locks the redirect") },
    ]);
    expect(explained().settings).toContainEqual(expect.objectContaining({ name: "locked" }));
    expect(explained("http://a.test/.well-known/acme-challenge/x").outcomes[0]!.status).toBeUndefined();
    expect(problems()).toEqual(["HTTPRoute team/web: Locked"]);
  });
});

test.each([{ httpsRedirect: {} }, { maxRequestSize: 100 }])(
  "a ListenerSet's ExternalAuth filter may not run before %j",
  (settings) => {
    const externalAuth = { protocol: "HTTP", backendRef: { name: "web", port: 80 }, http: {} };
    const { messages } = start(
      locking(settings),
      set({ filters: { requests: [{ type: "ExternalAuth", externalAuth }] } }),
    );
    expect(messages().join()).toMatch(/would run before the locked \w+ of TrafficPolicy default\/rails/);
  },
);

describe("an Ingress", () => {
  const served = (settings: object, annotations: Record<string, string>) =>
    start(
      ingressConfig(),
      locking(settings),
      ingress("team/web", [ingressRule("a.test", { "/": "web" })], annotations),
    );

  test.each([
    ["proxy-body-size", "0", { maxRequestSize: 100 }, { "request size": "at most 100 bytes" }],
    ["proxy-read-timeout", "3600", { timeouts: { idle: "10s" } }, { "idle timeout": "10s" }],
    ["ssl-redirect", "false", { httpsRedirect: {} }, { locked: "httpsRedirect by TrafficPolicy default/rails" }],
  ])("cannot loosen a lock with %s, and is told so", (name, value, locked, expected) => {
    const { settings, messages } = served(locked, { [name]: value });
    expect(settings()).toMatchObject(expected);
    expect(messages()).toContainEqual(expect.stringMatching(new RegExp(`${name}.* overridden .* default/rails`)));
  });

  test("is not blamed for the controller's defaults", () => {
    const { settings, problems } = served({ maxRequestSize: 100, hsts: { maxAgeSeconds: 1 } }, {});
    expect([settings()["request size"], problems()]).toEqual(["at most 100 bytes", []]);
  });
});
