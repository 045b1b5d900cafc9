import { expect, test } from "vitest";
import * as m from "../../test/support/manifests.ts";
import { createWorld } from "../../test/support/world.ts";
import { expand } from "../collection/expand.ts";
import { Input } from "../collection/input.ts";
import { defaultGatewayIndex } from "./default-gateways.ts";
import { HTTP_ROUTE } from "./http/http-route.ts";
import { parentOf } from "./listeners.ts";
import { tlsPolicies } from "./policy/backend-tls.ts";
import { xBackendTrafficPolicies } from "./policy/xbackend-traffic.ts";
import { routeCollection } from "./routes.ts";

const base = [m.gatewayClass("postern"), m.gateway("main", [m.http(80)])];

test("a route whose translation throws keeps its matches with 500, says so, and harms no other", () => {
  const world = createWorld();
  const { table } = world.provider;
  const inputs = {
    table,
    tlsPolicies: tlsPolicies(table),
    xBackendTraffic: xBackendTrafficPolicies(table),
    xBackends: new Input<never>(world.graph, "none"),
    defaultGateways: defaultGatewayIndex(table),
    policyLayers: new Input(world.graph, "layers"),
    namespacesWithRoutePolicies: new Input<string>(world.graph, "namespaces"),
    parents: expand(
      "p",
      [table.gateways],
      (gateway) => [
        parentOf({ kind: "Gateway", ...gateway, gateway: "default/main", listeners: gateway.spec.listeners }),
      ],
      ({ title }) => title,
    ),
    settings: {
      bindAddress: "::",
      externalBackends: false,
      unverifiedTls: false,
      proxies: "none" as const,
      operatorNamespace: "",
    },
  };
  const routes = routeCollection(inputs, table.httpRoutes, {
    ...HTTP_ROUTE,
    translateRule(rule, context) {
      if (context.origin.object === "default/unlucky") throw new Error("a bug");
      return HTTP_ROUTE.translateRule(rule, context);
    },
  });
  const manifests = [
    ...base,
    m.service("app"),
    m.route("unlucky", [m.rule("/admin", "app")]),
    m.route("other", [m.rule("/", "app")]),
  ];
  expect(() => world.change(manifests)).toThrow("a bug");
  expect(routes.get("default/unlucky")).toMatchObject({
    rules: [{ match: { path: { value: "/admin" } }, action: { status: 500 } }],
    status: { parents: [{ conditions: [{ status: "False", reason: "InternalError" }, {}] }] },
  });
  expect(routes.get("default/other")?.rules[0]?.action.type).toBe("forward");
});

test("an ExternalName Service is no backend in a cluster, until the operator allows it", () => {
  const world = createWorld({ source: "kubernetes" });
  const external = m.manifest("v1", "Service", "app", {
    spec: { type: "ExternalName", externalName: "localhost", ports: [{ port: 80 }] },
  });
  const allowing = createWorld({ source: "kubernetes", allowExternalBackends: true });
  for (const each of [world, allowing]) each.change([...base, external, m.route("web", [m.rule("/", "app")])]);
  expect(allowing.ir.backends.size).toBe(1);
  expect(world.ir.backends.size).toBe(0);
  expect(world.statuses.HTTPRoute.get("default/web")?.parents[0]?.conditions[1]).toMatchObject({
    type: "ResolvedRefs",
    status: "False",
  });
});

test("a route that asks for default Gateways follows them as they come and go, and no other route does", () => {
  const world = createWorld();
  const asking = m.route("asking", [{}], { parentRefs: [], useDefaultGateways: "All" });
  const parents = (name: string) =>
    world.statuses.HTTPRoute.get(`default/${name}`)?.parents.map(({ parentRef }) => parentRef.name);
  world.change([
    ...base,
    asking,
    m.route("silent", [{}], { parentRefs: [] }),
    m.route("both", [{}], { useDefaultGateways: "All" }),
  ]);
  expect(parents("asking")).toBeUndefined();
  world.change([m.gateway("main", [m.http(80)], { defaultScope: "All" })]);
  expect(["asking", "silent", "both"].map(parents)).toEqual([["main"], undefined, ["main"]]);
  world.change(base);
  expect(parents("asking")).toBeUndefined();
});
