import { once } from "node:events";
import { createServer, type IncomingHttpHeaders } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import { Server, ServerCredentials } from "@grpc/grpc-js";
import { afterAll, beforeAll, expect, test, vi } from "vitest";
import * as m from "../support/manifests.ts";
import { freePort } from "../support/ports.ts";
import { PATIENCE, type Postern, runManifests } from "../support/postern.ts";
import { reach, send, startBackend } from "../support/traffic.ts";

const [port, filtered, grpcPort, nobody] = [await freePort(), await freePort(), await freePort(), await freePort()];
const overGrpc = await freePort();
const [a, admin] = [await startBackend("a"), await startBackend("admin")];

/** Lets in the users in the path's first segment, and sends anyone else to sign in. */
let asked: { url?: string; headers: IncomingHttpHeaders; body: string };
const auth = createServer(async (request, response) => {
  const { url, headers } = request;
  asked = { url, headers, body: await text(request) };
  const user = headers.authorization ?? "";
  if (url!.split("/")[1]!.split(",").includes(user))
    response.writeHead(200, { "x-user": user, "x-private": "1", "x-hop": "1", connection: "keep-alive, X-Hop" }).end();
  else response.writeHead(302, { location: "https://sign-in.test/", "set-cookie": "state=1" }).end();
}).listen(0, "127.0.0.1");
await once(auth, "listening");

// The bytes of a CheckResponse whose status has the code OK, and of one with PERMISSION_DENIED.
const [ALLOW, DENY] = [Buffer.from([0x0a, 0x00]), Buffer.from([0x0a, 0x02, 0x08, 0x07])];
/** A message's field with this number and contents, which are shorter than 128 bytes. */
const field = (number: number, ...parts: (Buffer | string)[]) => {
  const bytes = Buffer.concat(parts.map((each) => Buffer.from(each)));
  return Buffer.concat([Buffer.from([(number << 3) | 2, bytes.length]), bytes]);
};
// With ok_response.headers, which set X-Role.
const ALLOW_AS_STAFF = Buffer.concat([ALLOW, field(3, field(2, field(1, field(1, "x-role"), field(2, "staff"))))]);
const grpc = new Server();
const same = (bytes: Buffer) => bytes;
const check = ({ request }: { request: Buffer }, reply: (error: null, bytes: Buffer) => void) =>
  reply(null, request.includes("alice") ? ALLOW_AS_STAFF : DENY);
grpc.register("/envoy.service.auth.v3.Authorization/Check", check, same, same, "unary");
await new Promise((resolve) => grpc.bindAsync(`127.0.0.1:${grpcPort}`, ServerCredentials.createInsecure(), resolve));

const filter = (name: string, settings: object) => ({
  type: "ExternalAuth",
  externalAuth: { backendRef: { name, port: 80 }, ...settings },
});
const only = (users: string, http = {}, rest = {}, name = "auth") =>
  filter(name, { protocol: "HTTP", http: { path: `/${users}`, ...http }, ...rest });
const guarded = (path: string, ...filters: object[]) => m.rule(path, "a", { filters });
const as = (authorization: string, more = {}) => ({ headers: { authorization, ...more } });

let postern: Postern;
beforeAll(async () => {
  postern = await runManifests([
    m.gateway("main", [
      m.http(port),
      m.http(filtered, {
        name: "filtered",
        filters: { requests: [only("alice,bob,carol", { allowedResponseHeaders: ["X-User"] })] },
      }),
      m.http(overGrpc, { name: "grpc", filters: { requests: [filter("grpc", { protocol: "GRPC", grpc: {} })] } }),
      m.http(port, {
        name: "broken",
        hostname: "broken.test",
        filters: { requests: [only("alice", {}, {}, "missing")] },
      }),
    ]),
    ...m.backedService("a", a),
    ...m.backedService("admin", admin),
    ...m.backedService("auth", auth.address() as AddressInfo),
    ...m.backedService("grpc", { address: "127.0.0.1", port: grpcPort }),
    ...m.backedService("down", { address: "127.0.0.1", port: nobody }),
    m.route("web", [
      guarded("/unset", only("alice", { allowedResponseHeaders: ["X-User", "X-Role"] })),
      guarded("/http", only("alice", { allowedHeaders: ["X-Sent"], allowedResponseHeaders: ["X-User", "X-Hop"] })),
      guarded("/twice", only("alice,bob"), only("bob,carol")),
      guarded("/thrice", only("alice"), only("alice"), only("alice")),
      guarded("/body", only("alice", {}, { forwardBody: { maxSize: 10 } })),
      guarded("/grpc", filter("grpc", { protocol: "GRPC", grpc: {} })),
      guarded(
        "/both",
        only("alice", { allowedResponseHeaders: ["X-User"] }),
        filter("grpc", { protocol: "GRPC", grpc: {} }),
      ),
      guarded("/down", only("alice", {}, {}, "down")),
      guarded("/missing", only("alice", {}, {}, "missing")),
      guarded("/control", only("alice", { allowedResponseHeaders: ["Transfer-Encoding"] })),
      m.rule("/open", "a"),
      {
        matches: [
          { ...m.prefix("/open"), headers: [{ name: "X-User", type: "RegularExpression", value: "alice|bob" }] },
          { headers: [{ name: "X-User", value: "alice" }] },
        ],
        filters: [only("alice")],
        backendRefs: [{ name: "admin", port: 80 }],
      },
    ]),
  ]);
  await vi.waitFor(() => expect(postern.summary()).toMatch(/filtered .* ready/), PATIENCE);
});
afterAll(async () => {
  await postern.stop();
  for (const each of [a, admin]) each.stop();
  auth.close().closeAllConnections();
  grpc.forceShutdown();
});

