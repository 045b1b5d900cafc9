// The gRPC project's own web client, in Chromium, calls a real gRPC server through a GRPCRoute with no policy.
// The page is of another origin, so the browser holds the proxy to CORS.
import { once } from "node:events";
import { createServer } from "node:http";
import { Metadata, Server, ServerCredentials, type ServerWritableStream, status } from "@grpc/grpc-js";
import type { handleUnaryCall } from "@grpc/grpc-js";
import { buildSync } from "esbuild";
import type { Browser, Page } from "playwright-core";
import { afterAll, beforeAll, describe, expect, test, vi } from "vitest";
import { launchBrowser } from "../support/browser.ts";
import { selfSigned } from "../support/certificates.ts";
import * as m from "../support/manifests.ts";
import { freePort } from "../support/ports.ts";
import { PATIENCE, type Postern, ROOT, runManifests } from "../support/postern.ts";
import { reach } from "../support/traffic.ts";

const [port, tlsPort, grpcPort, pagePort] = [await freePort(), await freePort(), await freePort(), await freePort()];

/** Gives the page `call`, which notes in `seen` what the library reports, and `cancel`. Messages are plain text. */
const CLIENT = `
import { GrpcWebClientBase, MethodDescriptor } from "grpc-web";

window.call = (url, format, type, message) => {
  const seen = (window.seen = { messages: [] });
  const encode = (text) => new TextEncoder().encode(text);
  const decode = (bytes) => ({ text: new TextDecoder().decode(bytes) });
  const method = new MethodDescriptor(new URL(url).pathname, type, Object, Object, encode, decode);
  const args = [url, message, { authorization: "Bearer token" }, method];
  const client = new GrpcWebClientBase({ format });
  const onMessage = (answer) => answer && seen.messages.push(answer.text);
  const onError = (error) => error && (seen.error = { code: error.code, message: error.message, metadata: error.metadata });
  const stream =
    type === "unary"
      ? client.rpcCall(...args, (error, answer) => (onError(error), onMessage(answer)))
      : client.serverStreaming(...args).on("data", onMessage).on("error", onError);
  stream.on("metadata", (headers) => (seen.headers = headers)).on("status", (status) => (seen.status = status));
  window.cancel = () => stream.cancel();
};`;

const metadata = (entries: Record<Buffer, Buffer>) => Metadata.fromHttp2Headers(entries);
const echo: handleUnaryCall<Buffer, Buffer> = (call, reply) => {
  call.sendMetadata(metadata({ "x-caller": String(call.metadata.get("authorization")) }));
  reply(null, call.request, metadata({ "x-cost": "3" }));
};
const refuse: handleUnaryCall<Buffer, Buffer> = (_, reply) =>
  reply({ code: status.NOT_FOUND, details: "no order café", metadata: metadata({ "x-order": "7" }) });
const streams: ServerWritableStream<Buffer, Buffer>[] = [];

const grpc = new Server();
const same = (bytes: Buffer) => bytes;
grpc.register("/shop.Orders/Echo", echo, same, same, "unary");
grpc.register("/shop.Orders/Refuse", refuse, same, same, "unary");
grpc.register("/shop.Orders/Watch", (call: (typeof streams)[number]) => streams.push(call), same, same, "serverStream");
const site = createServer((_, response) => response.setHeader("content-type", "text/html").end("<title>Shop</title>"));

let postern: Postern;
let browser: Browser;
let page: Page;
beforeAll(async () => {
  await new Promise((resolve) => grpc.bindAsync(`127.0.0.1:${grpcPort}`, ServerCredentials.createInsecure(), resolve));
  await once(site.listen(pagePort, "127.0.0.1"), "listening");
  postern = await runManifests([
    m.gateway("main", [m.http(port), m.https(tlsPort, ["tls"])]),
    m.secret("tls", await selfSigned("localhost")),
    m.object("GRPCRoute", "orders", {
      parentRefs: [{ name: "main" }],
      rules: [{ matches: [{ method: { service: "shop.Orders" } }], backendRefs: [{ name: "orders", port: 80 }] }],
    }),
    ...m.backedService("orders", { address: "127.0.0.1", port: grpcPort }),
  ]);
  browser = await launchBrowser();
  page = await browser.newPage({ ignoreHTTPSErrors: true });
  await page.goto(`http://127.0.0.1:${pagePort}`);
  const { outputFiles } = buildSync({ stdin: { contents: CLIENT, resolveDir: ROOT }, bundle: true, write: false });
  await page.addScriptTag({ content: outputFiles[0]!.text });
  await vi.waitUntil(async () => (await reach(tlsPort, "/", { servername: "localhost" })) === 404, PATIENCE);
  await vi.waitUntil(async () => (await reach(port)) === 404, PATIENCE);
});
afterAll(async () => {
  await Promise.all([browser?.close(), postern?.stop()]);
  site.close();
  grpc.forceShutdown();
});

const seen = () => page.evaluate("seen");

describe.each([
  ["HTTP/1.1", `http://localhost:${port}`],
  ["HTTP/2", `https://localhost:${tlsPort}`],
])("over %s", (_, origin) => {
  const call = (method: string, format: string, type = "unary", message = "") =>
    page.evaluate(`call(...${JSON.stringify([`${origin}/shop.Orders/${method}`, format, type, message])})`);

  test.each(["binary", "text"])("a %s call carries its message, headers and trailers", async (format) => {
    const message = "é".repeat(100_001);
    await call("Echo", format, "unary", message);
    await expect.poll(seen).toMatchObject({
      headers: { "x-caller": "Bearer token" },
      status: { code: status.OK, metadata: { "x-cost": "3" } },
      messages: [message],
    });
  });

  test.each(["binary", "text"])("the page can read the error of a %s call", async (format) => {
    await call("Refuse", format);
    const error = { code: status.NOT_FOUND, message: "no order café", metadata: { "x-order": "7" } };
    await expect.poll(seen).toMatchObject({ error });
  });

  /** The library streams only in the text format. */
  async function watch(): Promise<(typeof streams)[number]> {
    await call("Watch", "text", "server_streaming");
    return vi.waitUntil(() => streams.pop(), PATIENCE);
  }

  test("each message of a stream arrives before the next is sent, and then its status", async () => {
    const stream = await watch();
    const messages = [];
    for (const message of ["a", "bb", "ccc"]) {
      stream.write(Buffer.from(message));
      messages.push(message);
      await expect.poll(seen).toMatchObject({ messages });
    }
    stream.emit("error", { code: status.ABORTED, details: "closed" });
    await expect.poll(seen).toMatchObject({ messages, error: { code: status.ABORTED, message: "closed" } });
  });

  test("the server learns that the page has cancelled a stream", async () => {
    const stream = await watch();
    expect(stream.cancelled).toBe(false);
    await page.evaluate("cancel()");
    await expect.poll(() => stream.cancelled).toBe(true);
  });
});
