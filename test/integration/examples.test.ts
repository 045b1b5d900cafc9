// Runs each example as it is, with a server where it expects one. The quick start has a test of its own, and so has the
// shared Gateway, which needs a cluster.
import { createSocket } from "node:dgram";
import { once } from "node:events";
import { readdirSync } from "node:fs";
import { createServer as createHttp, type RequestListener } from "node:http";
import { Agent, createServer as createHttps, type RequestOptions } from "node:https";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { connect } from "node:tls";
import { Client, credentials, Server, ServerCredentials, status } from "@grpc/grpc-js";
import { expect, test } from "vitest";
import { selfSigned } from "../support/certificates.ts";
import * as m from "../support/manifests.ts";
import { forThisTest, ROOT, spawnPostern, startPostern, toYaml } from "../support/postern.ts";
import { askUdp, host, reach, send } from "../support/traffic.ts";

const pair = await selfSigned("localhost");
const SECRET = { stdin: toYaml([m.secret("site", pair)]) };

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

  async shop() {
    await Promise.all([listen("pages", 3010), listen("api", 3011), listen("api-next", 3012)]);
    const ask = (path: string, headers = {}) =>
      reach(8086, path, { headers: { host: "shop.example.com", ...headers } });
    expect([await ask("/"), await ask("/api"), await ask("/api", { "x-canary": "always" })]).toEqual([
      "pages",
      "api",
      "api-next",
    ]);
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

  async "ingress-nginx"() {
    for (const address of ["127.0.0.1", "127.0.0.2"]) {
      const server = createHttp(({ headers }, response) =>
        response.writeHead(200, { "x-backend": address, server: "site/1.0" }).end(JSON.stringify({ headers })),
      );
      await once(server.listen(3004, address), "listening");
      await forThisTest({ stop: () => server.close().closeAllConnections() });
    }
    const secure = (headers: object, options: RequestOptions = {}) =>
      send(8444, "/", { servername: "localhost", headers: { host: "localhost", ...headers }, ...options });

    // Each of Envoy's threads has a turn of its own, and one connection has one thread.
    const agent = new Agent({ keepAlive: true, maxSockets: 1 });
    const turns: unknown[] = [];
    while (turns.length < 20) turns.push((await secure({}, { agent })).backend);
    agent.destroy();
    expect(turns.filter((each, index) => each === turns[index + 1])).toEqual([]);

    const plain = await send(8084, "/page?a", host("localhost"));
    expect(plain).toMatchObject({ status: 308, headers: { location: "https://localhost:8444/page?a" } });
    expect(plain.headers).not.toHaveProperty("strict-transport-security");

    const forwarded = {
      "x-real-ip": "127.0.0.1",
      "x-forwarded-for": "127.0.0.1",
      "x-forwarded-host": "localhost",
      "x-forwarded-port": "8444",
      "x-forwarded-proto": "https",
      "x-forwarded-scheme": "https",
      "x-scheme": "https",
    };
    const claims = [...Object.keys(forwarded), "proxy", "x_user"].map((name) => [name, "10.0.0.1"]);
    const { seen, headers } = await secure(Object.fromEntries(claims));
    expect(seen?.headers).toMatchObject({ ...forwarded, "x-request-id": expect.stringMatching(/^[\da-f-]{36}$/) });
    expect([seen?.headers["proxy"], seen?.headers["x_user"], headers.server]).toEqual([
      undefined,
      undefined,
      undefined,
    ]);
    expect(headers["strict-transport-security"]).toBe("max-age=31536000; includeSubDomains");

    for (const [bytes, expected] of [
      [2 ** 20, 200],
      [2 ** 20 + 1, 413],
    ])
      expect((await secure({ "content-length": bytes }, { method: "POST" })).status).toBe(expected);

    expect((await secure({}, { maxVersion: "TLSv1.2" })).status).toBe(200);
    const old = { minVersion: "TLSv1", maxVersion: "TLSv1.1", ciphers: "DEFAULT@SECLEVEL=0" } as const;
    expect((await secure({}, old)).body).toMatch(/alert protocol version/);

    const socket = connect({ host: "127.0.0.1", port: 8444, servername: "localhost", rejectUnauthorized: false });
    socket.write("GET / HTTP/1.0\r\nHost: localhost\r\n\r\n");
    expect(await text(socket)).toMatch(/^HTTP\/1.0 200/);

    // A test does not wait for a minute.
    const { stdout } = await spawnPostern(
      ["translate", join(ROOT, "examples/ingress-nginx"), "-", "--to", "xds"],
      SECRET,
    ).exited;
    expect(stdout.match(/\w*(idle|headers)_timeout: (60|75)s/g)).toEqual(
      expect.arrayContaining(["idle_timeout: 60s", "idle_timeout: 75s", "request_headers_timeout: 60s"]),
    );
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

test.each(readdirSync(join(ROOT, "examples")).filter((name) => !["quickstart", "shared-gateway"].includes(name)))(
  "examples/%s",
  async (name) => {
    const postern = await forThisTest(startPostern(["run", join(ROOT, "examples", name), "-"], SECRET));
    await expect.poll(postern.summary).toMatch(/^Dashboard \S+\nGateway \S+\n(.* ready\n)+$/);
    await CHECKS[name]!();
  },
);
