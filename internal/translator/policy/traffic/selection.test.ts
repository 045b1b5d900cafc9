import { describe, expect, test } from "vitest";
import * as m from "../../../../test/support/manifests.ts";
import { admitted, createTestPipeline } from "../../../../test/support/pipeline.ts";
import { since } from "../../../../test/support/tenants.ts";
import { explain } from "../../../inspect/explain/explain.ts";
import { routeSelector } from "../../../inspect/selected-routes.ts";
import { MAX_SELECTING_POLICIES } from "./selection.ts";

const IP = { ip: { allow: ["10.0.0.0/8"] } };
const STAFF = { audience: "staff" };
const ANYONE = { allowedRoutes: { namespaces: { from: "All" } } };
const parentRefs = [{ name: "main", namespace: "default" }];

const site = (key: string, path = "/", host = "a.test") =>
  m.route(key, [m.rule(path, "web")], { hostnames: [host], parentRefs });
const admin = m.labelled(STAFF, site("admin", "/admin"));
const policy = m.selectingPolicy("p", STAFF, IP);

function start(...manifests: m.Manifest[]) {
  const pipeline = createTestPipeline();
  const streams = ["TLS", "TCP", "UDP"].map((protocol, index) => ({
    name: protocol.toLowerCase(),
    protocol,
    port: 90 + index,
    ...(protocol === "TLS" && { tls: { mode: "Passthrough" } }),
  }));
  pipeline.change([
    m.gatewayClass("postern"),
    m.gateway("main", [m.http(80, ANYONE), ...streams]),
    ...["web", "team/web"].flatMap((key) => m.backedService(key, { address: "192.0.2.1", port: 8080 })),
    ...manifests,
  ]);
  const explained = (url: string) => explain(pipeline, { url: `http://${url}`, from: "203.0.113.1" })[0]!;
  /** What a client that is on no allow list gets. */
  function status(url: string) {
    const { checks, outcomes } = explained(url);
    return checks.find(({ result }) => result === "refuses")?.status ?? outcomes[0]!.status ?? 200;
  }
  const statusOf = (name = "p") => pipeline.statuses.TrafficPolicy.get(`default/${name}`)!;
  const accepted = (name?: string) =>
    statusOf(name).ancestors.map(({ ancestorRef, conditions }) => `${ancestorRef.name}: ${conditions[0]!.reason}`);
  return { ...pipeline, explained, status, statusOf, accepted };
}

test("a policy selects the routes of its own namespace that have its labels", () => {
  const other = m.labelled(STAFF, site("team/admin", "/", "team.test"));
  const { status, accepted, explained, table } = start(policy, admin, site("root"), other);
  expect(["a.test/admin", "a.test/ADMIN", "a.test/", "team.test/"].map(status)).toEqual([403, 403, 200, 200]);
  expect([accepted(), explained("a.test/admin").policies]).toEqual([["main: Accepted"], ["default/p"]]);
  expect(routeSelector(table)(table.trafficPolicies.get("default/p"))).toMatchObject([{ name: "admin" }]);
});

test.each(["GRPCRoute", "TLSRoute", "TCPRoute", "UDPRoute"] as const)(
  "a policy selects a %s, and no other kind",
  (kind) => {
    const hostnames = kind === "TLSRoute" ? ["tls.test"] : undefined;
    const route = m.object(kind, "r", { parentRefs, hostnames, rules: [{ backendRefs: [{ name: "web", port: 80 }] }] });
    const { statuses, status } = start(m.selectingPolicy("p", STAFF, IP, kind), m.labelled(STAFF, route), admin);
    expect(JSON.stringify(statuses[kind].get("default/r"))).toContain("widest first: default/p");
    expect(status("a.test/admin")).toBe(200);
  },
);

test("a policy that selects nothing says so, until it selects a route that is served", () => {
  const foreign = m.labelled(STAFF, m.route("foreign", [{}], { parentRefs: [{ name: "other" }] }));
  const { accepted, change } = start(policy, foreign);
  expect(accepted()).toEqual(["p: TargetNotFound"]);
  change([admin]);
  expect(accepted()).toEqual(["main: Accepted"]);
});

test.each([
  [{}, /set targetRefs or targetSelectors/],
  [{ targetRefs: [] }, /set targetRefs or targetSelectors/],
  [{ targetSelectors: [{ kind: "Gateway" }] }, /targetSelectors/],
  [{ targetSelectors: [{ kind: "HTTPRoute", matchExpressions: [{ key: "a", operator: "NotIn" }] }] }, /need values/],
])("%j is refused", (spec, message) => {
  expect(() => admitted(m.manifest("postern.dev/v1alpha1", "TrafficPolicy", "p", { spec }))).toThrow(message);
});

test("the older policy wins a setting, whether it names the route or selects it", () => {
  for (const [selectingYear, size, loser] of [
    [2020, 1, "named"],
    [2022, 2, "p"],
  ] as const) {
    const { explained, accepted } = start(
      admin,
      since(selectingYear, m.selectingPolicy("p", STAFF, { maxRequestSize: 1 })),
      since(2021, m.trafficPolicy("named", "HTTPRoute/admin", { maxRequestSize: 2 })),
    );
    expect(explained("a.test/admin").settings).toContainEqual(
      expect.objectContaining({ value: `at most ${size} bytes` }),
    );
    expect(accepted(loser)).toEqual(["main: Conflicted"]);
  }
});

