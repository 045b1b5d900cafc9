// The drain of a proxy pod, which its preStop hook asks for, against the pod's own bootstrap.
import { once } from "node:events";
import { createServer, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { expect, test } from "vitest";
import { DRAIN_HEADER } from "../../internal/xds/encode/drain.ts";
import { HEALTH_PORT, METRICS_PORT } from "../../internal/xds/encode/pod-resources.ts";
import * as m from "../support/manifests.ts";
import { createTestPipeline } from "../support/pipeline.ts";
import { site } from "../support/policies.ts";
import { freePort } from "../support/ports.ts";
import { forThisTest } from "../support/postern.ts";
import { host, reach, send } from "../support/traffic.ts";
import { asInPod, DRAIN_SECRET, GATEWAY, startEnvoy, startXds } from "../support/xds.ts";

const POD_IP = "198.18.77.1";

const readiness = () => reach(HEALTH_PORT, "/ready", { host: POD_IP });
const drain = (headers: Record<string, string>) => send(METRICS_PORT, "/drain", { host: POD_IP, headers });

/** How often the script has slept. It does so for a quarter of a second at a time, by a request to this cluster. */
async function pauses(): Promise<number> {
  const { body } = await send(METRICS_PORT, "/metrics", { host: POD_IP });
  return Number(/^envoy_cluster_upstream_rq_total\{.*"pause".* (\d+)$/m.exec(body)?.[1]);
}

/** Starts a pod with one request in flight, which lasts until `backendResponse` is ended. */
async function startBusyPod(times: { delaySeconds: number; timeSeconds: number }) {
  const backend = createServer().listen(0, POD_IP);
  await forThisTest({ stop: () => backend.close().closeAllConnections() });
  await once(backend, "listening");
  const port = await freePort();
  const pipeline = createTestPipeline();
  pipeline.change([
    m.gatewayClass("postern"),
    m.gateway("main", [m.http(port)]),
    ...m.backedService("web", { address: POD_IP, port: (backend.address() as AddressInfo).port }),
    site("web"),
  ]);
  const xds = await startXds(pipeline.resources);
  xds.server.open();
  const envoy = await startEnvoy(xds.port, "delta", GATEWAY, asInPod(POD_IP, times));
  await expect.poll(readiness).toBe(200);

  const request = reach(port, "/", host("web.test"));
  const [, backendResponse] = await once(backend, "request");
  return { envoy, request, backendResponse: backendResponse as ServerResponse };
}

test("a drain takes the secret, fails the health check, and ends when the last request does", async () => {
  const { envoy, request, backendResponse } = await startBusyPod({ delaySeconds: 0, timeSeconds: 100 });
  expect([(await drain({})).status, (await drain({ [DRAIN_HEADER]: "guess" })).status]).toEqual([404, 404]);
  expect(await readiness()).toBe(200);

  const drained = drain({ [DRAIN_HEADER]: DRAIN_SECRET });
  await expect.poll(pauses).toBeGreaterThan(1);
  expect(await readiness()).toBe(503);
  backendResponse.writeHead(202).end();
  expect(await request).toBe(202);
  expect(await drained).toMatchObject({ status: 200, body: "drained" });
  expect(await pauses()).toBeLessThan(400);
  expect(envoy.errors).toEqual([]);
});

test("a drain waits out its delay, and then gives a request only its time", async () => {
  await startBusyPod({ delaySeconds: 1, timeSeconds: 2 });
  expect(await drain({ [DRAIN_HEADER]: DRAIN_SECRET })).toMatchObject({ status: 200, body: "drained" });
  expect(await pauses()).toBe(4 + 8);
});
