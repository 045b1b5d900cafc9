import { describe, expect, test } from "vitest";
import * as m from "../../../test/support/manifests.ts";
import { createTestPipeline } from "../../../test/support/pipeline.ts";
import type { Condition } from "./conditions.ts";

const IP = { ip: { allow: ["10.0.0.0/8"] } };
const AFFECTED = "postern.dev/TrafficPolicyAffected";
const BYPASSED = "postern.dev/Bypassed";
const ADMIN = m.rule("/admin", "web", { name: "admin" });

const byType = (conditions: readonly Condition[] = []) =>
  Object.fromEntries(conditions.map(({ type, status, reason, message }) => [type, `${status} ${reason}: ${message}`]));

function translated(...manifests: m.Manifest[]) {
  const pipeline = createTestPipeline();
  pipeline.change([
    m.gatewayClass("postern"),
    m.gateway("main", [m.http(80)]),
    m.service("web"),
    m.route("shop", [m.rule("/", "web"), ADMIN]),
    ...manifests,
  ]);
  const ancestors = (name: string) => pipeline.statuses.TrafficPolicy.get(`default/${name}`)!.ancestors;
  return {
    ...pipeline,
    ancestors,
    policy: (name = "p") => byType(ancestors(name)[0]?.conditions),
    route: (name = "shop") => byType(pipeline.statuses.HTTPRoute.get(`default/${name}`)!.parents[0]?.conditions),
    accessListeners: () => Array.from(pipeline.ir.accessListeners.entries(), ([, each]) => each),
  };
}

test("a policy reports to its Gateway, and a route names the policies on it", () => {
  const { ancestors, policy, route } = translated(
    m.trafficPolicy("p", "HTTPRoute/shop/admin", IP),
    m.trafficPolicy("wide", "Gateway/main", IP),
  );
  expect(ancestors("p").map(({ ancestorRef }) => ancestorRef)).toMatchObject([
    { kind: "Gateway", namespace: "default", name: "main" },
  ]);
  expect(policy()["Accepted"]).toMatch(/^True/);
  expect(route()[AFFECTED]).toMatch(/^True PoliciesApplied: .* default\/wide, default\/p\.$/);
  expect(translated().route()[AFFECTED]).toBeUndefined();
});

test("a target that does not exist comes first in the status, and a rule that does not shows on its route too", () => {
  const typo = translated(m.trafficPolicy("p", ["HTTPRoute/shop", "HTTPRoute/shoq"], IP));
  expect(typo.ancestors("p").map(({ ancestorRef }) => ancestorRef.name)).toEqual(["shoq", "main"]);
  expect(typo.policy()["Accepted"]).toMatch(/^False TargetNotFound: HTTPRoute default\/shoq/);

  const { policy, route } = translated(m.trafficPolicy("p", "HTTPRoute/shop/admim", IP));
  expect(policy()["Accepted"]).toMatch(/^False TargetNotFound: .* no rule named admim/);
  expect(route()[AFFECTED]).toMatch(/^True PolicyInvalid: .*admim/);
  expect(translated(m.trafficPolicy("p", "Gateway/main/https", IP)).policy()["Accepted"]).toMatch(
    /no listener named https/,
  );
});

test.each([[[]], [[{ name: "mian" }]], [[{ name: "main", sectionName: "htp" }]]])(
  "a target with the parentRefs %j is the one to correct, and not the policy",
  (parentRefs) => {
    const lost = m.route("lost", [ADMIN], { parentRefs });
    const accepted = translated(lost, m.trafficPolicy("p", "HTTPRoute/lost", IP)).policy()["Accepted"];
    expect(accepted).toMatch(/^False TargetNotFound: HTTPRoute default\/lost is attached to no .*spec\.parentRefs\.$/);
  },
);