test("a route that is both named and selected has the policy once", () => {
  const targetRefs = [{ kind: "HTTPRoute", name: "admin" }];
  const { explained, change, status } = start(admin, m.selectingPolicy("p", STAFF, { ...IP, targetRefs }));
  expect(explained("a.test/admin").checks).toHaveLength(1);
  change([site("admin", "/admin")]);
  expect(status("a.test/admin")).toBe(403);
});

describe("a selected route", () => {
  test("loses the policy with its label", () => {
    const { change, status, statusOf } = start(policy, admin);
    change([site("admin", "/admin")]);
    expect([status("a.test/admin"), statusOf().protected]).toEqual([200, undefined]);
  });

  test.each<[string, m.Manifest[], m.Manifest[]]>([
    ["deleted", [], [admin]],
    ["renamed without its label", [site("staff", "/admin")], [admin]],
    ["detached", [m.labelled(STAFF, m.route("admin", [{}], { parentRefs: [{ name: "typo" }] }))], []],
  ])("that is %s keeps its traffic protected, even over a restart, until the policy is edited", (_, put, remove) => {
    const { change, status, statusOf } = start(policy, admin, site("root"));
    change(put, remove);
    change([]);
    expect(["a.test/admin", "a.test/"].map(status)).toEqual([403, 200]);

    const restarted = start(site("root"), ...put);
    for (const [generation, expected] of [
      [1, 403],
      [2, 200],
    ]) {
      const stored = admitted(policy);
      restarted.provider.put("TrafficPolicy", {
        ...stored,
        metadata: { ...stored.metadata, generation },
        status: statusOf(),
      });
      restarted.change([]);
      expect(restarted.status("a.test/admin")).toBe(expected);
    }
  });

  test("that comes back without its label is released", () => {
    const { change, status } = start(policy, admin, site("root"));
    change([], [admin]);
    change([site("admin", "/admin")]);
    expect(status("a.test/admin")).toBe(200);
  });

  test("is named even when the policy selects nothing else", () => {
    const { change, statusOf } = start(policy, admin, site("root"));
    change([], [admin]);
    change([]);
    expect(statusOf().ancestors[0]!.conditions[0]!.message).toMatch(
      /select no route.*are gone: HTTPRoute default.admin/,
    );
  });

  test("is forgotten once 16 others have gone after it", () => {
    const routes = Array.from({ length: 17 }, (_, index) => m.labelled(STAFF, site(`r${index}`, `/${index}`)));
    const { change, status, statusOf } = start(policy, admin, site("root"), ...routes);
    for (const route of routes) change([], [route]);
    expect(["a.test/0", "a.test/1", "a.test/16"].map(status)).toEqual([200, 403, 403]);
    expect(statusOf().ancestors[0]!.conditions[0]).toMatchObject({
      status: "True",
      message: expect.stringContaining("are gone: HTTPRoute default/r16, "),
    });
  });
});

describe("past a namespace's limit", () => {
  const older = Array.from({ length: MAX_SELECTING_POLICIES }, (_, index) =>
    since(2020, m.selectingPolicy(`older-${index}`, { app: `${index}` }, { compression: {} })),
  );
  const others = [admin, site("root"), site("team/web", "/", "team.test")];

  test.each([
    ["access rules closes that namespace's routes", IP, [500, 500, 200], "main"],
    ["other settings is left out", { compression: {} }, [200, 200, 200], "p"],
  ])("a policy with %s", (_, spec, expected, ancestor) => {
    const { status, accepted, change } = start(...older, ...others, since(2021, m.selectingPolicy("p", STAFF, spec)));
    expect(["a.test/admin", "a.test/", "team.test/"].map(status)).toEqual(expected);
    expect(accepted()).toEqual([`${ancestor}: TooManyPolicies`]);
    change([], older.slice(0, 1));
    expect([status("a.test/"), accepted()]).toEqual([200, ["main: Accepted"]]);
  });
});

test("a new route or label costs the same among 5 selected routes as among 100", () => {
  const [few, many] = [5, 100].map((size) => {
    const selected = Array.from({ length: size }, (_, index) =>
      m.labelled(STAFF, site(`r${index}`, "/", `${index}.test`)),
    );
    const { change } = start(policy, ...selected);
    const costOf = (put: m.Manifest[], remove: m.Manifest[] = []) => {
      change([]);
      return change(put, remove);
    };
    return {
      created: costOf([admin]),
      otherLabel: costOf([m.labelled({ ...STAFF, version: "2" }, admin)]),
      unlabelled: costOf([site("admin", "/admin")]),
      deleted: costOf([], selected.slice(0, 1)),
    };
  });
  expect(many).toEqual(few);
  expect(few!.created).toMatchObject({ translatedHTTPRoutes: 1 });
  expect(few!.created).not.toHaveProperty("trafficPolicyStatus");
  expect(few!.otherLabel).not.toHaveProperty("virtualHosts");
});
