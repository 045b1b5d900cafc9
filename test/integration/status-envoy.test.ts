// Holds `postern status` and `postern wait` against a real Envoy, on generated routes that compete and break in many ways.
import fc from "fast-check";
import { expect, test } from "vitest";
import { buildOverview } from "../../internal/inspect/overview/build.ts";
import { itemsIn, type RouteItem } from "../../internal/inspect/overview/model.ts";
import { narrow } from "../../internal/inspect/overview/narrow.ts";
import { assessObject } from "../../internal/inspect/rollout/assessment.ts";
import { selfSigned } from "../support/certificates.ts";
import * as m from "../support/manifests.ts";
import { createTestPipeline } from "../support/pipeline.ts";
import { freePort } from "../support/ports.ts";
import { forThisTest } from "../support/postern.ts";
import { send, startBackend } from "../support/traffic.ts";
import { startEnvoy, startXds } from "../support/xds.ts";

const SCENES = 60;
const HOSTS = ["a.shop.test", "b.shop.test", "c.shop.test", "other.test"];
const PATHS = ["/", "/x", "/x/y", "/z"];
/** Between them, these reach every match below that any request can. */
const REQUEST_PATHS = [...PATHS, "/other", "/x/other", "/x/y/other", "/z/other"];

const mostly = <T>(usual: T, ...others: T[]) =>
  fc.oneof({ weight: 4, arbitrary: fc.constant(usual) }, { weight: 1, arbitrary: fc.constantFrom(...others) });

const POLICIES: Record<string, object> = {
  open: { ip: { allow: ["127.0.0.0/8"] } },
  invalid: { basicAuth: { secretRef: { name: "missing" } } },
};

const routes = fc.array(
  fc.record({
    namespace: fc.constantFrom("default", "team"),
    listener: mostly("http", "https", "https", "typo"),
    hostnames: fc.constantFrom([], ["*.shop.test"], [HOSTS[0]!], [HOSTS[0]!], [HOSTS[1]!]),
    policy: mostly<string | undefined>(undefined, "open", "invalid"),
    rules: fc.array(
      fc.record({
        path: fc.record({ type: mostly("PathPrefix", "Exact"), value: fc.constantFrom(...PATHS) }),
        backend: mostly("web", "empty", "missing", "none"),
      }),
      { minLength: 1, maxLength: 2 },
    ),
  }),
  { minLength: 3, maxLength: 6 },
);
const scenes = fc.record({ routes, certificate: fc.constantFrom("good", "good", "single", "wrong", "missing") });

test("a route that is called live gets requests for each rule, and one that is called healthy serves them", async () => {
  const [port, tlsPort, web] = [await freePort(), await freePort(), await forThisTest(startBackend("web"))];
  const [good, wrong] = [await selfSigned("*.shop.test"), await selfSigned("other.test")];
  const single = await selfSigned(HOSTS[0]!);
  const pipeline = createTestPipeline();
  pipeline.change([
    m.gatewayClass("postern"),
    m.secret("good", good),
    m.secret("single", single),
    m.secret("wrong", wrong),
    ...["default", "team"].flatMap((each) => [...m.backedService(`${each}/web`, web), m.service(`${each}/empty`)]),
  ]);
  const xds = await startXds(pipeline.resources);
  xds.server.open();
  await startEnvoy(xds.port, "delta");

  const verdicts = { healthy: 0, notLive: 0, shadowed: 0, unhealthy: 0 };
  let earlier: m.Manifest[] = [];
  for (const [number, scene] of fc.sample(scenes, { numRuns: SCENES, seed: 22 }).entries()) {
    const allowedRoutes = { namespaces: { from: "All" } };
    const gateway = m.gateway("main", [
      m.http(port, { allowedRoutes }),
      m.https(tlsPort, [scene.certificate], { name: "https", hostname: "*.shop.test", allowedRoutes }),
    ]);
    const objects = scene.routes.flatMap(({ namespace, listener, hostnames, policy, rules }, index) => {
      const name = `s${number}-r${index}`;
      const written = rules.map(({ path, backend }, rule) => ({
        matches: [{ path }],
        backendRefs: backend === "none" ? [] : [{ name: backend, port: 80 }],
        filters: [
          {
            type: "RequestHeaderModifier",
            requestHeaderModifier: { set: [{ name: "x-rule", value: `${name}/${rule}` }] },
          },
        ],
      }));
      const parentRefs = [{ namespace: "default", name: "main", sectionName: listener }];
      return [
        m.route(`${namespace}/${name}`, written, { parentRefs, ...(hostnames.length > 0 && { hostnames }) }),
        ...(policy ? [m.trafficPolicy(`${namespace}/${name}`, `HTTPRoute/${name}`, POLICIES[policy]!)] : []),
      ];
    });
    pipeline.change([gateway, ...objects], earlier);
    earlier = objects;
    await expect.poll(() => xds.server.proxies().map(({ revision }) => revision)).toEqual([xds.server.revision]);

    // The rules that serve some request, for a client that verifies certificates.
    const serving = new Set<string>();
    const requests = HOSTS.flatMap((host) => REQUEST_PATHS.map((path) => ({ host, path })));
    const replies = requests.flatMap(({ host, path }) => [
      send(port, path, { headers: { host } }),
      send(tlsPort, path, {
        headers: { host },
        servername: host,
        ca: [good.cert, single.cert, wrong.cert],
        rejectUnauthorized: true,
      }),
    ]);
    for (const { seen } of await Promise.all(replies)) serving.add(String(seen?.headers["x-rule"]));

    const overview = buildOverview(pipeline);
    for (const [index, { namespace, rules, listener }] of scene.routes.entries()) {
      const name = `s${number}-r${index}`;
      const item = overview.routes.find(({ key }) => key === `${namespace}/${name}`) as RouteItem;
      // What `postern status` shows of the route: it, and what it leads to and from. A Gateway sums up its other listeners too.
      const shown = itemsIn(narrow(overview, ({ id }) => id === item.id)).filter(({ kind }) => kind !== "Gateway");
      const problems = shown.flatMap((each) => each.problems);
      const { problems: refusals, pending } = assessObject(pipeline, { kind: "HTTPRoute", namespace, name });
      const isLive = refusals.length + pending.length === 0;
      const served = rules.map((_, rule) => serving.has(`${name}/${rule}`));
      const context = JSON.stringify({ name, scene, problems, refusals });

      if (problems.length === 0) expect([isLive, ...served], context).not.toContain(false);
      // Live says nothing of endpoints or of what a certificate is for.
      const canServe =
        rules.every(({ backend }) => backend === "web") && (listener !== "https" || scene.certificate === "good");
      if (isLive && canServe) expect(served, context).toContain(true);
      const shadowed = item.problems.flatMap(
        (problem) => /^spec\.rules\[(\d)\] can never match/.exec(problem)?.[1] ?? [],
      );
      for (const rule of shadowed) expect(served[Number(rule)], context).toBe(false);

      verdicts[problems.length === 0 ? "healthy" : "unhealthy"]++;
      if (!isLive) verdicts.notLive++;
      if (shadowed.length > 0) verdicts.shadowed++;
    }
  }
  expect(Math.min(...Object.values(verdicts)), JSON.stringify(verdicts)).toBeGreaterThanOrEqual(10);
  expect(xds.logs).toEqual([]);
});
