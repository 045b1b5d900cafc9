import { expect, test } from "vitest";
import * as m from "../../../test/support/manifests.ts";
import { createTestPipeline } from "../../../test/support/pipeline.ts";

const parentRef = { namespace: "edge", name: "main" };
const config = (listenerSets: object, rest: object = {}) =>
  m.proxyConfig("postern-system/main", { gateways: [parentRef], listenerSets, ...rest });
const set = (key: string, ...listeners: object[]) => m.object("ListenerSet", key, { parentRef, listeners });

function worldWith(...objects: m.Manifest[]) {
  const pipeline = createTestPipeline();
  const own = m.http(80, { allowedRoutes: { namespaces: { from: "All" } } });
  pipeline.change([
    m.gatewayClass("postern"),
    m.gateway("edge/main", [own], { allowedListeners: { namespaces: { from: "All" } } }),
    ...objects,
  ]);
  return {
    ...pipeline,
    ports: () => pipeline.ir.gateways.get("edge/main")!.ports.map(({ name }) => name),
    accepted: (key: string) =>
      pipeline.statuses.ListenerSet.get(key)!.listeners.map(({ conditions }) => conditions[0]!),
  };
}

test("a listener outside the limits says why and opens no port, until the limits are lifted", () => {
  const limits = config({ ports: [8080], portRanges: [{ from: 9000, to: 9001 }], protocols: ["HTTP"] });
  const listeners = [8080, 8999, 9000, 9001, 9002].map((port) => m.http(port, { name: `p${port}` }));
  const world = worldWith(limits, set("a/set", ...listeners, { name: "udp", protocol: "UDP", port: 8080 }));
  expect(world.ports()).toEqual(["tcp-80", "tcp-8080", "tcp-9000", "tcp-9001"]);
  expect(world.accepted("a/set").map(({ reason }) => reason)).toEqual([
    "Accepted",
    "PortUnavailable",
    "Accepted",
    "Accepted",
    "PortUnavailable",
    "UnsupportedProtocol",
  ]);
  expect(world.accepted("a/set")[1]!.message).toContain("use port 8999. Use 8080 or 9000-9001");

  world.change([], [limits]);
  expect(world.ports()).toHaveLength(7);
});

test("an empty list allows nothing", () => {
  expect(worldWith(config({ ports: [] }), set("a/set", m.http(8080))).ports()).toEqual(["tcp-80"]);
});

test("a refused listener keeps no port from a newer ListenerSet", () => {
  const sets = [set("a/set", { name: "tcp", protocol: "TCP", port: 8080 }), set("b/set", m.http(8080))];
  expect(worldWith(...sets).accepted("b/set")[0]!.reason).toBe("ProtocolConflict");
  expect(worldWith(config({ protocols: ["HTTP"] }), ...sets).accepted("b/set")[0]!.reason).toBe("Accepted");
});

test("a refused listener takes no routes, and changes nothing for its hostname on the Gateway's port", () => {
  const victim = [
    config({ ports: [443] }),
    m.service("b/app"),
    m.route("b/shop", [m.rule("/", "app")], { parentRefs: [parentRef], hostnames: ["shop.test"] }),
  ];
  const world = worldWith(
    ...victim,
    set("a/set", m.http(80, { hostname: "shop.test" })),
    m.service("a/app"),
    m.route("a/rival", [m.rule("/", "app")], { parentRefs: [{ kind: "ListenerSet", name: "set" }] }),
  );
  expect([...world.ir.virtualHosts.entries()]).toEqual([...worldWith(...victim).ir.virtualHosts.entries()]);
  expect(world.statuses.HTTPRoute.get("a/rival")!.parents[0]!.conditions[0]!.status).toBe("False");
});

test("the ports of the operator's tcp-services are not limited", () => {
  const ingress = { className: "nginx", tcpServicesRef: { namespace: "edge", name: "tcp" } };
  const services = m.manifest("v1", "ConfigMap", "edge/tcp", { data: { 5432: "a/app:80" } });
  const world = worldWith(config({ ports: [443], protocols: ["HTTPS"] }, { ingress }), services, m.service("a/app"));
  expect(world.ports()).toEqual(["tcp-80", "tcp-5432"]);
});
