// What one stream may cost the server. The client is a plain one, since Envoy does none of this.
import { status } from "@grpc/grpc-js";
import { pino } from "pino";
import { expect, onTestFinished, test } from "vitest";
import { Graph } from "../../internal/collection/graph.ts";
import { Input } from "../../internal/collection/input.ts";
import { keyIn } from "../../internal/ir/keys.ts";
import { type Resource, versioned } from "../../internal/xds/resource.ts";
import { XdsServer } from "../../internal/xds/server/server.ts";
import { forThisTest } from "../support/postern.ts";
import { connectXds, type XdsClientOptions } from "../support/xds-client.ts";

const MIB = 1024 * 1024;
const gateway = "default/main";

async function start(timing?: ConstructorParameters<typeof XdsServer>[2]) {
  const graph = new Graph();
  const clusters = new Input<Resource>(graph, "clusters");
  const xds = new XdsServer({ clusters }, pino({ enabled: false }), timing);
  onTestFinished(() => xds.close());
  const refusals: string[] = [];
  xds.refusals.subscribe((reason) => refusals.push(reason));
  xds.open();
  const port = await xds.listen(0);
  return {
    xds,
    refusals,
    connect: (protocol: XdsClientOptions["protocol"], manner?: XdsClientOptions["manner"]) =>
      forThisTest(connectXds({ port, gateway, protocol, manner })),
    addCluster(name: string, size: number) {
      clusters.set(keyIn(gateway, name), { gateway, name, ...versioned(Buffer.alloc(size)) });
      graph.flush();
    },
  };
}

const names = (count: number, prefix: string) => Array.from({ length: count }, (_, i) => `${prefix}${i}`.padEnd(60));

test("a request above 64 MiB ends its stream, and says why", async () => {
  const client = await (await start()).connect("delta");
  client.subscribe("clusters", ["x".repeat(64 * MIB)]);
  await expect
    .poll(() => client.seen.status)
    .toMatchObject({ code: status.RESOURCE_EXHAUSTED, details: expect.stringContaining(`vs ${64 * MIB}`) });
});

test.each(["delta", "sotw"] as const)("a %s stream may name 100,000 resources, but not ever more", async (protocol) => {
  const { xds, refusals, connect, addCluster } = await start();
  addCluster("real", 1);
  const client = await connect(protocol, "silent");
  client.subscribe("clusters", ["real", ...names(100_000, "a")]);
  await expect.poll(() => client.seen).toEqual({ responses: 1, status: undefined });

  client.subscribe("clusters", names(110_000, "b"));
  await expect
    .poll(() => client.seen.status)
    .toMatchObject({ code: status.RESOURCE_EXHAUSTED, details: expect.stringContaining("32 MiB") });
  expect([refusals, xds.streamCount]).toEqual([["too-many-names"], 0]);
});

test("a proxy that stops reading loses its stream, so nothing piles up for it", async () => {
  const { xds, refusals, connect, addCluster } = await start({
    firstCdsRequestMs: 1,
    graceMs: 1,
    stallMs: 200,
    rememberMs: 0,
  });
  (await connect("sotw", "deaf")).subscribe("clusters");
  let count = 0;
  await expect
    .poll(() => {
      if (count < 100) addCluster(`c${count++}`, 100_000);
      return refusals;
    })
    .toEqual(["stalled"]);
  expect(xds.streamCount).toBe(0);
});
