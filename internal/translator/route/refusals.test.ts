// What the CRDs let through, though it would break a rule of the spec or make Envoy reject a resource.
import { expect, test } from "vitest";
import * as m from "../../../test/support/manifests.ts";
import { createTestPipeline } from "../../../test/support/pipeline.ts";
import { EXPERIMENTAL_GROUP } from "../../table/resources.ts";

const app = { name: "app", port: 80 };
const outer = { group: EXPERIMENTAL_GROUP, kind: "XBackend", name: "outer" };
const xBackend = (hostname: string, rest: object = {}) =>
  m.experimental("XBackend", "outer", {
    type: "ExternalHostname",
    externalHostname: { hostname },
    port: { number: 80 },
    ...rest,
  });

function worldOf(...manifests: m.Manifest[]) {
  const pipeline = createTestPipeline({ allowExternalBackends: true });
  pipeline.change([m.gatewayClass("postern"), m.gateway("main", [m.http(80)]), m.service("app"), ...manifests]);
  return pipeline;
}

function complaints(rule: object, others: m.Manifest[] = [], kind: "HTTPRoute" | "GRPCRoute" = "HTTPRoute") {
  const { statuses } = worldOf(m.object(kind, "web", { parentRefs: [{ name: "main" }], rules: [rule] }), ...others);
  const { conditions } = statuses[kind].get("default/web")!.parents[0]!;
  return conditions.filter(({ status }) => status === "False").map(({ reason }) => reason);
}

const auth = (http: object) => ({ type: "ExternalAuth", externalAuth: { protocol: "HTTP", backendRef: app, http } });
const removing = (name: string) => ({ type: "RequestHeaderModifier", requestHeaderModifier: { remove: [name] } });
const copyingUser = auth({ allowedResponseHeaders: ["X-User"] });
const rewriting = {
  ...app,
  filters: [{ type: "URLRewrite", urlRewrite: { path: { type: "ReplacePrefixMatch", replacePrefixMatch: "/" } } }],
};

test.each([
  [
    "a prefix replaced on a pattern",
    { matches: [{ path: { type: "RegularExpression", value: "/a.b" } }], backendRefs: [rewriting, rewriting] },
    ["IncompatibleFilters"],
  ],
  ["a header removed before its check", { filters: [removing("x-user"), copyingUser] }, ["IncompatibleFilters"]],
  ["a header removed after its check", { filters: [copyingUser, removing("x-user")] }, []],
  ["another header removed before a check", { filters: [removing("x-other"), copyingUser] }, []],
  [
    "a body too large to hold for a check",
    { filters: [{ ...auth({}), externalAuth: { ...auth({}).externalAuth, forwardBody: { maxSize: 2 ** 30 } } }] },
    ["UnsupportedValue"],
  ],
  ["a dot segment in a check's path", { filters: [auth({ path: "/a/%2e./b" })] }, ["UnsupportedValue"]],
  [
    "a mirror beside a redirect",
    {
      filters: [
        { type: "RequestMirror", requestMirror: { backendRef: app } },
        { type: "RequestRedirect", requestRedirect: {} },
      ],
    },
    ["IncompatibleFilters"],
  ],
  [
    "a session header that would be dropped",
    { sessionPersistence: { type: "Header", header: { name: "x_session" } } },
    ["UnsupportedValue"],
  ],
  [
    "a session that lasts no time",
    { sessionPersistence: { absoluteTimeout: "0s", cookie: { lifetimeType: "Permanent" } } },
    ["UnsupportedValue"],
  ],
  [
    "a session header that would say where the body ends",
    { sessionPersistence: { type: "Header", header: { name: "Content-Length" } } },
    ["UnsupportedValue"],
  ],
  ["more attempts than Envoy can count", { backendRefs: [app], retry: { attempts: 2 ** 32 } }, []],
])("%s", (_, rule, reasons) => expect(complaints(rule)).toEqual(reasons));

test.each([
  ["outer.example", []],
  ["192.0.2.1", ["InvalidBackend"]],
  ["db.team.svc", ["InvalidBackend"]],
])("an XBackend for %s", (hostname, reasons) =>
  expect(complaints({ backendRefs: [outer] }, [xBackend(hostname)])).toEqual(reasons),
);

test("gRPC does not go to a backend that speaks only HTTP/1.1", () => {
  const old = xBackend("outer.example", { protocol: "HTTP11" });
  expect(complaints({ backendRefs: [outer] }, [old], "GRPCRoute")).toEqual(["UnsupportedProtocol"]);
});

test("a BackendTLSPolicy on an XBackend is refused, and nothing is sent in the clear", () => {
  const { ir, statuses } = worldOf(
    xBackend("outer.example"),
    m.route("web", [{ backendRefs: [outer] }]),
    m.object("BackendTLSPolicy", "tls", {
      targetRefs: [outer],
      validation: { hostname: "outer.example", wellKnownCACertificates: "System" },
    }),
  );
  expect([...ir.backends.entries()]).toMatchObject([[expect.any(String), { tls: "refused" }]]);
  expect(statuses.BackendTLSPolicy.get("default/tls")?.ancestors[0]?.conditions[0]?.reason).toBe("Invalid");
});

