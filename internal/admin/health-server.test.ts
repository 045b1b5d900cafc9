import { once } from "node:events";
import { type AddressInfo, connect } from "node:net";
import { Registry } from "prom-client";
import { expect, onTestFinished, test } from "vitest";
import { send } from "../../test/support/traffic.ts";
import type { ConnectionLimits } from "../xds/server/connection-limiter.ts";
import { createHealthServer } from "./health-server.ts";

async function start(limits: ConnectionLimits) {
  const server = createHealthServer(() => ({ unsynced: [], stale: [] }), new Registry(), limits);
  onTestFinished(() => server.close().closeAllConnections());
  await once(server.listen(0, "127.0.0.1"), "listening");
  const { port } = server.address() as AddressInfo;
  async function open(text = "") {
    const socket = connect(port, "127.0.0.1").on("error", () => {});
    socket.resume().write(text);
    await once(server, "connection");
    return socket;
  }
  return { port, open };
}

test("connections that send nothing cannot keep a probe out", async () => {
  const { port, open } = await start({ count: 3, lifetimeMs: 600_000 });
  const idle = [await open(), await open(), await open()];
  expect((await send(port, "/healthz")).body).toBe("ok\n");
  await expect.poll(() => idle.map(({ closed }) => closed), { timeout: 30_000 }).toEqual([true, false, false]);
});

test("a connection that sends nothing, or half a request, is closed in time", async () => {
  const { open } = await start({ count: 3, lifetimeMs: 100 });
  const slow = [await open(), await open("GET /healthz HTTP/1.1\r\n")];
  await expect.poll(() => slow.map(({ closed }) => closed), { timeout: 30_000 }).toEqual([true, true]);
});
