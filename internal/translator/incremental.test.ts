import { isDeepStrictEqual } from "node:util";
import fc from "fast-check";
import { describe, expect, test, vi } from "vitest";
import { selfSigned } from "../../test/support/certificates.ts";
import * as m from "../../test/support/manifests.ts";
import { createTestPipeline, type TestPipeline } from "../../test/support/pipeline.ts";
import type { Collection } from "../collection/collection.ts";
import { EXPERIMENTAL_GROUP, GATEWAY_GROUP } from "../table/resources.ts";
import { routeMatch } from "../xds/encode/http/matches.ts";

// It is called once for each rule that is encoded.
vi.mock("../xds/encode/http/matches.ts", { spy: true });

const [pairA, pairB] = await Promise.all([selfSigned("a.example"), selfSigned("b.example")]);

describe("a change costs what it touches", () => {
  const routeTo = (index: number, backend = `app-${index}`) =>
    m.route(`route-${index}`, [m.rule("/", backend)], { hostnames: [`${index}.example`] });
  const target = { address: "192.0.2.1", port: 8080 };

  function populated(size: number): TestPipeline {
    const pipeline = createTestPipeline();
    const apps = Array.from({ length: size }, (_, index) => [
      routeTo(index),
      ...m.backedService(`app-${index}`, target),
    ]);
    pipeline.change([
      m.gatewayClass("postern"),
      m.gateway("main", [m.https(443, ["tls"])]),
      m.secret("tls", pairA),
      ...apps.flat(),
    ]);
    return pipeline;
  }

  test("an endpoint change reruns no route", () => {
    const runs = populated(50).change([m.slice("app-7", { ...target, address: "192.0.2.2" })]);
    expect(runs).toEqual({ endpointSliceSizes: 1, addresses: 1, endpoints: 1, encodedEndpoints: 1, eds: 1 });
  });

  test("backends that differ only in their settings list a Service's endpoints once", () => {
    const pipeline = populated(1);
    for (const index of [1, 2, 3]) {
      const connectionLimits = { maxConnections: index };
      pipeline.change([
        routeTo(index, "app-0"),
        m.trafficPolicy(`p${index}`, `HTTPRoute/route-${index}`, { connectionLimits }),
      ]);
    }
    expect(pipeline.change([m.slice("app-0", { ...target, address: "192.0.2.2" })])).toMatchObject({
      addresses: 1,
      eds: 4,
    });
  });

  test("a new route reruns no other, and costs the same among 5 as among 200", () => {
    const [few, many] = [5, 200].map((size) => populated(size).change([routeTo(1000, "app-1")]));
    expect(few).toMatchObject({
      translatedHTTPRoutes: 1,
      virtualHosts: 1,
      encodedHosts: 1,
      joinedHosts: 1,
      gatewayStatus: 1,
    });
    expect(few).not.toHaveProperty("encodedListeners");
    expect(many).toEqual(few);
  });

  test("a host adds under 140 bytes to what every proxy rebuilds, and a change joins only its own bundle", () => {
    const pipeline = populated(500);
    const size = () => [...pipeline.resources.routes!.entries()].reduce((sum, [, { body }]) => sum + body.length, 0);
    expect(size()).toBeLessThan(500 * 140);
    expect(pipeline.change([routeTo(7, "app-8")])).toMatchObject({ encodedHosts: 1, bundles: 1, joinedHosts: 1 });
  });

  test("a ListenerSet reruns no route and encodes no chain of another", () => {
    const set = (name: string) =>
      m.object("ListenerSet", name, {
        parentRef: { name: "main" },
        listeners: [m.https(443, ["tls"], { hostname: `${name}.test` })],
      });
    const pipeline = populated(5);
    const allowing = { allowedListeners: { namespaces: { from: "Same" } } };
    pipeline.change([m.gateway("main", [m.https(443, ["tls"])], allowing), ...["a", "b", "c"].map(set)]);
    const runs = pipeline.change([set("d")]);
    expect(runs).toMatchObject({ encodedChains: 1, encodedListeners: 1 });
    expect(runs).not.toHaveProperty("translatedHTTPRoutes");

    // Envoy reads the whole listener again whenever one of its chains changes.
    const size = () => pipeline.resources.listeners!.get("default/main|tcp-443")!.body.length;
    const before = size();
    pipeline.change([set("e")]);
    expect(size() - before).toBeLessThan(800);
  });

  test("a route on one Gateway runs the same stages however many others there are", () => {
    const [few, many] = [1, 50].map((count) => {
      const pipeline = populated(5);
      pipeline.change(Array.from({ length: count }, (_, index) => m.gateway(`other-${index}`, [m.http(80)])));
      return pipeline.change([routeTo(1000, "app-1")]);
    });
    expect(many).toEqual(few);
  });

  test("a new certificate reruns no route and no listener", () => {
    expect(populated(50).change([m.secret("tls", pairB)])).toEqual({
      checkedSecrets: 1,
      checkedGateways: 1,
      certificates: 1,
      certificateSubscriptions: 1,
      encodedPairs: 1,
      sds: 1,
    });
  });

  test("an object that nothing names, or a write of status, reruns nothing", () => {
    const pipeline = populated(5);
    expect(pipeline.change([m.secret("other", pairB), m.service("other"), m.namespace("other")])).toEqual({});
    pipeline.provider.put("HTTPRoute", {
      metadata: { namespace: "default", name: "route-1", resourceVersion: "2" },
      spec: pipeline.provider.table.httpRoutes.get("default/route-1")!.spec,
      status: { parents: [] },
    });
    expect(pipeline.change([])).toEqual({});
    expect(pipeline.provider.stored("HTTPRoute").get("default/route-1")?.status).toEqual({ parents: [] });
  });

  describe("under a TrafficPolicy on the whole Gateway", () => {
    const keys = (key: string) => m.opaqueSecret("keys", { "api-keys": `client:${key}` });
    const wide = (more: object = {}) =>
      m.trafficPolicy("wide", "Gateway/main", {
        ip: { allow: ["192.0.2.0/24"] },
        rateLimits: [{ requests: 10 }],
        apiKeys: { secretRef: { name: "keys" } },
        compression: {},
        ...more,
      });

    function guarded(size: number): TestPipeline {
      const pipeline = populated(size);
      pipeline.change([wide(), keys("one")]);
      return pipeline;
    }

    /** The type of each resource that comes, goes or changes. */
    function changeIn(pipeline: TestPipeline, object: m.Manifest) {
      const versions = () =>
        Object.entries(pipeline.resources).flatMap(([type, all]) =>
          [...all.entries()].map(([key, { version }]) => [`${type} ${key}`, version] as const),
        );
      const before = new Map(versions());
      const runs = pipeline.change([object]);
      const after = new Map(versions());
      const names = [...new Set([...before.keys(), ...after.keys()])];
      return {
        runs,
        types: names
          .filter((name) => before.get(name) !== after.get(name))
          .map((name) => name.split(" ")[0])
          .sort(),
      };
    }

    test.each([
      ["IP list", wide({ ip: { deny: ["192.0.2.1"] } }), ["routes"]],
      ["limit", wide({ rateLimits: [{ requests: 20 }] }), ["routes"]],
      // The keys move to an access listener.
      ["exempt paths", wide({ exemptPaths: ["/open"] }), ["clusters", "extensions", "listeners", "routes"]],
      ["Secret", keys("two"), ["routes"]],
    ])("an edit of its %s reruns no route and encodes no host", (_, edit, types) => {
      const [few, many] = [5, 50].map((size) => changeIn(guarded(size), edit));
      expect(few!.types).toEqual(types);
      expect(few!.runs).not.toHaveProperty("encodedHosts");
      expect(few!.runs).not.toHaveProperty("translatedHTTPRoutes");
      expect(few!.runs).not.toHaveProperty("virtualHosts");
      expect(many).toEqual(few);
    });

    test("a route's own policy reruns only that route and its host", () => {
      const own = m.trafficPolicy("own", "HTTPRoute/route-1", { ip: { deny: ["192.0.2.1"] }, maxRequestSize: 1 });
      const [few, many] = [5, 50].map((size) => changeIn(guarded(size), own));
      expect(few!.runs).toMatchObject({
        translatedHTTPRoutes: 1,
        virtualHosts: 1,
        encodedHosts: 1,
        inlinePolicies: 1,
      });
      expect(few!.types).toEqual(["routes"]);
      expect(many).toEqual(few);
    });

    test("a new route encodes no other rule, even on its own host", () => {
      const beside = (name: string) => m.route(name, [m.rule(`/${name}`, "app-1")], { hostnames: ["1.example"] });
      const [few, many] = [5, 50].map((size) => {
        const pipeline = guarded(size);
        pipeline.change(Array.from({ length: size }, (_, index) => beside(`old-${index}`)));
        vi.mocked(routeMatch).mockClear();
        return { ...changeIn(pipeline, beside("new")), encoded: vi.mocked(routeMatch).mock.calls.length };
      });
      expect(few).toMatchObject({ runs: { translatedHTTPRoutes: 1, virtualHosts: 1 }, types: ["routes"], encoded: 1 });
      expect(many).toEqual(few);
    });
  });

  test("renaming a protected route, or trusting a header, reruns only the hosts concerned", () => {
    const apiKeys = { secretRef: { name: "keys" }, identityHeader: "X-User" };
    const [few, many] = [5, 50].map((size) => {
      const pipeline = populated(size);
      pipeline.change([m.opaqueSecret("keys", { "api-keys": "a:b" }), routeTo(1000, "app-1")]);
      const protecting = pipeline.change([m.trafficPolicy("own", "HTTPRoute/route-1", { apiKeys })]);
      const renamed = { ...routeTo(1), metadata: { ...routeTo(1).metadata, name: "renamed" } };
      return { protecting, renaming: pipeline.change([renamed], [routeTo(1)]), after: pipeline.change([]) };
    });
    expect(few).toMatchObject({
      protecting: { translatedHTTPRoutes: 1, virtualHosts: 1, encodedHosts: 2 },
      renaming: { translatedHTTPRoutes: 1, virtualHosts: 1, encodedHosts: 1 },
    });
    expect(few!.after).toEqual({ protectedTraffic: 1, selectedTrafficInMemory: 1 });
    expect(many).toEqual(few);
  });

  test("a late Service wakes only the route that missed it", () => {
    const pipeline = populated(50);
    pipeline.change([routeTo(1000)]);
    expect(pipeline.change([m.service("app-1000")])).toMatchObject({ translatedHTTPRoutes: 1, virtualHosts: 1 });
  });
});