describe("two policies on one target", () => {
  const both = (target: string, older: object, newer: object, ...more: m.Manifest[]) =>
    translated(
      m.trafficPolicy("z-old", target, older, { creationTimestamp: "2020-01-01T00:00:00Z" }),
      m.trafficPolicy("p", target, newer, { creationTimestamp: "2021-01-01T00:00:00Z" }),
      ...more,
    );

  test.each([
    IP,
    { rateLimits: [{ requests: 1 }] },
    { apiKeys: { secretRef: { name: "keys" } } },
    { forwardAuth: { backendRef: { name: "web", port: 80 } } },
  ])("both apply their %j, the older first", (spec) => {
    const { policy, ir } = both("HTTPRoute/shop", spec, spec, m.opaqueSecret("keys", { "api-keys": "a:b" }));
    expect([policy("z-old"), policy()].map(({ Accepted }) => Accepted?.split(" ")[0])).toEqual(["True", "True"]);
    const [rule] = [...ir.virtualHosts.entries()][0]![1].rules;
    expect(rule?.checks?.map((check) => check.policy)).toEqual(["default/z-old", "default/p"]);
  });

  test("both apply their IP lists to a TCP route", () => {
    const { ir } = both(
      "TCPRoute/db",
      IP,
      { ip: { deny: ["10.0.0.1"] } },
      m.gateway("main", [{ name: "tcp", protocol: "TCP", port: 81 }]),
      m.object("TCPRoute", "db", {
        parentRefs: [{ name: "main" }],
        rules: [{ backendRefs: [{ name: "web", port: 80 }] }],
      }),
    );
    expect([...ir.tcpProxies.entries()][0]![1].ipRules).toMatchObject([
      { allow: [{ address: "10.0.0.0" }] },
      { deny: [{ address: "10.0.0.1" }] },
    ]);
  });

  test("the older wins any other setting, and the newer's access rules stay in force", () => {
    const { policy, ir } = both("HTTPRoute/shop", { maxRequestSize: 1 }, { maxRequestSize: 2, ...IP });
    expect(policy("z-old")["Accepted"]).toMatch(/^True/);
    expect(policy()["Accepted"]).toMatch(/^False Conflicted: .*default\/z-old also sets spec.maxRequestSize/);
    const [rule] = [...ir.virtualHosts.entries()][0]![1].rules;
    expect(rule).toMatchObject({ maxRequestBytes: 1, checks: [{ policy: "default/p" }] });
  });
});

test("a policy is in force on more Gateways than its status can list", () => {
  const names = Array.from({ length: 17 }, (_, index) => `g${index}`);
  const { ancestors, accessListeners } = translated(
    ...names.map((name) => m.gateway(name, [m.http(80)])),
    m.route("wide", [m.rule("/", "web")], { parentRefs: names.map((name) => ({ name })) }),
    m.trafficPolicy("p", "HTTPRoute/wide", IP),
  );
  expect([ancestors("p").length, accessListeners().length]).toEqual([16, 17]);
});

test("a Secret of another namespace takes a grant, which can be revoked", () => {
  const spec = {
    from: [{ group: "postern.dev", kind: "TrafficPolicy", namespace: "default" }],
    to: [{ group: "", kind: "Secret" }],
  };
  const grant = m.object("ReferenceGrant", "vault/grant", spec);
  const { change, policy, accessListeners } = translated(
    grant,
    m.opaqueSecret("vault/keys", { "api-keys": "a:b" }),
    m.trafficPolicy("p", "HTTPRoute/shop", { apiKeys: { secretRef: { name: "keys", namespace: "vault" } } }),
  );
  expect(accessListeners()).toMatchObject([{ closed: undefined, apiKeys: { keys: "a:b" } }]);
  change([], [grant]);
  expect(policy()["ResolvedRefs"]).toMatch(/^False RefNotPermitted/);
  expect(accessListeners().map(({ closed, apiKeys }) => [closed, apiKeys])).toEqual([[true, undefined]]);
});

test.each([
  ["ann:$2y$05$abcdefghijklmnopqrstuv", /an unknown kind of hash on line 1.*htpasswd -B/],
  ["# staff\nann:$apr1$abcdefgh$ijkl", /an unknown kind of hash on line 2/],
  [`ann:$2y$31$${"abcdefgh".padEnd(53, "x")}`, /on line 1 that takes too long to check/],
  ["ann:abcdefgh", /plain text/],
  ["abcdefgh", /other than USER:HASH on line 1/],
])("the password file %j is refused by the name of its fault, and not quoted", (auth, message) => {
  const { policy, route } = translated(
    m.opaqueSecret("users", { auth }),
    m.trafficPolicy("p", "HTTPRoute/shop", { basicAuth: { secretRef: { name: "users" } } }),
  );
  expect(policy()["Accepted"]).toMatch(message);
  expect(policy()["Accepted"]).toMatch(/targets answer 500/);
  expect(policy()["Accepted"]).not.toContain("abcdefgh");
  expect(route()[AFFECTED]).toMatch(/PolicyInvalid/);
});

