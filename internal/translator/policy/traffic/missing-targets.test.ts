import { describe, expect, test } from "vitest";
import * as m from "../../../../test/support/manifests.ts";
import { createTestPipeline } from "../../../../test/support/pipeline.ts";
import { explain } from "../../../inspect/explain/explain.ts";
import type { Question } from "../../../inspect/explain/request.ts";
import { POLICY_AFFECTED } from "../../status/route-status.ts";

const IP = { ip: { allow: ["10.0.0.0/8"] } };
const ANYONE = { allowedRoutes: { namespaces: { from: "All" } } };
const TARGET = { address: "192.0.2.1", port: 8080 };

const withMetadata = (manifest: m.Manifest, more: object): m.Manifest => ({
  ...manifest,
  metadata: { ...manifest.metadata, ...more },
});
const since = (year: number, manifest: m.Manifest) =>
  withMetadata(manifest, { creationTimestamp: `${year}-01-01T00:00:00Z` });
const gateway = (...listeners: object[]) =>
  m.gateway("main", listeners, { allowedListeners: { namespaces: { from: "All" } } });
const site = (key: string, rules: object[], hostnames = ["a.test"]) =>
  m.route(key, rules, { hostnames, parentRefs: [{ name: "main", namespace: "default" }] });
const matching = (match: object, rest: object = {}) => ({ ...m.rule("", "web", rest), matches: [match] });
const pattern = (value: string) => ({ path: { type: "RegularExpression", value } });

function start(...manifests: m.Manifest[]) {
  const pipeline = createTestPipeline();
  pipeline.change([
    m.gatewayClass("postern"),
    gateway(m.http(80, ANYONE), m.http(81, { name: "other" })),
    ...m.backedService("web", TARGET),
    ...m.backedService("team/web", TARGET),
    ...manifests,
  ]);
  const explained = (url: string, more: Partial<Question> = {}) =>
    explain(pipeline, { url: url.includes("://") ? url : `http://${url}`, from: "203.0.113.1", ...more })[0]!;
  /** What a client that is on no allow list gets. */
  function status(url: string, more?: Partial<Question>) {
    const { checks, outcomes } = explained(url, more);
    return checks.find(({ result }) => result === "refuses")?.status ?? outcomes[0]!.status ?? 200;
  }
  const policy = () => pipeline.statuses.TrafficPolicy.get("default/p")!;
  const affected = (kind: "HTTPRoute" | "TLSRoute", name: string) =>
    pipeline.statuses[kind].get(`default/${name}`)!.parents[0]!.conditions.find(({ type }) => type === POLICY_AFFECTED)
      ?.reason;
  /** Gives the policy what only an API server sets. */
  function store(metadata: object, stored?: object) {
    const { spec } = pipeline.table.trafficPolicies.get("default/p")!;
    pipeline.provider.put("TrafficPolicy", {
      metadata: { namespace: "default", name: "p", ...metadata },
      spec,
      status: stored,
    });
  }
  return {
    ...pipeline,
    store,
    affected,
    explained,
    status,
    statuses: (...urls: string[]) => urls.map((url) => status(url)),
    policy,
  };
}

