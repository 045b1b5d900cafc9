// A real Envoy with two workers under the xDS server in the test's own process, for tests that edit policies and read stats.
import { expect } from "vitest";
import type { XdsProtocol } from "../../internal/xds/encode/bootstrap.ts";
import * as m from "./manifests.ts";
import { createTestPipeline } from "./pipeline.ts";
import { site } from "./policies.ts";
import { freePort } from "./ports.ts";
import { send } from "./traffic.ts";
import { startEnvoy, startXds } from "./xds.ts";

/** The route for NAME.test, and a policy on it that answers 200 to whoever passes its access rules. */
export const guarded = (name: string, spec: object) => [
  site(name, [{}]),
  m.trafficPolicy(name, `HTTPRoute/${name}`, { ...spec, respond: { statusCode: 200 } }),
];

/** Lasts until the end of the test. */
export async function startPolicyProxy(protocol: XdsProtocol = "delta") {
  const port = await freePort();
  const pipeline = createTestPipeline({ xdsProtocol: protocol, allowExternalBackends: true });
  pipeline.change([m.gatewayClass("postern"), m.gateway("main", [m.http(port)]), site("step", [{}])]);
  const xds = await startXds(pipeline.resources, 0, { graceMs: 1000 });
  xds.server.open();
  const envoy = await startEnvoy(xds.port, protocol);
  let step = 0;

  /** From 127.0.0.CLIENT, on a connection of its own. */
  const get = (name: string, headers: object = {}, client = 1, path = "/") =>
    send(port, path, { localAddress: `127.0.0.${client}`, headers: { host: `${name}.test`, ...headers } });

  return {
    port,
    pipeline,
    envoy,
    get,
    status: async (...request: Parameters<typeof get>) => (await get(...request)).status,
    /** Adds or replaces these, and waits until that is live. Routes are sent last, so it is once the step is. */
    async apply(manifests: readonly m.Manifest[]): Promise<void> {
      const respond = { statusCode: 200, body: String(++step) };
      pipeline.change([...manifests, m.trafficPolicy("step", "HTTPRoute/step", { respond })]);
      await expect.poll(async () => (await get("step")).body).toBe(respond.body);
      expect(envoy.errors).toEqual([]);
    },
  };
}