test.each([
  [{ ip: { allow: ["10.0.0.0/33"] } }, /spec.ip.allow\[0\].*answer 500/],
  [{ rateLimits: [{ requests: 1, header: "Content-Type" }] }, /reserved.*answer 500/],
  [{ rewrite: { pattern: "(a)", replacement: "/$2" } }, /has \$2, and the pattern has 1 groups.*answer 500/],
  [{ rewrite: { pattern: "a)(b", replacement: "/" } }, /spec.rewrite.pattern/],
  [{ requestHeaders: { set: [{ name: "Host", value: "a" }] } }, /spec.requestHeaders is left out/],
  [{ jwt: { issuer: "a", audiences: ["api"], jwksURL: "https://keys.test/" } }, /--allow-external-backends/],
])("%j says what is wrong and what follows", (spec, message) => {
  expect(translated(m.trafficPolicy("p", "HTTPRoute/shop", spec)).policy()["Accepted"]).toMatch(message);
});

test("a broken requestHeaders lets no client send what it would have replaced, and a wider policy's value stays", () => {
  const set = (...names: string[]) => names.map((name) => ({ name, value: "a" }));
  const { ir } = translated(
    m.trafficPolicy("wide", "Gateway/main", { requestHeaders: { set: set("X-Zone") } }),
    m.trafficPolicy("p", "HTTPRoute/shop", { requestHeaders: { set: set("X-Zone", "Host"), remove: ["X-Debug"] } }),
  );
  expect([...ir.virtualHosts.entries()][0]![1].rules[0]?.requestHeaders).toMatchObject({
    set: set("X-Zone"),
    remove: ["x-zone", "x-debug"],
  });
});

test("a rule under more checks than there is room for is closed", () => {
  const kinds = [IP, { rateLimits: [{ requests: 1 }] }];
  const targets = ["Gateway/main", "Gateway/main/http", "HTTPRoute/shop", "HTTPRoute/shop/admin"];
  const { route } = translated(
    ...targets.flatMap((target, level) => kinds.map((spec, kind) => m.trafficPolicy(`p${level}${kind}`, target, spec))),
  );
  expect(route()["PartiallyInvalid"]).toMatch(/more than 6 TrafficPolicies/);
});

describe("an open rule beside a protected one", () => {
  const beside = (match: object, ...more: m.Manifest[]) =>
    translated(
      m.trafficPolicy("p", "HTTPRoute/shop/admin", IP),
      m.route("other", [{ ...m.rule("", "web"), matches: [match] }]),
      ...more,
    );
  const path = (type: string, value: string) => ({ path: { type, value } });

  test.each([
    { ...m.prefix("/admin"), headers: [{ name: "canary", value: "yes" }] },
    m.prefix("/admin/users"),
    path("Exact", "/admin"),
    path("RegularExpression", ".*[.]js"),
  ])("is warned of if it takes some of its requests: %j", (match) => {
    const { policy, route } = beside(match);
    expect(policy()[BYPASSED]).toMatch(
      /Rule 0 of HTTPRoute default\/other takes requests from rule admin of HTTPRoute default\/shop/,
    );
    expect(route("other")[BYPASSED]).toBe(policy()[BYPASSED]);
  });

  test("is warned of if it comes first only by its hostname", () => {
    const { policy } = beside(m.prefix("/"), m.route("other", [m.rule("/", "web")], { hostnames: ["a.test"] }));
    expect(policy()[BYPASSED]).toBeDefined();
  });

  test.each([m.prefix("/"), m.prefix("/administrator"), path("Exact", "/"), path("RegularExpression", "/static/.*")])(
    "is not if it takes none: %j",
    (match) => expect(beside(match).policy()[BYPASSED]).toBeUndefined(),
  );

  test("is not once it has the policy too", () => {
    const { route } = beside(
      m.prefix("/admin/users"),
      m.trafficPolicy("p", ["HTTPRoute/shop/admin", "HTTPRoute/other"], IP),
    );
    expect(route("other")[BYPASSED]).toBeUndefined();
  });
});