describe("after a route is renamed", () => {
  const admin = since(2020, site("admin", [m.rule("/admin", "web")]));
  const staff = since(2021, site("staff", [m.rule("/admin", "web")]));
  const policy = m.trafficPolicy("p", "HTTPRoute/admin", IP);
  const root = site("root", [m.rule("/", "web")]);

  test.each<[string, [m.Manifest[], m.Manifest[]][]]>([
    ["in one batch", [[[staff], [admin]]]],
    [
      "new first",
      [
        [[staff], []],
        [[], [admin]],
      ],
    ],
    [
      "old first",
      [
        [[], [admin]],
        [[staff], []],
      ],
    ],
  ])("%s, its path is never open, and the rest of the host always is", (_, steps) => {
    const { change, statuses, explained, affected } = start(admin, policy, root);
    for (const [put, remove] of steps) {
      change(put, remove);
      expect(statuses("a.test/admin/x", "a.test/", "a.test/administrator")).toEqual([403, 200, 200]);
    }
    const { rule, checks, missingTargets } = explained("a.test/admin", { from: "10.0.0.1" });
    expect([rule?.object, checks[0]?.result]).toEqual(["default/staff", "passes"]);
    expect(missingTargets?.["default/p"]).toMatch(/HTTPRoute default\/admin does not exist.*stays protected/);
    expect([affected("HTTPRoute", "staff"), affected("HTTPRoute", "root")]).toEqual(["PolicyTargetMissing", undefined]);
  });

  test("to wider matches, only the old hostnames, paths and ports are protected", () => {
    const onHttp = m.route("admin", [m.rule("/admin", "web")], {
      hostnames: ["a.test"],
      parentRefs: [{ name: "main", sectionName: "http" }],
    });
    const { change, statuses } = start(onHttp, policy);
    change([site("wide", [m.rule("/", "web")], [])], [onHttp]);
    expect(statuses("a.test/admin", "a.test/", "b.test/admin", "a.test:81/admin")).toEqual([403, 200, 200, 200]);
  });

  test("the rules that came before it, and other namespaces' rules, stay open", () => {
    const wild = since(2020, site("admin", [m.rule("/admin", "web"), m.rule("/tie", "web")], ["*.test"]));
    const { change, statuses } = start(
      wild,
      policy,
      site("deeper", [m.rule("/admin/public", "web")], ["*.test"]),
      site("host", [m.rule("/", "web")], ["b.test"]),
      since(2019, site("older", [m.rule("/tie", "web")], ["*.test"])),
      site("team/fallback", [m.rule("/", "web")], []),
    );
    change([], [wild]);
    expect(statuses("a.test/admin/public", "b.test/admin", "a.test/tie", "a.test/admin")).toEqual([200, 200, 200, 200]);
    change([since(2021, withMetadata(wild, { name: "staff" }))]);
    expect(statuses("a.test/admin/public", "b.test/admin", "a.test/tie", "a.test/admin")).toEqual([200, 200, 200, 403]);
  });

  test("to narrower matches or hostnames, they are protected if they lead to the same backend", () => {
    const old = site("admin", [m.rule("/", "web")], ["*.test"]);
    const beside = site("beside", [m.rule("/public", "web")], ["*.test"]);
    const { change, statuses } = start(old, policy, beside, ...m.backedService("other", TARGET));
    change(
      [
        site("users", [m.rule("/users", "web")], ["*.test"]),
        site("host", [m.rule("/", "web")], ["b.test"]),
        site("unrelated", [m.rule("/", "other")], ["c.test"]),
        withMetadata(beside, { name: "public" }),
      ],
      [old, beside],
    );
    expect(statuses("a.test/users", "b.test/", "c.test/", "a.test/public")).toEqual([403, 403, 200, 200]);
  });

  test("its other rules, and those that skipped the policy, are as open as they were", () => {
    const rules = [
      m.rule("/", "web", { name: "pages" }),
      m.rule("/admin", "web", { name: "admin" }),
      m.rule("/admin/login", "web"),
    ];
    const skipping = [m.rule("/", "web"), m.rule("/health", "web", { name: "health" })];
    const named = (name: string) => [site(name, rules), site(`${name}-b`, skipping, ["b.test"])];
    const { change, statuses } = start(
      ...named("old"),
      m.trafficPolicy("p", ["HTTPRoute/old/admin", "HTTPRoute/old-b"], { ...IP, exemptNamespaces: ["default"] }),
      m.trafficPolicy("skip", "HTTPRoute/old-b/health", { skipInheritedAccess: true }),
    );
    change(named("new"), named("old"));
    expect(statuses("a.test/", "a.test/admin", "a.test/admin/login")).toEqual([200, 403, 200]);
    expect(statuses("b.test/", "b.test/health")).toEqual([403, 200]);
  });

  test("other spellings of its path are protected too", () => {
    const { change, statuses } = start(admin, policy, root);
    change([], [admin]);
    expect(statuses("a.test/Admin", "a.test/admin;x", "a.test/Other")).toEqual([403, 403, 200]);
  });

  test("each policy keeps to the rule that it named, with its method, headers and query", () => {
    const narrow = {
      ...m.prefix("/api"),
      method: "POST",
      headers: [{ name: "a", value: "1" }],
      queryParams: [{ name: "q", value: "1" }],
    };
    const old = site("admin", [matching(narrow, { name: "write" }), m.rule("/open", "web")]);
    const { change, status } = start(old, root, m.trafficPolicy("p", "HTTPRoute/admin/write", IP));
    change([], [old]);
    const post = { method: "POST", headers: ["a: 1"] };
    expect([
      status("a.test/api?q=1", post),
      status("a.test/api", post),
      status("a.test/api?q=1", { ...post, method: "PUT" }),
      status("a.test/api?q=1", { method: "POST" }),
      status("a.test/open"),
    ]).toEqual([403, 200, 200, 200, 200]);
  });

  test.each([m.prefix("/v1/admin"), { path: { type: "Exact", value: "/v1/admin/x" } }, pattern("/v1/adm.n/.*")])(
    "a wider rule rewrites the requests of %j as it does its others",
    (match) => {
      const old = site("admin", [matching(match)]);
      const urlRewrite = { path: { type: "ReplacePrefixMatch", replacePrefixMatch: "/app" } };
      const rewriting = site("root", [m.rule("/v1", "web", { filters: [{ type: "URLRewrite", urlRewrite }] })]);
      const { change, explained, statuses } = start(old, policy, rewriting);
      change([], [old]);
      expect(statuses("a.test/v1/admin/x", "a.test/v1/other")).toEqual([403, 200]);
      expect(explained("a.test/v1/admin/x").outcomes[0]?.forwarded?.path).toBe("/app/admin/x");
    },
  );

  test("the requests of a pattern are protected under a prefix, and under the same pattern", () => {
    const old = site("admin", [matching(pattern("/adm.n/.*"))]);
    const { change, statuses } = start(old, policy, root);
    change([], [old]);
    expect(statuses("a.test/admin/x", "a.test/other")).toEqual([403, 200]);
    change([withMetadata(old, { name: "staff" })]);
    expect(statuses("a.test/admin/x", "a.test/other")).toEqual([403, 200]);
  });

  test("a blocked path stays blocked, and exempt paths stay open", () => {
    const { change, statuses } = start(
      admin,
      site("secret", [m.rule("/secret", "web")]),
      root,
      m.trafficPolicy("p", "HTTPRoute/admin", { ...IP, exemptPaths: ["/admin/health"] }),
      m.trafficPolicy("block", "HTTPRoute/secret", { respond: { statusCode: 404 } }),
    );
    change([staff], [admin, site("secret", [])]);
    expect(statuses("a.test/secret", "a.test/admin", "a.test/admin/health", "a.test/")).toEqual([404, 403, 200, 200]);
  });

  test("editing or deleting the policy ends it, but not an edit that comes with the rename", () => {
    const { change, status, store } = start(admin, policy);
    store({ generation: 2 });
    change([staff], [admin]);
    expect(status("a.test/admin")).toBe(403);
    store({ generation: 3 });
    change([]);
    expect(status("a.test/admin")).toBe(200);

    change([admin]);
    change([], [admin]);
    expect(status("a.test/admin")).toBe(403);
    store({ generation: 3, uid: "another" });
    change([]);
    expect(status("a.test/admin")).toBe(200);
  });

  test("a restart finds it in the status, whether that was written before the rename or after", () => {
    const running = start(admin, policy);
    const before = running.policy();
    running.change([staff], [admin]);
    for (const status of [before, running.policy()]) {
      const restarted = start(staff, policy);
      restarted.store({}, status);
      restarted.change([]);
      expect(restarted.status("a.test/admin")).toBe(403);
      expect(restarted.policy()).toEqual(running.policy());
    }
  });

  test("matches that are too many for the status give way to the whole hostname there", () => {
    const matches = Array.from({ length: 60 }, (_, index) => m.prefix(`/${index}${"x".repeat(1000)}`));
    const large = site("admin", [{ ...m.rule("", "web"), matches }]);
    const running = start(large, policy);
    const status = running.policy();
    expect(JSON.stringify(status).length).toBeLessThan(2000);

    const restarted = start(staff, policy, site("elsewhere", [m.rule("/", "web")], ["b.test"]));
    restarted.store({}, status);
    restarted.change([]);
    expect(restarted.statuses("a.test/admin", "b.test/")).toEqual([403, 200]);
  });

  test("a TLS route that was beside it stays open, and one that replaces it does not", () => {
    const tls = (name: string, hostname: string) =>
      m.object("TLSRoute", name, {
        parentRefs: [{ name: "main" }],
        hostnames: [hostname],
        rules: [{ backendRefs: [{ name: "web", port: 80 }] }],
      });
    const { change, statuses, affected } = start(
      gateway({ name: "tls", protocol: "TLS", port: 2, tls: { mode: "Passthrough" } }),
      tls("old", "*.test"),
      tls("beside", "a.test"),
      m.trafficPolicy("p", "TLSRoute/old", IP),
    );
    change([tls("new", "b.test")], [tls("old", "*.test")]);
    expect(statuses("tls://a.test:2", "tls://b.test:2")).toEqual([200, "closed"]);
    expect([affected("TLSRoute", "beside"), affected("TLSRoute", "new")]).toEqual([undefined, "PolicyTargetMissing"]);
  });

  test("a TCP route keeps its IP list, and a TLS route its name under a wider one", () => {
    const stream = (kind: string, name: string, hostnames?: string[]) =>
      m.object(kind, name, {
        parentRefs: [{ name: "main" }],
        hostnames,
        rules: [{ backendRefs: [{ name: "web", port: 80 }] }],
      });
    const old = [stream("TCPRoute", "db"), stream("TLSRoute", "db", ["db.test"])];
    const { change, statuses } = start(
      gateway(
        { name: "tcp", protocol: "TCP", port: 1 },
        { name: "tls", protocol: "TLS", port: 2, tls: { mode: "Passthrough" } },
      ),
      ...old,
      m.trafficPolicy("p", ["TCPRoute/db", "TLSRoute/db"], IP),
    );
    change([stream("TCPRoute", "new"), stream("TLSRoute", "new", ["*.test"])], old);
    expect(statuses("tcp://a.test:1", "tls://db.test:2", "tls://b.test:2")).toEqual(["closed", "closed", 200]);
  });
});