describe("incremental equals fresh", { timeout: 600_000 }, () => {
  const one = <T>(...values: T[]) => fc.constantFrom(...values);
  const some = <T>(item: fc.Arbitrary<T>, maxLength: number) => fc.array(item, { maxLength });
  const space = one("default", "team");
  const key = (...names: string[]) => fc.tuple(space, one(...names)).map((parts) => parts.join("/"));
  const hostname = one("a.example", "b.example", "*.example", "x.a.example", "*.a.example");

  const credentials = (name: string, line: string) => m.opaqueSecret(name, { "api-keys": line, "client-secret": line });
  const issuer = "https://issuer.invalid";
  const LOGIN = {
    issuer,
    clientID: "a",
    allowAnyAccount: true,
    authorizationURL: issuer,
    tokenURL: issuer,
    jwksURL: issuer,
  };

  const listener = fc
    .record({
      name: one("one", "two", "three"),
      port: one(80, 443),
      protocol: one("HTTP", "HTTP", "HTTPS", "HTTPS", "TLS", "UDP", "example.com/other"),
      hostname: fc.option(hostname, { nil: undefined, freq: 2 }),
      from: one("All", "All", "Same", "Selector"),
      secret: fc.record({ namespace: space, name: fc.constant("tls") }),
    })
    .map(({ from, secret, ...rest }) => ({
      ...rest,
      hostname: rest.protocol === "UDP" ? undefined : rest.hostname,
      allowedRoutes: { namespaces: { from, selector: { matchLabels: { open: "yes" } } } },
      tls: rest.protocol === "HTTPS" || rest.protocol === "TLS" ? { certificateRefs: [secret] } : undefined,
    }));
  const listeners = fc
    .uniqueArray(listener, { minLength: 1, selector: ({ name }) => name })
    .filter((all) => new Set(all.map((each) => `${each.port}${each.protocol}${each.hostname}`)).size === all.length);

  const matches = some(
    one<object>(m.prefix("/"), m.prefix("/a"), { method: "GET" }, { path: { type: "RegularExpression", value: "(" } }),
    2,
  );
  const rule = fc.oneof(
    fc.record({
      matches,
      backendRefs: some(fc.record({ namespace: space, name: one("x", "y"), port: one(80), weight: one(0, 1, 3) }), 2),
      sessionPersistence: one(undefined, undefined, { cookie: {} }),
    }),
    fc.record({ matches, backendRefs: fc.constant([{ group: EXPERIMENTAL_GROUP, kind: "XBackend", name: "outer" }]) }),
    fc.record({ matches, filters: fc.constant([{ type: "RequestRedirect", requestRedirect: { statusCode: 301 } }]) }),
  );
  const parentRefs = fc.uniqueArray(
    fc.record({
      namespace: space,
      kind: one("Gateway", "Gateway", "ListenerSet"),
      name: one("main"),
      sectionName: one(undefined, undefined, "one"),
    }),
    { minLength: 1, selector: ({ namespace }) => namespace },
  );

  const gateways = fc
    .tuple(key("main"), listeners, one("postern", "postern", "second"))
    .map(([name, all, gatewayClassName]) =>
      m.gateway(name, all, { gatewayClassName, allowedListeners: { namespaces: { from: "Same" } } }),
    );
  const routes = fc
    .tuple(
      key("r1", "r2", "r3"),
      fc
        .array(rule, { minLength: 1, maxLength: 3 })
        .map((all) => all.map((each, index) => ({ ...each, name: `rule-${index}` }))),
      fc.record({ parentRefs, hostnames: some(hostname, 2) }),
    )
    .map((args) => m.route(...args));
  const secretRef = fc.record({ name: one("credentials"), namespace: one(undefined, undefined, "team") });
  const backendRef = fc.record({ name: one("x", "y"), port: one(80) });
  const seldom = <T>(value: fc.Arbitrary<T>) => fc.oneof({ arbitrary: fc.constant(undefined), weight: 3 }, value);
  const headers = one("a", "b").map((name) => ({ add: [{ name, value: "1" }] }));
  const trafficPolicies = fc
    .tuple(
      key("p1", "p2", "p3"),
      fc.uniqueArray(
        one(
          "Gateway/main",
          "Gateway/main/http",
          "Gateway/main/one",
          "ListenerSet/main",
          "HTTPRoute/r1",
          "HTTPRoute/r1/rule-0",
          "HTTPRoute/r2",
          "TLSRoute/s1",
          "UDPRoute/s1",
        ),
        { minLength: 1, maxLength: 3 },
      ),
      fc.record({
        ip: seldom(one({ allow: ["192.0.2.0/24"] }, { deny: ["192.0.2.1"] }, { deny: ["no"] })),
        rateLimits: seldom(one([{ requests: 1 }], [{ requests: 2 }])),
        apiKeys: seldom(fc.record({ secretRef, identityHeader: one(undefined, "x-client") })),
        forwardAuth: seldom(fc.record({ backendRef })),
        oidc: seldom(fc.record({ clientSecretRef: secretRef, backendRef }).map((refs) => ({ ...LOGIN, ...refs }))),
        exemptNamespaces: one(undefined, ["default"], ["default", "team"]),
        skipInheritedAccess: one(undefined, true),
        httpsRedirect: one(undefined, {}, {}, { enabled: false }),
        targetSelectors: seldom(one([{ kind: "HTTPRoute", matchLabels: { staff: "yes" } }], [{ kind: "TLSRoute" }])),
        locked: seldom(one(["httpsRedirect", "maxRequestSize"], ["responseHeaders", "timeouts"])),
        maxRequestSize: seldom(one(0, 1)),
        rewrite: seldom(one("a", "(").map((pattern) => ({ pattern, replacement: "/b" }))),
        errorPages: seldom(backendRef.map((ref) => [{ codes: [404], backendRef: ref }])),
        responseHeaders: seldom(headers),
        timeouts: seldom(one({ idle: "1s" }, { connect: "1s" })),
        loadBalancing: seldom(one({ algorithm: "RoundRobin" }, { consistentHash: {} })),
      }),
    )
    // An exemption is admitted only beside an access rule, and a lock only beside its setting.
    .map(([name, targets, spec]) => {
      const locked = spec.locked?.filter((setting) => spec[setting as keyof typeof spec] !== undefined);
      const ip = spec.ip ?? (spec.exemptNamespaces && { deny: ["192.0.2.2"] });
      return m.trafficPolicy(name, targets, { ...spec, ip, locked: locked?.length ? locked : undefined });
    });
  const object = fc
    .tuple(
      fc.oneof(
        { arbitrary: trafficPolicies, weight: 5 },
        fc.tuple(key("credentials"), one("a:1", "a:2", "no")).map((args) => credentials(...args)),
        one("postern", "second").map((name) => m.gatewayClass(name)),
        gateways,
        { arbitrary: routes, weight: 4 },
        fc
          .tuple(key("main"), listeners)
          .map(([name, all]) =>
            m.object("ListenerSet", name, { parentRef: { namespace: "default", name: "main" }, listeners: all }),
          ),
        fc
          .tuple(one("TLSRoute", "UDPRoute"), key("s1", "s2"), parentRefs, hostname, one("x", "y"))
          .map(([kind, name, refs, host, backend]) =>
            m.object(kind, name, {
              parentRefs: refs,
              hostnames: kind === "TLSRoute" ? [host] : undefined,
              rules: [{ backendRefs: [{ name: backend, port: 80 }] }],
            }),
          ),
        fc.tuple(key("p1", "p2"), one("x", "y")).map(([name, target]) =>
          m.object("BackendTLSPolicy", name, {
            targetRefs: [{ group: "", kind: "Service", name: target }],
            validation: { hostname: "a.example", caCertificateRefs: [{ group: "", kind: "ConfigMap", name: "ca" }] },
          }),
        ),
        fc.tuple(key("t1", "t2"), one("x", "y"), one(10, 20)).map(([name, target, percent]) =>
          m.experimental("XBackendTrafficPolicy", name, {
            targetRefs: [{ group: "", kind: "Service", name: target }],
            retryConstraint: { budget: { percent } },
            sessionPersistence: percent === 10 ? { cookie: {} } : undefined,
          }),
        ),
        fc.tuple(key("t1", "t2"), one("x", "y")).map(([name, collector]) =>
          m.experimental("XTelemetryPolicy", name, {
            targetRefs: [{ group: GATEWAY_GROUP, kind: "Gateway", name: "main" }],
            tracing: { mode: "Enabled", provider: { backendRef: { name: collector, port: 80 } } },
          }),
        ),
        fc.tuple(key("outer"), one(80, 81)).map(([name, number]) =>
          m.experimental("XBackend", name, {
            type: "ExternalHostname",
            externalHostname: { hostname: "outer.example" },
            port: { number },
          }),
        ),
        fc.tuple(key("ca"), one(pairA.cert, pairB.cert, "no")).map((args) => m.authority(...args)),
        fc
          .tuple(key("x", "y"), one({}, { port: 81 }, { protocol: "UDP" }, { appProtocol: "kubernetes.io/h2c" }))
          .map((args) => m.service(...args)),
        fc
          .tuple(
            key("x", "y"),
            fc.record({ address: one("192.0.2.1", "2001:db8::1"), port: one(1, 2) }),
            one({}, { ready: false, serving: true }),
            one("", "-2"),
          )
          .map((args) => m.slice(...args)),
        fc.tuple(key("tls"), one(pairA, pairB, { ...pairA, key: pairB.key })).map((args) => m.secret(...args)),
        fc
          .tuple(key("grant"), one(["HTTPRoute", "Service"], ["Gateway", "Secret"]), space)
          .map(([name, [from, to], where]) => m.grant(name, from!, where, to!)),
        fc.tuple(space, one({}, { open: "yes" })).map((args) => m.namespace(...args)),
      ),
      one(1, 2),
      one(undefined, { staff: "yes" }),
    )
    .map(([each, day, labels]): m.Manifest => ({
      ...each,
      metadata: { labels, ...each.metadata, creationTimestamp: `2026-01-0${day}T00:00:00Z` },
    }));

  const contents = (collections: object) =>
    Object.entries(collections).map(([name, each]: [string, Collection<unknown>]) => [
      name,
      Object.fromEntries(each.entries()),
    ]);
  const outputs = ({ ir, statuses, resources }: TestPipeline) => [ir, statuses, resources].map(contents);

  test("after any edits, the IR, the status and the xDS bytes are those of a fresh build in another order", () => {
    const edit = fc.record({ object, remove: one(false, false, false, true) });
    const leaving = m.labelled({ staff: "yes" }, m.route("r2", [m.rule("/a", "x")], { hostnames: ["a.example"] }));
    const start = [
      m.gatewayClass("postern"),
      m.gateway("main", [m.http(80), m.https(443, ["tls"])]),
      m.route("r1", [m.rule("/", "x", { name: "rule-0" })], { hostnames: ["a.example"] }),
      credentials("credentials", "a:1"),
      m.trafficPolicy("p1", "Gateway/main", {
        rateLimits: [{ requests: 1 }],
        exemptNamespaces: ["default"],
        httpsRedirect: {},
      }),
      leaving,
      m.trafficPolicy("p2", "HTTPRoute/r2", {
        apiKeys: { secretRef: { name: "credentials" }, identityHeader: "x-client" },
      }),
      m.selectingPolicy("selecting", { staff: "yes" }, { ip: { deny: ["192.0.2.3"] } }),
      m.service("x"),
      m.service("team/y"),
      m.secret("tls", pairA),
    ];
    const reached = { traffic: 0, accessListener: 0, conflict: 0, exemption: 0, redirect: 0, missingTarget: 0 };
    fc.assert(
      fc.property(
        fc.array(fc.array(edit, { minLength: 1, maxLength: 4 }), { minLength: 5, maxLength: 15 }),
        (batches) => {
          const pipeline = createTestPipeline();
          const objects = new Map<string, m.Manifest>();
          const idOf = ({ kind, metadata }: m.Manifest) => `${kind}/${metadata.namespace}/${metadata.name}`;
          for (const batch of [
            start.map((each) => ({ object: each, remove: false })),
            [{ object: leaving, remove: true }],
            ...batches,
          ]) {
            const last = [...new Map(batch.map((each) => [idOf(each.object), each])).values()];
            for (const each of last) {
              if (each.remove) objects.delete(idOf(each.object));
              else objects.set(idOf(each.object), each.object);
            }
            pipeline.graph.flush();
            const memory = [...pipeline.memory.entries()];
            pipeline.change(
              last.filter(({ remove }) => !remove).map((each) => each.object),
              last.filter(({ remove }) => remove).map((each) => each.object),
            );
            const fresh = createTestPipeline();
            for (const [policy, remembered] of memory) fresh.memory.set(policy, remembered);
            fresh.change([...objects.values()].reverse());
            // The matcher takes most of the time if it has to compare bytes.
            if (!isDeepStrictEqual(outputs(pipeline), outputs(fresh)))
              expect(outputs(pipeline)).toEqual(outputs(fresh));
            const rules = [...pipeline.ir.virtualHosts.entries()].flatMap(([, host]) => host.rules);
            if (rules.some(({ action }) => action.type === "forward")) reached.traffic++;
            if (pipeline.ir.accessListeners.size > 0) reached.accessListener++;
            if (JSON.stringify([...pipeline.statuses.TrafficPolicy.entries()]).includes("The older policy"))
              reached.conflict++;
            if (rules.some(({ skippedChecks }) => skippedChecks)) reached.exemption++;
            if (rules.some(({ match }) => match.insecure)) reached.redirect++;
            if (rules.some(({ inherited }) => inherited)) reached.missingTarget++;
          }
        },
      ),
      { numRuns: 50 },
    );
    // The generator must reach states that are worth comparing.

    expect(Object.entries(reached).filter(([, count]) => count === 0)).toEqual([]);
  });
});
