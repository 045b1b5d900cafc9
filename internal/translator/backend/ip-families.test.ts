import { describe, expect, test } from "vitest";
import { faultsIn } from "../../../test/support/expensive/faults.ts";
import * as m from "../../../test/support/manifests.ts";
import { createTestPipeline, type TestPipeline } from "../../../test/support/pipeline.ts";
import { onlyFamilyOf } from "../../proxy/network.ts";
import type { IpFamily } from "../../table/resources.ts";

const IPV4_FIRST: IpFamily[] = ["IPv4", "IPv6"];
const IPV6_FIRST: IpFamily[] = ["IPv6", "IPv4"];

const service = (ipFamilies?: IpFamily[], name = "web") =>
  m.manifest("v1", "Service", name, { spec: { ipFamilies, ports: [{ name: "http", port: 80 }] } });

const v4 = (pod: number) => `192.0.2.${pod}`;
const v6 = (pod: number) => `2001:db8::${pod}`;

function slice(addressOf: typeof v4, pods: number[], rest: (pod: number) => object = () => ({}), name = "web") {
  const endpoints = pods.map((pod) => ({
    addresses: [addressOf(pod)],
    targetRef: { kind: "Pod", namespace: "default", name: `${name}-${pod}` },
    ...rest(pod),
  }));
  return { ...m.slice(name, { address: addressOf(0), port: 80 }, {}, `-${addressOf.name}`), endpoints };
}

const BOTH = [slice(v4, [1, 2]), slice(v6, [1, 2])];

function worldOf(onlyFamily: IpFamily | undefined, ...objects: m.Manifest[]): TestPipeline {
  const pipeline = createTestPipeline({ settings: { onlyFamily } });
  pipeline.change([m.gatewayClass("postern"), m.gateway("main", [m.http(80)]), m.route("web", [m.rule("/", "web")])]);
  pipeline.change(objects);
  return pipeline;
}

const endpointsIn = ({ ir }: TestPipeline) => [...ir.endpoints.entries()].flatMap(([, { addresses }]) => addresses);

/** Each endpoint's addresses, in the order in which they are tried. */
const tried = (pipeline: TestPipeline) =>
  endpointsIn(pipeline).map(({ address, fallback }) => (fallback ? [address, fallback.address] : [address]));

describe("a dual-stack Service", () => {
  test.each([
    [IPV4_FIRST, undefined, [v4, v6]],
    [IPV6_FIRST, undefined, [v6, v4]],
    [undefined, undefined, [v4, v6]],
    [IPV6_FIRST, "IPv4", [v4]],
    [IPV4_FIRST, "IPv6", [v6]],
  ] as const)("with the families %s has each pod once, for proxies limited to %s", (families, onlyFamily, order) => {
    const expected = [1, 2].map((pod) => order.map((addressOf) => addressOf(pod)));
    expect(tried(worldOf(onlyFamily, service(families), ...BOTH))).toEqual(expected);
  });

  test("follows a change of its primary family", () => {
    const pipeline = worldOf(undefined, service(IPV4_FIRST), ...BOTH);
    pipeline.change([service(IPV6_FIRST)]);
    expect(tried(pipeline)[0]).toEqual([v6(1), v4(1)]);
  });

  test("uses a pod that has only its second family, unless the proxies lack that", () => {
    const objects = [service(IPV4_FIRST), slice(v4, [1]), slice(v6, [1, 2])];
    expect(tried(worldOf(undefined, ...objects))).toEqual([[v4(1), v6(1)], [v6(2)]]);
    expect(tried(worldOf("IPv4", ...objects))).toEqual([[v4(1)]]);
  });

  test("uses the terminating pods that the proxies can reach before ready ones that they cannot", () => {
    const terminating = () => ({ conditions: { ready: false, serving: true } });
    expect(tried(worldOf("IPv4", service(IPV4_FIRST), slice(v4, [1], terminating), slice(v6, [2])))).toEqual([[v4(1)]]);
  });

  test("whose endpoints name no pods uses its second family only while the first has none", () => {
    const unnamed = () => ({ targetRef: undefined });
    const pipeline = worldOf(undefined, service(IPV4_FIRST), slice(v4, [1], unnamed), slice(v6, [1], unnamed));
    expect(tried(pipeline)).toEqual([[v4(1)]]);
    pipeline.change([slice(v4, [])]);
    expect(tried(pipeline)).toEqual([[v6(1)]]);
  });

  test("has its weight in a pool spread over its pods", () => {
    const backendRefs = ["web", "other"].map((name) => ({ name, port: 80 }));
    const pooled = m.route("web", [{ backendRefs, sessionPersistence: { type: "Cookie", cookie: {} } }]);
    const other = m.backedService("other", { address: v4(9), port: 80 });
    const pipeline = worldOf(undefined, service(IPV6_FIRST), ...BOTH, ...other, pooled);
    expect(endpointsIn(pipeline).filter(({ weight }) => weight)).toMatchObject([
      { address: v6(1), fallback: { address: v4(1) }, weight: 250_000 },
      { address: v6(2), fallback: { address: v4(2) }, weight: 250_000 },
      { address: v4(9), weight: 500_000 },
    ]);
  });

  test("counts each pod once against the budget, and different pods apart", () => {
    const pods = Array.from({ length: 64 }, (_, index) => index + 1);
    const gateways = [{ namespace: "default", name: "main" }];
    const budget = m.proxyConfig("postern-system/budget", { gateways, budget: { endpoints: 100 } });
    const pipeline = worldOf(undefined, budget, service(IPV4_FIRST), slice(v4, pods), slice(v6, pods));
    expect(faultsIn(pipeline.statuses.HTTPRoute.get("default/web"))).toEqual([]);

    const otherPods = pods.map((pod) => pod + 100);
    pipeline.change([slice(v6, otherPods)]);
    expect(faultsIn(pipeline.statuses.HTTPRoute.get("default/web"))[0]?.message).toContain("limit of 100 endpoints");
  });
});

test("a Service of one family keeps its endpoints, whatever the proxies have", () => {
  expect(tried(worldOf("IPv4", service(["IPv6"]), slice(v6, [1])))).toEqual([[v6(1)]]);
});

test.each([
  [undefined, [v6(1), v4(1)]],
  ["IPv4", [v4(1)]],
] as const)("an XBackend has each pod once, for proxies limited to %s", (onlyFamily, expected) => {
  const status = {
    podIP: v6(1),
    podIPs: [{ ip: v6(1) }, { ip: v4(1) }],
    conditions: [{ type: "Ready", status: "True" }],
  };
  const endpointSelector = { matchLabels: { app: "web" } };
  const pipeline = worldOf(
    onlyFamily,
    m.manifest("v1", "Pod", "web-1", { status }, { labels: { app: "web" } }),
    m.experimental("XBackend", "web", { type: "EndpointSelector", port: { number: 80 }, endpointSelector }),
    m.route("web", [{ backendRefs: [{ group: "gateway.networking.x-k8s.io", kind: "XBackend", name: "web" }] }]),
  );
  expect(tried(pipeline)).toEqual([expected]);
});

test.each([
  [["127.0.0.1", "::1", "10.0.0.5", "fe80::1"], "IPv4"],
  [["127.0.0.1", "::1", "fd00::5", "169.254.172.2"], "IPv6"],
  [["10.0.0.5", "2001:db8::5"], undefined],
  [["127.0.0.1", "::1"], undefined],
])("a machine with %s is limited to %s", (addresses, family) => {
  expect(onlyFamilyOf(addresses)).toBe(family);
});