describe("while a rule is missing", () => {
  const [admin, pages] = [m.rule("/admin", "web", { name: "admin" }), m.rule("/shop", "web")];
  const policy = m.trafficPolicy("p", "HTTPRoute/shop/admin", IP);
  const [whole, rest, moved] = [site("shop", [admin, pages]), site("shop", [pages]), site("shop-admin", [admin])];
  const root = site("root", [m.rule("/", "web")]);
  const URLS = ["a.test/admin", "a.test/shop", "a.test/other"];

  test.each([2019, 2021])("its requests stay protected in a route from %i, until the policy is edited", (year) => {
    const running = start(since(2020, whole), policy, root);
    expect(running.statuses(...URLS)).toEqual([403, 200, 200]);
    running.change([since(2020, rest), since(year, moved)]);
    expect(running.statuses(...URLS)).toEqual([403, 403, 200]);
    expect(running.affected("HTTPRoute", "shop-admin")).toBe("PolicyTargetMissing");
    expect(running.policy().ancestors[0]?.conditions[0]?.message).toMatch(/every rule of it, and the requests that/);

    const restarted = start(since(2020, rest), since(year, moved), policy, root);
    restarted.store({}, running.policy());
    restarted.change([]);
    expect(restarted.statuses(...URLS)).toEqual([403, 403, 200]);

    running.store({ generation: 2 });
    running.change([]);
    expect(running.statuses(...URLS)).toEqual([200, 403, 200]);
  });

  test("its whole route stays protected through a rename, and no longer once the rule is back", () => {
    const { change, statuses } = start(whole, policy, root);
    const renamed = site("store", [pages]);
    change([rest]);
    change([renamed], [rest]);
    expect(statuses(...URLS)).toEqual([403, 403, 200]);
    change([whole], [renamed]);
    expect(statuses(...URLS)).toEqual([403, 200, 200]);
    change([renamed], [whole]);
    expect(statuses(...URLS)).toEqual([403, 200, 200]);
  });
});

