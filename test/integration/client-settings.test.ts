// Each ProxyConfig of docs/clients.md, and a few more, on a Gateway of its own.
import { once } from "node:events";
import { Agent } from "node:http";
import { connect as connectHttp2 } from "node:http2";
import { type AddressInfo, connect, createServer, type Socket } from "node:net";
import { Duplex } from "node:stream";
import { type ConnectionOptions, connect as connectTls } from "node:tls";
import { afterAll, beforeAll, describe, expect, test, vi } from "vitest";
import { CIPHERS } from "../../api/v1alpha1/clients.ts";
import { rsa, selfSigned } from "../support/certificates.ts";
import * as m from "../support/manifests.ts";
import { manifestsIn } from "../support/pages.ts";
import { freePort } from "../support/ports.ts";
import { PATIENCE, type Postern, runManifests } from "../support/postern.ts";
import { openSocket, reach, send, startBackend } from "../support/traffic.ts";

const [BALANCER, STRANGER, OFFICE] = ["192.0.2.10", "192.0.2.12", "203.0.113.99"];
const CONFIGS = [
  ...manifestsIn("clients.md"),
  // Several tests wait for the proxy to close a connection.
  m.proxyConfig("plain", { timeouts: { close: "1s" } }),
  m.proxyConfig("keep", { http: { escapedSlashes: "Keep" } }),
  m.proxyConfig("strict", {
    timeouts: { close: "1s" },
    clientAddress: { proxyProtocol: { mode: "Optional" }, trustedRanges: ["198.51.100.0/24", "198.51.100.9/24"] },
    tls: { minVersion: "TLSv1.0", maxVersion: "TLSv1.2" },
    http: { escapedSlashes: "Reject", underscoreHeaders: "Reject", http10: { enabled: true } },
  }),
  // Apart, so that no timeout can pass for another.
  m.proxyConfig("curt", { timeouts: { handshake: "1s" } }),
  m.proxyConfig("hasty", { timeouts: { close: "1s", requestHeaders: "1s", connectionAge: "1s", tcpIdle: "1s" } }),
  m.proxyConfig("small", {
    timeouts: { close: "1s", requestIdle: "1s", connectionIdle: "1s" },
    limits: { connections: 4 },
  }),
  m.proxyConfig("all-ciphers", { tls: { ciphers: CIPHERS } }),
];

const ports: Record<string, Record<"http" | "https" | "tcp" | "tls", number>> = {};
for (const { metadata } of CONFIGS)
  ports[metadata.name] = {
    http: await freePort(),
    https: await freePort(),
    tcp: await freePort(),
    tls: await freePort(),
  };
const at = (name: string) => ports[name]!;

const [app, admin] = [await startBackend("app"), await startBackend("admin")];
const silent = createServer((socket) => socket.on("error", () => {}).resume()).listen(0, "127.0.0.1");
await once(silent, "listening");

function site(name: string): m.Manifest[] {
  const { http, https, tcp, tls } = at(name);
  const listeners = [
    m.http(http),
    m.https(https, ["ecdsa", "rsa"]),
    { name: "tcp", protocol: "TCP", port: tcp },
    { name: "tls", protocol: "TLS", port: tls, tls: { mode: "Terminate", certificateRefs: [{ name: "ecdsa" }] } },
  ];
  const parentRefs = [{ name }];
  const rules = [{ backendRefs: [{ name: "app", port: 80 }] }];
  return [
    // As in a pod, where IPv4 clients arrive on an IPv6 socket.
    m.gateway(name, listeners, { infrastructure: m.parametersRef(name), addresses: [{ value: "::" }] }),
    m.route(name, [m.rule("/", "app"), m.rule("/admin", "admin"), m.rule("/silent", "silent")], { parentRefs }),
    m.object("TCPRoute", name, { parentRefs, rules }),
    m.object("TLSRoute", name, { parentRefs, rules, hostnames: ["a.test"] }),
  ];
}