test("only the listed headers travel, in either direction", async () => {
  const { seen } = await send(port, "/http?q=1", as("alice", { "x-sent": "1", cookie: "private", "x-user": "forged" }));
  expect(asked).toMatchObject({ url: "/alice/http?q=1", headers: { "x-sent": "1" } });
  expect([asked.headers.cookie, seen?.headers["x-user"], seen?.headers["x-private"]]).toEqual([
    undefined,
    "alice",
    undefined,
  ]);
  await send(port, "/twice", as("bob", { cookie: "private" }));
  expect(asked.headers.cookie).toBeUndefined();
});

test("a listed header that the server does not set is not the client's to set", async () => {
  const { seen } = await send(port, "/unset", as("alice", { "x-role": "admin", "x-user": "root" }));
  expect([seen?.headers["x-user"], seen?.headers["x-role"]]).toEqual(["alice", undefined]);
  expect(asked.headers["x-postern-listed"]).toBeUndefined();
});

test("beside those, a gRPC server's header reaches the backend, and the client's does not", async () => {
  const { seen } = await send(port, "/grpc", as("alice", { "x-role": "admin", "x-user": "root" }));
  expect([seen?.headers["x-role"], seen?.headers["x-user"]]).toEqual(["staff", undefined]);
});

test("a listener's gRPC filter does not let the client's header through to the backend", async () => {
  const { backend, seen } = await send(overGrpc, "/open", as("alice", { "x-user": "root" }));
  expect([backend, seen?.headers["x-user"]]).toEqual(["a", undefined]);
});

test("a gRPC server that gets a header from another filter gets it from no client", async () => {
  const forged = as("bob", { "x-user": "alice" });
  expect([await reach(port, "/grpc", forged), await reach(overGrpc, "/open", forged)]).toEqual([403, 403]);
});

test("a header that the answer's Connection names is not copied", async () => {
  const { headers } = (await send(port, "/http", as("alice"))).seen!;
  expect([headers["x-user"], headers["x-hop"]]).toEqual(["alice", undefined]);
});

test("a sign-in redirect reaches the browser", async () => {
  expect(await send(port, "/http", as("bob"))).toMatchObject({
    status: 302,
    headers: { location: "https://sign-in.test/", "set-cookie": ["state=1"] },
  });
});

test.each([
  ["/twice", "alice", 302],
  ["/twice", "bob", "a"],
  ["/twice", "carol", 302],
  ["/thrice", "alice", 500],
  ["/grpc", "alice", "a"],
  ["/grpc", "bob", 403],
  ["/down", "alice", 403],
  ["/missing", "alice", 500],
  ["/control", "alice", 500],
  ["/open", "nobody", "a"],
])("%s as %s gives %s", async (path, user, expected) => {
  expect(await reach(port, path, as(user))).toBe(expected);
});

test("the body is forwarded up to its limit", async () => {
  const post = (body: string) => send(port, "/body", { method: "POST", ...as("alice") }, body);
  expect([(await post("short")).backend, asked.body]).toEqual(["a", "short"]);
  expect((await post("longer than ten bytes")).status).toBe(413);
});

test.each([
  ["/open", "nobody", 302],
  ["/open", "carol", "a"],
  ["/open", "alice", "admin"],
  ["/open", "bob", 302],
  ["/unmatched", "alice", "admin"],
  ["/unmatched", "carol", 404],
])(
  "after a listener's filter, %s as %s meets the checks of the route that it ends up on: %s",
  async (path, user, expected) => {
    expect(await reach(filtered, path, as(user))).toBe(expected);
  },
);

test("a listener whose filter is broken is closed, and its requests reach no other", async () => {
  expect(await reach(port, "/open", as("alice", { host: "broken.test" }))).toBe(500);
  expect(await postern.metric("postern_xds_nacks_total")).toBe(0);
});
