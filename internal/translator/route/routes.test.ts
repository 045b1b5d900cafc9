import { expect, test } from "vitest";
import * as m from "../../../test/support/manifests.ts";
import { createTestPipeline } from "../../../test/support/pipeline.ts";
import { expand } from "../../collection/expand.ts";
import { Input } from "../../collection/input.ts";
import { keyOf } from "../../object/ref.ts";
import { parentOf } from "../gateway/listeners.ts";
import { tlsPolicies } from "../policy/backend-tls.ts";
import { xBackendTrafficPolicies } from "../policy/xbackend-traffic.ts";
import { defaultGatewayIndex } from "./default-gateways.ts";
import { HTTP_ROUTE } from "./http/http-route.ts";
import { ROUTE_KINDS_BY_PROTOCOL } from "./sources.ts";
import { routeCollection } from "./translate-route.ts";

const base = [m.gatewayClass("postern"), m.gateway("main", [m.http(80)])];

test("a route whose translation throws keeps its matches with 500, says so, and harms no other", () => {
  const pipeline = createTestPipeline();
  const { table } = pipeline.provider;
  const inputs = {
    table,
    tlsPolicies: tlsPolicies(table),
    xBackendTraffic: xBackendTrafficPolicies(table),
    xBackends: new Input<never>(pipeline.graph, "none"),
    defaultGateways: defaultGatewayIndex(table),
    ownership: { restricts: () => false },
    targetPolicies: new Input(pipeline.graph, "layers"),
    namespacesWithRoutePolicies: new Input<string>(pipeline.graph, "namespaces"),
    parents: expand(
      "p",
      [table.gateways],
      (gateway) => [
        parentOf(
          { kind: "Gateway", ...gateway, gateway: "default/main", listeners: gateway.spec.listeners },
          ROUTE_KINDS_BY_PROTOCOL,
        ),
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
      if (keyOf(context.origin) === "default/unlucky") throw new Error("a bug");
      return HTTP_ROUTE.translateRule(rule, context);
    },
  });
  const manifests = [
    ...base,
    m.service("app"),
    m.route("unlucky", [m.rule("/admin", "app")]),
    m.route("other", [m.rule("/", "app")]),
  ];
  expect(() => pipeline.change(manifests)).toThrow("a bug");
  expect(routes.get("default/unlucky")).toMatchObject({
    rules: [{ match: { path: { value: "/admin" } }, action: { status: 500 } }],
    status: { parents: [{ conditions: [{ status: "False", reason: "InternalError" }, {}] }] },
  });
  expect(routes.get("default/other")?.rules[0]?.action.type).toBe("forward");
});

test("an ExternalName Service is no backend in a cluster, until the operator allows it", () => {
  const pipeline = createTestPipeline({ source: "kubernetes" });
  const external = m.manifest("v1", "Service", "app", {
    spec: { type: "ExternalName", externalName: "localhost", ports: [{ port: 80 }] },
  });
  const allowing = createTestPipeline({ source: "kubernetes", allowExternalBackends: true });
  for (const each of [pipeline, allowing]) each.change([...base, external, m.route("web", [m.rule("/", "app")])]);
  expect(allowing.ir.backends.size).toBe(1);
  expect(pipeline.ir.backends.size).toBe(0);
  expect(pipeline.statuses.HTTPRoute.get("default/web")?.parents[0]?.conditions[1]).toMatchObject({
    type: "ResolvedRefs",
    status: "False",
  });
});

test("a route that asks for default Gateways follows them as they come and go, and no other route does", () => {
  const pipeline = createTestPipeline();
  const asking = m.route("asking", [{}], { parentRefs: [], useDefaultGateways: "All" });
  const parents = (name: string) =>
    pipeline.statuses.HTTPRoute.get(`default/${name}`)?.parents.map(({ parentRef }) => parentRef.name);
  pipeline.change([
    ...base,
    asking,
    m.route("silent", [{}], { parentRefs: [] }),
    m.route("both", [{}], { useDefaultGateways: "All" }),
  ]);
  expect(parents("asking")).toBeUndefined();
  pipeline.change([m.gateway("main", [m.http(80)], { defaultScope: "All" })]);
  expect(["asking", "silent", "both"].map(parents)).toEqual([["main"], undefined, ["main"]]);
  pipeline.change(base);
  expect(parents("asking")).toBeUndefined();
});
