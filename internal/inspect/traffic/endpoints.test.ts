import { Subject } from "rxjs";
import { expect, test, vi } from "vitest";
import * as m from "../../../test/support/manifests.ts";
import { createTestPipeline } from "../../../test/support/pipeline.ts";
import { runAtOnce } from "../../collection/slices.ts";
import { type LoggedRequest, REPORTED_FIELDS } from "../../xds/logged-request.ts";
import type { LiveTraffic } from "../../xds/server/live-traffic.ts";
import { Scope } from "../tenant/scope.ts";
import { answerRequests, answerTraffic } from "./endpoints.ts";
import { trafficOf } from "./rates.ts";
import { Recorder } from "./recorder.ts";

// The clock moves a microsecond for each reading, so every replica has watched for as short a time.
let clock = 0;
vi.spyOn(performance, "now").mockImplementation(() => (clock += 0.001));

const pipeline = createTestPipeline();
const parentRefs = [{ namespace: "edge", name: "main" }];
pipeline.change([
  m.gatewayClass("postern"),
  m.gateway("edge/main", [m.http(80, { allowedRoutes: { namespaces: { from: "All" } } })]),
  m.gateway("zebra/own", [m.http(81)]),
  ...["shop/web", "zebra/web", "lent/api"].flatMap((key) => m.backedService(key, { address: "192.0.2.10", port: 80 })),
  m.grant("lent/all", "HTTPRoute", "shop", "Service"),
  m.route("shop/web", [m.rule("/", "web"), { backendRefs: [{ namespace: "lent", name: "api", port: 80 }] }], {
    parentRefs,
  }),
  m.route("zebra/web", [m.rule("/zebra", "web")], { parentRefs }),
]);

function request(rule: string, cluster: string, fields: Partial<LoggedRequest> = {}): LoggedRequest {
  const empty = Object.fromEntries(REPORTED_FIELDS.map((field) => [field, ""])) as unknown as LoggedRequest;
  const usual = { gateway: "edge/main", host: "a.test", port: "80", status: "200", durationMs: "5", weight: 1 };
  return { ...empty, ...usual, route: rule && `HTTPRoute/${rule}`, cluster, endpoint: "192.0.2.10:80", ...fields };
}

/** A replica that has been watching since before these requests came. */
function replicaWith(requests: LoggedRequest[], namespace?: string) {
  const watched: string[] = [];
  const traffic = {
    requests: new Subject(),
    watch: (all: Set<string>) => watched.push(...all),
    watchedFeeds: () => [],
  };
  const recorder = new Recorder(traffic as unknown as LiveTraffic);
  const sources = { subject: pipeline, recorder, tenant: namespace ? new Scope(namespace, pipeline.table) : undefined };
  const { cursor } = runAtOnce(answerRequests(sources, new URLSearchParams()));
  traffic.requests.next(requests);
  return {
    watched,
    traffic: (query = "") => runAtOnce(answerTraffic(sources, new URLSearchParams(query))),
    requests: (query = "") =>
      runAtOnce(answerRequests(sources, new URLSearchParams(`after=${cursor}&${query}`))).requests,
  };
}

test("a tenant gets its own routes' requests, and nothing of another namespace's", () => {
  const replica = replicaWith(
    [
      request("zebra/web/0", "zebra/web/80", { path: "/zebra", status: "500" }),
      request("", "", { path: "/zebra-typo", status: "404" }),
      request("shop/web/0", "", { status: "403", endpoint: "", refusedBy: "zebra/guard" }),
      request("shop/web/1", "lent/api/80", { status: "503", flags: "UF", details: "remote_address:192.0.2.10:80" }),
    ],
    "shop",
  );
  expect(replica.watched).toEqual(["edge/main"]);
  expect(replica.requests().map(({ cause }) => cause)).toEqual([
    "refused by a policy of another namespace",
    "Service lent/api cannot be reached",
  ]);
  const answers = [
    replica.requests(),
    replica.requests("namespace=zebra"),
    replica.traffic("failuresOf=HTTPRoute zebra/web"),
  ];
  expect(JSON.stringify(answers)).not.toMatch(/zebra|192\.0\.2/);
  for (const [there, absent] of [
    ["route=zebra/web&isFirst", "route=zebra/none&isFirst"],
    ["gateway=own", "gateway=none"],
  ])
    for (const query of [there, absent])
      expect(() => replica.requests(query)).toThrow(/there is no route|serves no Gateway/);
});

test.each([
  ["route=web", ["/a", "/b", "/c"]],
  ["route=shop/web", ["/a", "/b"]],
  ["route=httproute/web&namespace=zebra", ["/c"]],
  ["host=*.shop.test", ["/b"]],
  ["host=a.test", ["/a", "/c"]],
  ["status=4xx&status=503", ["/b", "/c"]],
  ["status=failed&route=shop/web", ["/b"]],
  ["client=10.0.0.0/8", ["/a"]],
  ["client=2001:db8::1", ["/b"]],
])("the filter %s gives %j", (query, paths) => {
  const replica = replicaWith([
    request("shop/web/0", "shop/web/80", { path: "/a", client: "::ffff:10.1.2.3" }),
    request("shop/web/0", "shop/web/80", {
      path: "/b",
      client: "2001:db8::1",
      host: "WWW.shop.test.:80",
      status: "404",
    }),
    request("zebra/web/0", "zebra/web/80", { path: "/c", status: "503" }),
  ]);
  expect(replica.requests(query).map(({ url }) => new URL(url).pathname)).toEqual(paths);
});

test("the replicas' tallies add up, with each report standing for its weight", () => {
  const ok = (durationMs: number, weight: number) =>
    request("shop/web/0", "shop/web/80", { durationMs: `${durationMs}`, weight });
  const failed = request("shop/web/1", "lent/api/80", { status: "200", grpcStatus: "14", details: "via_upstream" });
  const answers = [replicaWith([ok(10, 64), ok(123, 32)]), replicaWith([ok(900, 3), failed])].map((each) =>
    each.traffic(),
  );
  const { routes, rules, backends, isSampled } = trafficOf(answers, []);
  const cause = "Service lent/api answered gRPC UNAVAILABLE";
  expect({ routes, rules, backends, isSampled }).toMatchObject({
    isSampled: true,
    routes: [{ route: "HTTPRoute shop/web", errorShare: 0.01, clientErrorShare: 0, p50Ms: 10, p99Ms: 900, cause }],
    rules: [
      { rule: "1", errorShare: 1 },
      { rule: "0", errorShare: 0 },
    ],
    backends: [{ backend: "Service lent/api" }, { backend: "Service shop/web" }],
  });
});
