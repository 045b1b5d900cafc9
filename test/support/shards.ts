// Gateways whose proxy holds their routes in shards.
import { expect, vi } from "vitest";
import { derive } from "../../internal/collection/derive.ts";
import { expand } from "../../internal/collection/expand.ts";
import { keyIn } from "../../internal/ir/keys.ts";
import { buildResources } from "../../internal/xds/encode/resources.ts";
import type { XdsServer } from "../../internal/xds/server/server.ts";
import * as m from "./manifests.ts";
import { createTestPipeline } from "./pipeline.ts";
import { requestsTo, site } from "./policies.ts";
import { freePort } from "./ports.ts";
import { forThisTest, PATIENCE } from "./postern.ts";
import { startBackend } from "./traffic.ts";
import { startEnvoy, startXds } from "./xds.ts";

/** How a proxy holds a route configuration. */
export type Form = "whole" | "shards";

/** Routes to the backend "a" for the hosts PREFIX-0.example and so on. `count` is a multiple of 16. */
export const manyHosts = (prefix: string, count: number) =>
  Array.from({ length: count / 16 }, (_, route) =>
    m.route(`${prefix}-${route}`, [m.rule("/", "a")], {
      hostnames: Array.from({ length: 16 }, (_, index) => `${prefix}-${route * 16 + index}.example`),
    }),
  );

/** Resolves when the server's one proxy has answered for every change, as `postern wait` would. */
export const caughtUp = (server: XdsServer) =>
  vi.waitFor(() => expect(server.proxies().map(({ state }) => state !== "behind")).toEqual([true]), {
    ...PATIENCE,
    interval: 5,
  });

/** Serves manifests with a real Envoy that holds every route configuration in shards, however few hosts it has. */
export async function serveInShards(manifests: readonly m.Manifest[]) {
  const pipeline = createTestPipeline({ source: "files" });
  const { ir } = pipeline;
  const keys = expand("chainKeys", [ir.virtualHosts], (host) => [keyIn(host.gateway, host.routeConfiguration)], String);
  const largeRouteConfigurations = derive("allLarge", keys, () => ({ hasShards: true, startsSharding: true }));
  const xds = await startXds(buildResources({ ...ir, largeRouteConfigurations }));
  const envoy = await startEnvoy(xds.port, "delta");
  let current: readonly m.Manifest[] = [];
  /** Replaces all the manifests, and waits until the proxy has accepted them. */
  async function apply(next: readonly m.Manifest[]): Promise<void> {
    pipeline.change([m.gatewayClass("postern"), ...next], current);
    current = next;
    xds.server.open();
    await caughtUp(xds.server);
    await expect.poll(() => envoy.stat("listener_manager.workers_started")).toBe(1);
    expect(xds.logs).toEqual([]);
  }
  await apply(manifests);
  expect(await envoy.stat(String.raw`scoped_rds\..*all_scopes`)).toBeGreaterThan(0);
  return { apply, nacks: () => xds.logs.length };
}

/** As much of `startPolicyGateway` as the generated spellings need, with the routes in shards. */
export async function startShardedPolicyGateway() {
  const [port, web] = [await freePort(), await forThisTest(startBackend("web"))];
  const base = [m.gateway("main", [m.http(port)]), ...m.backedService("web", web), site("first")];
  const { apply } = await serveInShards(base);
  return {
    web,
    apply: (more: readonly m.Manifest[]) => apply([...base, ...more]),
    get: requestsTo(port),
  };
}