let postern: Postern;
beforeAll(async () => {
  postern = await runManifests([
    m.gatewayClass("postern", m.parametersRef("logged", "default")),
    m.proxyConfig("logged", { accessLog: { enabled: true, extraFields: ["peer"] } }),
    m.secret("ecdsa", await selfSigned("a.test")),
    m.secret("rsa", await selfSigned("a.test", rsa(2048))),
    ...m.backedService("app", app),
    ...m.backedService("admin", admin),
    ...m.backedService("silent", silent.address() as AddressInfo),
    m.route("guarded", [m.rule("/guarded", "admin")], {
      parentRefs: ["plain", "keep", "ranges", "hops", "proxy-protocol"].map((name) => ({ name })),
    }),
    m.trafficPolicy("office", "HTTPRoute/guarded", { ip: { allow: [OFFICE] } }),
    ...CONFIGS,
    ...Object.keys(ports).flatMap(site),
  ]);
  await vi.waitFor(
    () => expect(postern.summary().match(/ ready/g), postern.summary()).toHaveLength(4 * CONFIGS.length),
    PATIENCE,
  );
}, 120_000);
afterAll(async () => {
  await postern.stop();
  for (const each of [app, admin]) each.stop();
  silent.close();
});

/** All that the other side sends until it closes. */
function answer(socket: Socket): Promise<string> {
  let received = "";
  socket.on("error", () => {}).on("data", (chunk) => (received += chunk));
  return new Promise((resolve) => socket.on("close", () => resolve(received)));
}

function dial(port: number, bytes: string | Buffer = "", localAddress?: string): Socket {
  const socket = connect({ host: "127.0.0.1", port, localAddress }).on("error", () => {});
  socket.write(bytes);
  return socket;
}

const get = (path = "/", headers = "") => `GET ${path} HTTP/1.1\r\nHost: a.test\r\nConnection: close\r\n${headers}\r\n`;
const statusOf = async (socket: Socket) => Number((await answer(socket)).split(" ")[1] ?? 0);

const v1 = (client: string) => `PROXY TCP4 ${client} 192.0.2.1 1234 80\r\n`;

let requests = 0;

describe.concurrent("the client's address", () => {
  test.each([
    ["plain", BALANCER, "203.0.113.1", BALANCER, "http"],
    ["ranges", STRANGER, "203.0.113.1", STRANGER, "http"],
    ["ranges", STRANGER, `203.0.113.1, ${BALANCER}`, STRANGER, "http"],
    ["ranges", BALANCER, "203.0.113.1", "203.0.113.1", "https"],
    ["ranges", BALANCER, "10.6.6.6, 203.0.113.1, 2001:db8:aa::1, 192.0.2.11", "203.0.113.1", "https"],
    ["ranges", BALANCER, "10.6.6.6, nonsense", "::", "https"],
    ["hops", BALANCER, "10.6.6.6, 203.0.113.1, 198.51.100.1", "203.0.113.1", "https"],
    ["hops", BALANCER, "10.6.6.6", BALANCER, "https"],
  ])("with %s, from %s, for %s, is %s over %s", async (name, localAddress, forwarded, client, scheme) => {
    const path = `/${requests++}`;
    const headers = { "x-forwarded-for": forwarded, "x-forwarded-proto": "https" };
    const { seen } = await send(at(name).http, path, { localAddress, headers });
    expect(seen?.headers).toMatchObject({
      "x-forwarded-for": `${forwarded},${localAddress}`,
      "x-forwarded-proto": scheme,
    });
    expect(await postern.accessLog(path)).toMatchObject({ client, peer: localAddress });
  });

  test.each([
    [BALANCER, "203.0.113.2"],
    [STRANGER, STRANGER],
  ])("over HTTPS from %s is %s, and Envoy's own headers cannot be forged", async (localAddress, client) => {
    const path = `/${requests++}`;
    const own = ["x-envoy-original-path", "x-envoy-original-host", "x-envoy-external-address", "x-envoy-internal"];
    const headers = { "x-forwarded-for": "203.0.113.2", ...Object.fromEntries(own.map((name) => [name, "forged"])) };
    const { backend, body } = await send(at("ranges").https, path, { localAddress, headers, servername: "a.test" });
    expect([backend, body]).toEqual(["app", expect.not.stringContaining("forged")]);
    expect(await postern.accessLog(path)).toMatchObject({ client });
  });
});

