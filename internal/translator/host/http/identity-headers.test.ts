import { expect, test } from "vitest";
import * as m from "../../../../test/support/manifests.ts";
import { createTestPipeline } from "../../../../test/support/pipeline.ts";
import { keyOf } from "../../../object/ref.ts";

const ref = (name: string, port = 80) => ({ backendRefs: [{ name, port }] });
const external = (name: string) =>
  m.manifest("v1", "Service", name, {
    spec: { type: "ExternalName", externalName: "app.test", ports: [{ port: 80 }] },
  });
const claimHeaders = [{ claim: "sub", header: "X-User" }];

/** What the rule of the route "open" removes. */
function removedBeside(policy: object, guarded: object, open: m.Manifest) {
  const pipeline = createTestPipeline({ allowExternalBackends: true });
  const ports = [80, 81].map((port) => ({ name: `port-${port}`, port }));
  pipeline.change([
    m.gatewayClass("postern"),
    m.gateway("main", [m.http(80)]),
    m.manifest("v1", "Service", "web", { spec: { ports } }),
    external("outside"),
    external("alias"),
    m.route("guarded", [guarded], { hostnames: ["a.test"] }),
    m.trafficPolicy("p", "HTTPRoute/guarded", policy),
    open,
  ]);
  const host = [...pipeline.ir.virtualHosts.entries()].find(([, { hostname }]) => hostname === "*")![1];
  return host.rules.find(({ origin }) => keyOf(origin) === "default/open")!.requestHeaders?.remove;
}

test.each([
  { basicAuth: { secretRef: { name: "missing" }, identityHeader: "X-User" } },
  { apiKeys: { secretRef: { name: "missing" }, identityHeader: "X-User" } },
  { jwt: { issuer: "https://a.test", audiences: ["a"], claimHeaders } },
  {
    oidc: {
      issuer: "https://a.test",
      clientID: "a",
      clientSecretRef: { name: "missing" },
      claimHeaders,
      forwardAccessToken: true,
    },
  },
  { forwardAuth: { backendRef: { name: "web", port: 80 }, identityHeaders: ["X-User", "Cookie"] } },
])("the identity header of %j is removed on another route to its backend", (policy) => {
  expect(removedBeside(policy, ref("web"), m.route("open", [ref("web")]))).toEqual(["x-user"]);
});

const KEYS = { apiKeys: { secretRef: { name: "missing" }, identityHeader: "X-User" } };

test("a Service is one backend on all its ports, for gRPC too, and so are two names for one external host", () => {
  const grpc = m.object("GRPCRoute", "open", { parentRefs: [{ name: "main" }], rules: [ref("web", 81)] });
  expect(removedBeside(KEYS, ref("web"), grpc)).toEqual(["x-user"]);
  expect(removedBeside(KEYS, ref("outside"), m.route("open", [ref("alias")]))).toEqual(["x-user"]);
  expect(removedBeside(KEYS, ref("outside"), m.route("open", [ref("web")]))).toBeUndefined();
});