const allowing = { allowedListeners: { namespaces: { from: "Same" } } };
const setWith = (listener: object) =>
  m.object("ListenerSet", "set", { parentRef: { name: "main" }, listeners: [listener] });

test("a ListenerSet cannot take over a port on which the Gateway's own listeners conflict", () => {
  const tcp = { name: "tcp", protocol: "TCP", port: 80 };
  const { ir, statuses } = worldOf(m.gateway("main", [m.http(80), tcp], allowing), setWith(m.http(80)));
  expect(statuses.ListenerSet.get("default/set")?.conditions[0]?.status).toBe("False");
  expect(ir.listeners.size).toBe(0);
});

test("hostnames overlap across a Gateway and its ListenerSet", () => {
  const { statuses } = worldOf(
    m.gateway("main", [m.https(443, ["tls"], { hostname: "*.example" })], allowing),
    setWith(m.https(443, ["tls"], { hostname: "a.example" })),
  );
  for (const status of [statuses.Gateway.get("default/main"), statuses.ListenerSet.get("default/set")])
    expect(status?.listeners[0]?.conditions.at(-1)).toMatchObject({ type: "OverlappingTLSConfig", status: "True" });
});

test("a Gateway and its ListenerSet agree on whether they are accepted", () => {
  const pipeline = worldOf(
    m.gateway("main", [m.http(81, { protocol: "example.com/other" })], allowing),
    setWith(m.http(80)),
  );
  const accepted = () =>
    [pipeline.statuses.Gateway.get("default/main"), pipeline.statuses.ListenerSet.get("default/set")].map(
      (status) => `${status?.conditions[0]?.status} ${status?.conditions[0]?.reason}`,
    );
  expect(accepted()).toEqual(["True ListenersNotValid", "True Accepted"]);
  pipeline.change([m.gateway("main", [m.http(81)], { ...allowing, infrastructure: m.parametersRef("missing") })]);
  expect(accepted()).toEqual(["False InvalidParameters", "False ParentNotAccepted"]);
});

const rulesIn = ({ ir }: ReturnType<typeof worldOf>) =>
  [...ir.virtualHosts.entries()].flatMap(([, { rules }]) => rules);

test("with credentials, the wildcard is not sent as an exposed header", () => {
  const cors = { allowOrigins: ["https://a.example"], allowCredentials: true, exposeHeaders: ["*"] };
  const [rule] = rulesIn(worldOf(m.route("web", [{ filters: [{ type: "CORS", cors }] }])));
  expect(rule?.cors?.exposeHeaders).toEqual([]);
});

test("backends that are pooled for a session keep their retry budget", () => {
  const { ir } = worldOf(
    m.service("other"),
    m.experimental("XBackendTrafficPolicy", "budget", {
      targetRefs: ["app", "other"].map((name) => ({ group: "", kind: "Service", name })),
      retryConstraint: { budget: { percent: 7 } },
    }),
    m.route("web", [{ backendRefs: [app, { ...app, name: "other" }], sessionPersistence: { cookie: {} } }]),
  );
  const pool = [...ir.backends.entries()].find(([, { target }]) => target.type === "pool");
  expect(pool?.[1].retryBudget?.percent).toBe(7);
});

test("a certificate reference across namespaces is refused for its grant before its kind", () => {
  const tls = { certificateRefs: [{ namespace: "team", kind: "Other", name: "tls" }] };
  const { statuses } = worldOf(m.gateway("main", [m.https(443, [], { tls })]));
  expect(statuses.Gateway.get("default/main")?.listeners[0]?.conditions[2]?.reason).toBe("RefNotPermitted");
});

test("a second rule in a TCPRoute, which older CRDs admit, is refused", () => {
  const pipeline = worldOf(
    m.gateway("main", [{ name: "tcp", protocol: "TCP", port: 90 }]),
    m.object("TCPRoute", "db", { parentRefs: [{ name: "main" }], rules: [{ backendRefs: [app] }] }),
  );
  const { spec } = pipeline.provider.table.tcpRoutes.get("default/db")!;
  const rules = [...spec.rules!, ...spec.rules!];
  pipeline.provider.put("TCPRoute", { metadata: { namespace: "default", name: "db" }, spec: { ...spec, rules } });
  pipeline.change([]);
  expect(pipeline.statuses.TCPRoute.get("default/db")?.parents[0]?.conditions.at(-1)?.type).toBe("PartiallyInvalid");
});

test.each([{ routability: "Cluster" }, { type: "Hostname" }])(
  "a Gateway whose only address is %o is not served",
  (address) => {
    const { ir, statuses } = worldOf(m.gateway("main", [m.http(80)], { addresses: [address] }));
    expect(statuses.Gateway.get("default/main")?.conditions[1]).toMatchObject({
      status: "False",
      reason: "AddressNotAssigned",
    });
    expect(ir.listeners.size).toBe(0);
  },
);
