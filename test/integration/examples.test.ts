// Runs each example as it is, with a server where it expects one. The quick start has a test of its own.
import { createSocket } from "node:dgram";
import { once } from "node:events";
import { readdirSync } from "node:fs";
import { createServer as createHttp, type RequestListener } from "node:http";
import { createServer as createHttps } from "node:https";
import { join } from "node:path";
import { Client, credentials, Server, ServerCredentials, status } from "@grpc/grpc-js";
import { expect, test } from "vitest";
import { selfSigned } from "../support/certificates.ts";
import * as m from "../support/manifests.ts";
import { forThisTest, ROOT, startPostern, toYaml } from "../support/postern.ts";
import { askUdp, reach, send } from "../support/traffic.ts";

const pair = await selfSigned("localhost");

async function listen(name: string, port: number, tls = false): Promise<void> {
  const answer: RequestListener = (_, response) => response.setHeader("x-backend", name).end();
  const server = (tls ? createHttps(pair, answer) : createHttp(answer)).listen(port, "127.0.0.1");
  await once(server, "listening");
  await forThisTest({ stop: () => server.close().closeAllConnections() });
}

const CHECKS: Record<string, () => Promise<void>> = {
  async canary() {
    await Promise.all([listen("stable", 3002), listen("canary", 3003)]);
    expect(await reach(8083, "/", { headers: { "x-canary": "always" } })).toBe("canary");
    const results: unknown[] = [];
    for (let count = 0; count < 300; count++) results.push(await reach(8083));
    expect(new Set(results)).toEqual(new Set(["stable", "canary"]));
    expect(results.filter((each) => each === "canary").length).toBeLessThan(90);
  },

  async grpc() {
    const same = (bytes: Buffer) => bytes;
    const server = new Server();
    server.register(
      "/helloworld.Greeter/SayHello",
      (_: unknown, reply: (error: null, bytes: Buffer) => void) => reply(null, Buffer.from("hello")),
      same,
      same,
      "unary",
    );
    await new Promise((resolve) => server.bindAsync("127.0.0.1:9051", ServerCredentials.createInsecure(), resolve));
    const client = new Client("127.0.0.1:8081", credentials.createInsecure());
    await forThisTest({ stop: () => (client.close(), server.forceShutdown()) });
    const call = (path: string) =>
      new Promise((resolve) =>
        client.makeUnaryRequest(path, same, String, Buffer.alloc(0), (error, reply) => resolve(error?.code ?? reply)),
      );
    expect([await call("/helloworld.Greeter/SayHello"), await call("/other.Service/Call")]).toEqual([
      "hello",
      status.UNIMPLEMENTED,
    ]);
  },

  async https() {
    await listen("site", 3001);
    expect((await send(8082, "/page")).headers.location).toBe("https://127.0.0.1:8443/page");
    expect(await reach(8443, "/page", { servername: "localhost" })).toBe("site");
  },

  async tcp() {
    await listen("postgres", 5432);
    expect(await reach(15432)).toBe("postgres");
  },

  async "tls-passthrough"() {
    await listen("secure", 3443, true);
    expect([
      await reach(9443, "/", { servername: "secure.localhost" }),
      await reach(9443, "/", { servername: "other" }),
    ]).toEqual(["secure", 0]);
  },

  async udp() {
    const server = createSocket("udp4").bind(5300, "127.0.0.1");
    server.on("message", (_, peer) => server.send("dns", peer.port, peer.address));
    await forThisTest({ stop: () => server.close() });
    await expect.poll(() => askUdp(15300)).toBe("dns");
  },
};

test.each(readdirSync(join(ROOT, "examples")).filter((name) => name !== "quickstart"))("examples/%s", async (name) => {
  const postern = await forThisTest(
    startPostern(["run", join(ROOT, "examples", name), "-"], { stdin: toYaml([m.secret("site", pair)]) }),
  );
  await expect.poll(postern.summary).toMatch(/^Gateway \S+\n(.* ready\n)+$/);
  await CHECKS[name]!();
});