test.each([
  ["plain", BALANCER, "", OFFICE, 403],
  ["ranges", BALANCER, "", OFFICE, 200],
  ["ranges", BALANCER, "", `${OFFICE}, 10.6.6.6`, 403],
  ["ranges", STRANGER, "", OFFICE, 403],
  ["hops", BALANCER, "", `${OFFICE}, 198.51.100.1`, 200],
  ["hops", BALANCER, "", `${OFFICE}, 10.6.6.6, 198.51.100.1`, 403],
  ["proxy-protocol", BALANCER, OFFICE, "10.6.6.6", 200],
  ["proxy-protocol", BALANCER, "10.6.6.6", OFFICE, 403],
])(
  "with %s, an IP list gives a request from %s, with the PROXY source %j, for %s a %i",
  async (name, from, source, forwarded, status) => {
    const request = (source && v1(source)) + get("/guarded", `X-Forwarded-For: ${forwarded}\r\n`);
    expect(await statusOf(dial(at(name).http, request, from))).toBe(status);
  },
);

describe.concurrent("the PROXY protocol", () => {
  const v2 = (client: string) =>
    Buffer.from([
      ...Buffer.from("\r\n\r\n\0\r\nQUIT\n"),
      0x21,
      0x11,
      0,
      12,
      ...client.split(".").map(Number),
      192,
      0,
      2,
      1,
      4,
      0,
      0,
      80,
    ]);

  async function ask(listener: "http" | "https" | "tcp" | "tls", header: string | Buffer, from: string) {
    const raw = dial(at("proxy-protocol")[listener], "", from);
    await new Promise((resolve) => raw.write(header, resolve));
    const isTls = listener === "https" || listener === "tls";
    const socket = isTls ? connectTls({ socket: raw, servername: "a.test", rejectUnauthorized: false }) : raw;
    socket.write(get("/", "X-Forwarded-For: 10.6.6.6\r\n"));
    return statusOf(socket);
  }

  test.each([
    ["http", "203.0.113.11", v1],
    ["https", "203.0.113.12", v2],
    ["tcp", "203.0.113.13", v2],
    ["tls", "203.0.113.14", v1],
  ] as const)(
    "names the client on a %s listener, and only the load balancer may speak it",
    async (listener, client, header) => {
      expect(await ask(listener, header(client), BALANCER)).toBe(200);
      expect(await ask(listener, header("10.6.6.6"), STRANGER)).toBe(0);
      expect(await ask(listener, header(BALANCER), STRANGER)).toBe(0);
      expect(await ask(listener, "", BALANCER)).toBe(0);
      expect(await postern.accessLog(client)).toMatchObject({ client, peer: BALANCER });
    },
  );

  test("is refused unless it is on, and may be left out if it is optional", async () => {
    expect(await statusOf(dial(at("plain").http, v1("10.6.6.6") + get()))).toBe(400);
    expect(await statusOf(dial(at("strict").http, get()))).toBe(200);
  });

  test.each([
    ["198.51.100.1", "203.0.113.21"],
    ["203.0.113.22", "203.0.113.22"],
  ])("decides whether X-Forwarded-For is believed: through %s the client is %s", async (sender, client) => {
    const path = `/${requests++}`;
    await answer(dial(at("strict").http, v1(sender) + get(path, "X-Forwarded-For: 203.0.113.21\r\n")));
    expect(await postern.accessLog(path)).toMatchObject({ client });
  });
});