test("a broken rewrite closes HTTP rules, and leaves TCP alone", () => {
  const { route, ir } = translated(
    m.gateway("main", [m.http(80), { name: "tcp", protocol: "TCP", port: 81 }]),
    m.object("TCPRoute", "db", {
      parentRefs: [{ name: "main" }],
      rules: [{ backendRefs: [{ name: "web", port: 80 }] }],
    }),
    m.trafficPolicy("p", "Gateway/main", { rewrite: { pattern: "(", replacement: "/" } }),
  );
  expect(route()["Accepted"]).toMatch(/^False PolicyInvalid/);
  expect([...ir.tcpProxies.entries()].map(([, { shares }]) => shares.length)).toEqual([1]);
});

const login = (paths = {}) => ({
  oidc: {
    issuer: "https://a.test",
    clientID: "c",
    allowAnyAccount: true,
    clientSecretRef: { name: "s" },
    backendRef: { name: "web", port: 80 },
    authorizationURL: "https://a.test/a",
    tokenURL: "https://a.test/t",
    jwksURL: "https://a.test/k",
    ...paths,
  },
});
const CLIENT_SECRET = m.opaqueSecret("s", { "client-secret": "x" });

test.each(["Gateway/main", "HTTPRoute/blog"])("a login says that the one on %s has its paths", (target) => {
  const { policy, change } = translated(
    CLIENT_SECRET,
    m.route("blog", [m.rule("/blog", "web")]),
    m.trafficPolicy("first", target, login()),
    m.trafficPolicy("p", "HTTPRoute/shop", login()),
  );
  expect(policy("first")["Accepted"]).toMatch(/^True/);
  expect(policy()["Accepted"]).toMatch(/^False Conflicted: TrafficPolicy default.first takes its spec.oidc/);

  change([m.trafficPolicy("p", "HTTPRoute/shop", login({ callbackPath: "/in", logoutPath: "/out" }))]);
  expect(policy()["Accepted"]).toMatch(/^True/);
});

test.each([
  ["b.test", "/", "True"],
  ["*.test", "/", "True"],
  ["*.test", "/admin", "False"],
])("a login on %s, beside one on a.test%s, has Accepted=%s", (hostname, path, accepted) => {
  const { policy } = translated(
    CLIENT_SECRET,
    m.route("a", [m.rule(path, "web")], { hostnames: ["a.test"] }),
    m.route("b", [m.rule("/", "web")], { hostnames: [hostname] }),
    ...["a", "b"].map((name) => m.trafficPolicy(name, `HTTPRoute/${name}`, login())),
  );
  expect([policy("a"), policy("b")].map(({ Accepted }) => Accepted?.split(" ")[0])).toEqual(["True", accepted]);
});

test("a login's own paths have none of the other checks of the route that brings them", () => {
  const { ir } = translated(
    CLIENT_SECRET,
    m.trafficPolicy("ip", "HTTPRoute/shop", IP),
    m.trafficPolicy("p", "HTTPRoute/shop", login()),
  );
  const callback = [...ir.virtualHosts.entries()][0]![1].rules.find(
    ({ match }) => match.path.value === "/oauth2/callback",
  );
  expect(callback?.checks?.map(({ policy }) => policy)).toEqual(["default/p"]);
});

test("a ListenerSet's routes fall under its Gateway's policies and its own", () => {
  const { route } = translated(
    m.gateway("main", [m.http(80)], { allowedListeners: { namespaces: { from: "Same" } } }),
    m.object("ListenerSet", "more", { parentRef: { name: "main" }, listeners: [m.http(81)] }),
    m.route("shop", [m.rule("/", "web")], { parentRefs: [{ kind: "ListenerSet", name: "more" }] }),
    ...["Gateway/main", "Gateway/main/http", "ListenerSet/more", "ListenerSet/more/http"].map((target, index) =>
      m.trafficPolicy(`p${index}`, target, IP),
    ),
  );
  expect(route()[AFFECTED]).toMatch(/first: default.p0, default.p2, default.p3.$/);
});

