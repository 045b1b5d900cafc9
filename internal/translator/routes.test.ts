import { expect, test } from "vitest";
import * as m from "../../test/support/manifests.ts";
import { createWorld } from "../../test/support/world.ts";
import { derive } from "../collection/derive.ts";
import { HTTP_ROUTE } from "./http/http-route.ts";
import { parentOf } from "./listeners.ts";
import { routeCollection } from "./routes.ts";

const base = [m.gatewayClass("postern"), m.gateway("main", [m.http(80)])];

test("a route whose translation throws keeps its matches with 500, says so, and harms no other", () => {
  const world = createWorld();
  const { table } = world.provider;
  const inputs = {
    table,
    parents: derive("p", table.gateways, parentOf),
    settings: { bindAddress: "::", externalNames: false, proxies: "none" as const, operatorNamespace: "" },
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

test("an ExternalName Service is no backend in a cluster", () => {
  const world = createWorld({ source: "kubernetes" });
  const external = m.manifest("v1", "Service", "app", {
    spec: { type: "ExternalName", externalName: "localhost", ports: [{ port: 80 }] },
  });
  world.change([...base, external, m.route("web", [m.rule("/", "app")])]);
  expect(world.ir.backends.size).toBe(0);
  expect(world.statuses.HTTPRoute.get("default/web")?.parents[0]?.conditions[1]).toMatchObject({
    type: "ResolvedRefs",
    status: "False",
  });
});