describe("TLS", () => {
  const shakes = (port: number, options: ConnectionOptions) => {
    const socket = connectTls({ host: "127.0.0.1", port, servername: "a.test", rejectUnauthorized: false, ...options });
    return once(socket, "secureConnect")
      .then(
        () => true,
        () => false,
      )
      .finally(() => socket.destroy());
  };

  test.each([
    ["plain", ["TLSv1.2", "TLSv1.3"]],
    ["modern-tls", ["TLSv1.3"]],
    ["strict", ["TLSv1", "TLSv1.1", "TLSv1.2"]],
  ])("with %s has the versions %j", async (name, expected) => {
    for (const port of [at(name).https, at(name).tls]) {
      const served = [];
      for (const version of ["TLSv1", "TLSv1.1", "TLSv1.2", "TLSv1.3"] as const)
        if (await shakes(port, { minVersion: version, maxVersion: version, ciphers: "DEFAULT@SECLEVEL=0" }))
          served.push(version);
      expect(served).toEqual(expected);
    }
  });

  test.each([
    ["plain", "ECDHE-RSA-AES128-GCM-SHA256", true],
    ["plain", "ECDHE-RSA-AES128-SHA", false],
    ["modern-tls", "ECDHE-RSA-AES128-GCM-SHA256", false],
    ["ciphers", "ECDHE-RSA-AES128-GCM-SHA256", false],
    ["ciphers", "ECDHE-RSA-AES256-GCM-SHA384", true],
    ["ciphers", "ECDHE-ECDSA-AES256-GCM-SHA384", true],
  ])("with %s takes %s: %s", async (name, ciphers, expected) => {
    expect(await shakes(at(name).https, { maxVersion: "TLSv1.2", ciphers })).toBe(expected);
  });

  test("works with each cipher that the schema admits", async () => {
    for (const ciphers of CIPHERS)
      expect(await shakes(at("all-ciphers").https, { maxVersion: "TLSv1.2", ciphers }), ciphers).toBe(true);
  });
});

describe.concurrent("limits", () => {
  const large = (kiB: number) => `Cookie: ${"a".repeat(kiB * 1024)}\r\n`;
  const many = (count: number) => Array.from({ length: count }, (_, index) => `X-${index}: 1\r\n`).join("");

  test.each([
    ["plain", 127, 490, 129, 501],
    ["limits", 95, 190, 97, 201],
  ])(
    "with %s, headers may have %i KiB or be %i, and not %i KiB or %i",
    async (name, kiB, count, overKiB, overCount) => {
      const details = [];
      for (const headers of [large(kiB), many(count), large(overKiB), many(overCount)]) {
        const reply = await answer(dial(at(name).http, get("/", headers)));
        details.push(reply.startsWith("HTTP/1.1 431") && reply.endsWith("Too Large"));
      }
      expect(details).toEqual([false, false, true, true]);
    },
  );

  test.each([
    ["plain", 100],
    ["limits", 1000],
  ])("with %s, an HTTP/2 connection may have %i requests at once", async (name, count) => {
    const session = connectHttp2(`http://127.0.0.1:${at(name).http}`);
    const [settings] = await once(session, "remoteSettings");
    session.destroy();
    expect(settings.maxConcurrentStreams).toBe(count);
  });

  test("a connection past the limit is closed, until another ends", async () => {
    const { tcp, http } = at("small");
    const open = [];
    while (open.length < 4) open.push(await openSocket(tcp, "/"));
    expect([await reach(tcp), await open[0]!.echoes()]).toEqual([0, true]);
    await expect.poll(() => reach(http)).toBe("app");
    for (const each of open) each.close();
    await expect.poll(() => reach(tcp)).toBe("app");
  });
});