test("a redirect to HTTPS that no plain request can meet says so", () => {
  const secure = m.gateway("main", [m.http(80), m.https(443, ["tls"])]);
  const verdictAt = (target: string) =>
    translated(secure, m.trafficPolicy("p", target, { httpsRedirect: {} })).policy()["Accepted"];
  expect(verdictAt("Gateway/main/https")).toMatch(/^False Invalid: spec.httpsRedirect does nothing/);
  expect(verdictAt("Gateway/main")).toMatch(/^True/);
});

describe("a policy that turns the HTTPS redirect off", () => {
  const OFF = { httpsRedirect: { enabled: false } };
  const ON = { httpsRedirect: {} };
  const KEYS = { apiKeys: { secretRef: { name: "keys" } } };
  function outcome(off: string, ...others: [target: string, spec: object][]) {
    const { policy, ir } = translated(
      m.opaqueSecret("keys", { "api-keys": "a:b" }),
      m.trafficPolicy("p", off, OFF),
      ...others.map(([target, spec], index) => m.trafficPolicy(`q${index}`, target, spec)),
    );
    const rule = [...ir.virtualHosts.entries()][0]![1].rules.find(({ match }) => match.path.value === "/admin");
    return [!!rule?.httpsRedirect, policy()["Accepted"]];
  }
  const KEPT = [true, expect.stringMatching(/^False Conflicted: .*default\/q\d.* asks for/)];
  const UNDONE = [false, expect.stringMatching(/^True/)];

  test.each(["Gateway/main", "Gateway/main/http", "HTTPRoute/shop", "HTTPRoute/shop/admin"])(
    "on %s has no effect under the Gateway's credentials, and says so",
    (target) => expect(outcome(target, ["Gateway/main", { ...KEYS, ...ON }])).toEqual(KEPT),
  );

  test("has none either if the credentials and the redirect come from two wider policies", () => {
    expect(outcome("HTTPRoute/shop", ["Gateway/main", KEYS], ["Gateway/main/http", ON])).toEqual(KEPT);
    expect(outcome("HTTPRoute/shop", ["Gateway/main", ON], ["Gateway/main/http", KEYS])).toEqual(KEPT);
  });

  test("works under an IP list, and beside the route's own credentials", () => {
    expect(outcome("HTTPRoute/shop", ["Gateway/main", { ...IP, ...ON }])).toEqual(UNDONE);
    expect(outcome("HTTPRoute/shop/admin", ["Gateway/main", ON], ["HTTPRoute/shop", KEYS])).toEqual(UNDONE);
  });
});

describe("a policy for a rule that the route lacks", () => {
  const rulesUnder = (spec: object, ...more: m.Manifest[]) => {
    const { ir, policy } = translated(m.trafficPolicy("p", "HTTPRoute/shop/staff", spec), ...more);
    const { rules } = [...ir.virtualHosts.entries()][0]![1];
    return {
      rules: rules.filter(({ match }) => match.path.type === "prefix" && !match.also),
      accepted: policy()["Accepted"],
    };
  };

  test("puts its access rules, and no other setting, on every rule", () => {
    const { rules, accepted } = rulesUnder({ ...IP, maxRequestSize: 1, respond: { statusCode: 503 } });
    expect(rules.map(({ checks, maxRequestBytes, action }) => [checks?.length, maxRequestBytes, action.type])).toEqual([
      [1, undefined, "forward"],
      [1, undefined, "forward"],
    ]);
    expect(accepted).toMatch(/^False TargetNotFound: .*protects every rule/);
  });

  test("blocks every rule if it blocks a path", () => {
    const { rules } = rulesUnder({ respond: { statusCode: 403 } });
    expect(rules.map(({ action }) => action)).toMatchObject([{ status: 403 }, { status: 403 }]);
  });

  test("skips no wider policy, and no rule skips it", () => {
    const exempting = { ...IP, exemptNamespaces: ["default"] };
    const { rules } = rulesUnder(
      { ...exempting, skipInheritedAccess: true },
      m.trafficPolicy("wide", "Gateway/main", exempting),
      m.trafficPolicy("skip", "HTTPRoute/shop/admin", { skipInheritedAccess: true }),
    );
    expect(rules.map(({ checks }) => checks?.map(({ policy }) => policy))).toEqual([
      ["default/p"],
      ["default/wide", "default/p"],
    ]);
  });

  test("leaves the route alone if it keeps nobody out", () => {
    const { rules, accepted } = rulesUnder({ rewrite: { pattern: "(", replacement: "/" } });
    expect(rules.map(({ action }) => action.type)).toEqual(["forward", "forward"]);
    expect(accepted).toMatch(/nothing there has this policy/);
  });

  test("puts its IP list on a TCP route", () => {
    const { ir } = translated(
      m.gateway("main", [{ name: "tcp", protocol: "TCP", port: 81 }]),
      m.object("TCPRoute", "db", {
        parentRefs: [{ name: "main" }],
        rules: [{ backendRefs: [{ name: "web", port: 80 }] }],
      }),
      m.trafficPolicy("p", "TCPRoute/db/staff", IP),
    );
    expect([...ir.tcpProxies.entries()][0]![1].ipRules).toMatchObject([{ allow: [{ address: "10.0.0.0" }] }]);
  });
});