describe("after a listener is renamed or removed", () => {
  const listener = (name: string, hostname?: string, port = 80) => m.http(port, { name, hostname, ...ANYONE });
  const others = [listener("wide"), listener("narrow", "open.admin.test"), listener("port", "*.admin.test", 81)];
  const everywhere = site("team/all", [m.rule("/", "web")], []);
  const URLS = ["a.admin.test", "b.test", "open.admin.test", "a.admin.test:81"];

  test("its hostname stays protected for every namespace's routes, and no other does", () => {
    const { change, statuses, policy } = start(
      gateway(listener("admin", "*.admin.test"), ...others),
      everywhere,
      m.trafficPolicy("p", "Gateway/main/admin", IP),
    );
    for (const renamed of [
      [listener("staff", "*.admin.test")],
      [],
      [listener("again", "*.test")],
      [listener("one", "a.admin.test")],
    ]) {
      change([gateway(...renamed, ...others)]);
      expect(statuses(...URLS)).toEqual([403, 200, 200, 200]);
    }
    expect(policy().ancestors[0]?.conditions[0]?.message).toMatch(/no listener named admin.*stays protected/);
  });

  test("a route that may skip the policy still does", () => {
    const { change, statuses } = start(
      gateway(listener("admin")),
      everywhere,
      site("closed", [m.rule("/", "web")]),
      m.trafficPolicy("p", "Gateway/main/admin", { ...IP, exemptNamespaces: ["team"] }),
      m.trafficPolicy("team/skip", "HTTPRoute/all", { skipInheritedAccess: true }),
    );
    change([gateway(listener("staff"))]);
    expect(statuses("a.test", "b.test")).toEqual([403, 200]);
  });

  const set = (key: string) =>
    m.object("ListenerSet", key, {
      parentRef: { name: "main", namespace: "default" },
      listeners: [listener("own", "a.test")],
    });
  const routeOn = (key: string) =>
    m.route(key, [m.rule("/", "web")], { parentRefs: [{ kind: "ListenerSet", name: key.split("/").at(-1) }] });

  test("a renamed ListenerSet stays protected, and another namespace that takes its hostname is left alone", () => {
    const old = [set("team/old"), routeOn("team/old")];
    const renamed = [set("team/new"), routeOn("team/new")];
    const { change, status } = start(...old, m.trafficPolicy("team/p", "ListenerSet/old", IP));
    change(renamed, old);
    expect(status("a.test")).toBe(403);
    change([set("next"), routeOn("next")], renamed);
    expect(status("a.test")).toBe(200);
  });

  test("one that had lost its hostname to another leaves nothing behind", () => {
    const loser = since(2021, set("loser"));
    const { change, status } = start(
      since(2020, set("winner")),
      routeOn("winner"),
      loser,
      m.trafficPolicy("p", "ListenerSet/loser", IP),
    );
    change([], [loser]);
    expect(status("a.test")).toBe(200);
  });
});