describe.concurrent("timeouts", () => {
  test("end a handshake that stalls", async () => {
    const socket = dial(at("curt").https);
    const deaf = new Duplex({ read() {}, write: (chunk, _, done) => void socket.write(chunk, done) });
    connectTls({ socket: deaf, servername: "a.test" }).on("error", () => {});
    await answer(socket);
    await expect.poll(() => reach(at("curt").https, "/", { servername: "a.test" })).toBe("app");
  });

  test("end a request whose headers stall, or whose backend is silent", async () => {
    expect(await statusOf(dial(at("hasty").http, "GET / HTTP/1.1\r\n"))).toBe(408);
    expect([408, 504]).toContain(await reach(at("small").http, "/silent"));
  });

  test("end idle HTTP and TCP connections, and by default leave them", async () => {
    const patient = await openSocket(at("plain").tcp, "/");
    const keptAlive = get().replace("close", "keep-alive");
    await Promise.all([answer(dial(at("small").http, keptAlive)), answer(dial(at("hasty").tcp))]);
    expect(await patient.echoes()).toBe(true);
    patient.close();
  });

  test("end an old connection after a response, and leave its WebSockets", async () => {
    const socket = await openSocket(at("hasty").http, "/");
    const agent = new Agent({ keepAlive: true });
    await expect
      .poll(() => send(at("hasty").http, "/", { agent }))
      .toMatchObject({ backend: "app", headers: { connection: "close" } });
    expect(await socket.echoes()).toBe(true);
    socket.close();
  });
});

describe.concurrent("unusual HTTP", () => {
  test.each([
    ["plain", "Host: a.test\r\n", / 426 /],
    ["strict", "Host: a.test\r\n", / 200 [^]*"host":"a.test"/],
    ["strict", "", / 400 /],
    ["lenient", "", / 200 [^]*"host":"www.example.com"/],
  ])("with %s, HTTP/1.0 with %j gets %s", async (name, headers, expected) => {
    expect(await answer(dial(at(name).http, `GET / HTTP/1.0\r\n${headers}\r\n`))).toMatch(expected);
  });

  test.each([
    ["plain", "SPDY/3.1", 403],
    ["lenient", "SPDY/3.1", 101],
    ["lenient", "websocket", 101],
    ["lenient", "other", 403],
  ])("with %s, an upgrade to %s gets %i", async (name, protocol, status) => {
    const socket = dial(at(name).http, get("/", `Upgrade: ${protocol}\r\n`).replace("close", "upgrade"));
    const [reply] = await once(socket, "data");
    socket.destroy();
    expect(String(reply)).toContain(`HTTP/1.1 ${status} `);
  });

  test("a header with an underscore is kept or refused", async () => {
    const headers = { x_a: "1" };
    expect((await send(at("lenient").http, "/", { headers })).seen?.headers).toMatchObject(headers);
    expect(await reach(at("strict").http, "/", { headers })).toBe(400);
  });

  test("on a host with one guarded rule, an escaped slash passes only if it is to be kept", async () => {
    expect(await reach(at("plain").http, "/guarded%2Fb")).toBe(403);
    expect((await send(at("keep").http, "/guarded%2Fb")).seen?.url).toBe("/guarded%2Fb");
    expect(await reach(at("keep").http, "/Guarded;b")).toBe(403);
  });

  test("escaped slashes are refused in the path, and not in the query", async () => {
    const results = ["/a%2Fb", "/a%5cb", "/a?b=%2F"].map((path) => reach(at("strict").http, path));
    expect(await Promise.all(results)).toEqual([400, 400, "app"]);
  });

  test.each(["/admin%2Fx", "/admin%5cx", "/y/..%2Fadmin/x", "/y%2f%2e%2e%2fadmin/x", "/y/..%5Cadmin/x"])(
    "decoded, %s meets the rule for /admin",
    async (path) => {
      expect(await send(at("lenient").http, path)).toMatchObject({ backend: "admin", seen: { url: "/admin/x" } });
    },
  );

  test("slashes are merged, after they are decoded, only where that is asked for", async () => {
    expect(await send(at("lenient").http, "/%2Fadmin//x")).toMatchObject({
      backend: "admin",
      seen: { url: "/admin/x" },
    });
    expect(await send(at("plain").http, "//admin//x")).toMatchObject({ backend: "app", seen: { url: "//admin//x" } });
  });

  test.each(["/y/..%2%46admin", "/y/..%%32Fadmin", "/y/..%252Fadmin"])(
    "decoding %s leaves no escaped slash",
    async (path) => {
      const { seen, status } = await send(at("lenient").http, path);
      expect(seen?.url ?? String(status)).toMatch(/^400$|^\/y\/\.\.%25/);
    },
  );
});
