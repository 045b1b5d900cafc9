import { expect, test } from "vitest";
import { ingress, ingressConfig, ingressRule } from "../../../test/support/ingresses.ts";
import * as m from "../../../test/support/manifests.ts";
import { createTestPipeline } from "../../../test/support/pipeline.ts";
import {
  delegating,
  listenerSet,
  onSet,
  sharedGateway,
  since,
  site,
  streamRoute,
} from "../../../test/support/tenants.ts";
import { titleOf } from "../../object/ref.ts";
import { takings } from "./taken-requests.ts";

const TLS = { name: "tls", protocol: "TLS", port: 443, tls: { mode: "Passthrough" } };
const shop = since(2020, site("a/shop", "shop.test"));
const login = since(2021, site("b/new", "shop.test", "/login"));
const TAKEN = ["HTTPRoute b/new from HTTPRoute a/shop"];

test.each([
  ["a longer path", [shop, login], TAKEN],
  ["a longer path of an older route", [shop, since(2000, login)], TAKEN],
  [
    "a ListenerSet",
    [shop, listenerSet("b/set", m.http(80, { hostname: "shop.test" })), site("b/new", undefined, "/", onSet("set"))],
    TAKEN,
  ],
  ["a name under a wildcard", [site("a/shop", "*.test"), site("b/new", "shop.test")], TAKEN],
  ["a longer path for all hostnames", [site("a/shop", undefined), site("b/new", undefined, "/login")], TAKEN],
  [
    "an Ingress",
    [shop, ingress("b/new", [ingressRule("shop.test", { "/login": "web" })])],
    ["Ingress b/new from HTTPRoute a/shop"],
  ],
  [
    "a TLSRoute under a wildcard",
    [
      streamRoute("TLSRoute", "a/db", { hostnames: ["*.test"] }),
      streamRoute("TLSRoute", "b/db", { hostnames: ["db.test"] }),
    ],
    ["TLSRoute b/db from TLSRoute a/db"],
  ],
  ["paths that do not overlap", [site("a/shop", "shop.test", "/cart"), login], []],
  [
    "Ingresses whose paths do not overlap",
    ["a", "b"].map((name) => ingress(`${name}/web`, [ingressRule("shop.test", { [`/${name}`]: "web" })])),
    [],
  ],
  ["a route of the same namespace", [shop, site("a/login", "shop.test", "/login")], []],
  ["a fallback for all hostnames", [site("a/shop", undefined), login], []],
  ["a delegated path", [delegating("/login=b", shop), login], []],
  ["a path that is delegated to another", [delegating("/login=c", shop), login], TAKEN],
  ["a challenge", [shop, site("b/solver", "shop.test", "/.well-known/acme-challenge/token")], []],
  [
    "a protected route, which keeps its requests",
    [shop, m.trafficPolicy("a/office", "HTTPRoute/shop", { ip: { allow: ["10.0.0.0/8"] } }), login],
    [],
  ],
])("%s", (_, objects, expected) => {
  const pipeline = createTestPipeline();
  const services = ["a/web", "b/web"].map((key) => m.service(key));
  pipeline.change([
    ...sharedGateway([m.http(80), TLS], {}),
    ingressConfig({}, "postern-system/ingress"),
    ...services,
    ...objects,
  ]);
  expect(takings(pipeline).map(({ taker, from }) => `${titleOf(taker)} from ${titleOf(from)}`)).toEqual(expected);
});