test("another namespace's listener cannot have a filter that would come before the Gateway's access rules", () => {
  const externalAuth = { protocol: "HTTP", backendRef: { name: "web", port: 80 }, http: {} };
  const listener = m.http(80, { hostname: "s.test", filters: { requests: [{ type: "ExternalAuth", externalAuth }] } });
  const acceptedUnder = (key: string, spec: object) => {
    const pipeline = createTestPipeline();
    pipeline.change([
      m.gatewayClass("postern"),
      m.gateway("main", [m.http(80)], { allowedListeners: { namespaces: { from: "All" } } }),
      m.object("ListenerSet", key, { parentRef: { name: "main", namespace: "default" }, listeners: [listener] }),
      m.service(key.replace("/s", "/web")),
      m.trafficPolicy("wide", "Gateway/main", spec),
    ]);
    return byType(pipeline.statuses.ListenerSet.get(key)!.listeners[0]!.conditions)["Accepted"];
  };
  expect(acceptedUnder("team/s", IP)).toMatch(/^False .*before the access rules of TrafficPolicy default.wide/);
  expect(acceptedUnder("default/s", IP)).toMatch(/^True/);
  expect(acceptedUnder("team/s", { maxRequestSize: 1 })).toMatch(/^True/);
});

test("an identity header is removed on the route's other listeners, unless a filter there vouches for it", () => {
  const externalAuth = {
    protocol: "HTTP",
    backendRef: { name: "web", port: 80 },
    http: { allowedResponseHeaders: ["X-User"] },
  };
  const pipeline = createTestPipeline();
  pipeline.change([
    m.gatewayClass("postern"),
    m.gateway("main", [
      m.http(80, { name: "guarded" }),
      m.http(81, { name: "open" }),
      m.http(82, { name: "filtered", filters: { requests: [{ type: "ExternalAuth", externalAuth }] } }),
    ]),
    m.service("web"),
    m.route("shop", [m.rule("/", "web")]),
    m.opaqueSecret("keys", { "api-keys": "a:b" }),
    m.trafficPolicy("p", "Gateway/main/guarded", {
      apiKeys: { secretRef: { name: "keys" }, identityHeader: "X-User" },
    }),
    m.trafficPolicy("pages", "HTTPRoute/shop", {
      errorPages: [{ codes: [403], backendRef: { name: "web", port: 80 } }],
    }),
  ]);
  const [guarded, open, filtered] = [80, 81, 82].map(
    (port) =>
      [...pipeline.ir.virtualHosts.entries()].find(([, host]) => host.routeConfiguration === `http-${port}`)![1]
        .rules[0]!,
  );
  expect([guarded, open, filtered].map((rule) => rule!.requestHeaders?.remove)).toEqual([
    ["x-api-key"],
    ["x-user"],
    undefined,
  ]);
  // The policy is the route's own namespace's, and a filter may be anyone's.
  expect([guarded, filtered].map((rule) => rule!.errorPages![0]!.behindChecks)).toEqual([undefined, true]);
});
