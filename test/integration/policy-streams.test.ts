// TrafficPolicy on TCP, TLS and UDP routes, through Envoy. Clients differ by their loopback address.
import { createSocket } from "node:dgram";
import { once } from "node:events";
import { type AddressInfo, connect, createServer, type Socket } from "node:net";
import { connect as connectTls, createServer as createTlsServer } from "node:tls";
import { afterAll, beforeAll, expect, onTestFinished, test, vi } from "vitest";
import { selfSigned } from "../support/certificates.ts";
import * as m from "../support/manifests.ts";
import { type PolicyGateway, startPolicyGateway } from "../support/policies.ts";
import { freePort } from "../support/ports.ts";
import { PATIENCE } from "../support/postern.ts";
import { askUdp } from "../support/traffic.ts";

const pair = await selfSigned("*.test");
const ports = { tcp: await freePort(), tls: await freePort(), udp: await freePort(), proxied: await freePort() };

/** It speaks first, as MySQL and SMTP do, and then answers whatever it is sent. */
async function startGreeter(name: string, isTls = false) {
  const greet = (socket: Socket) =>
    socket
      .on("error", () => {})
      .on("data", () => socket.write(name))
      .write(name);
  const server = isTls ? createTlsServer(pair, greet) : createServer(greet);
  const seen = { connections: 0 };
  await once(server.on("connection", () => seen.connections++).listen(0, "127.0.0.1"), "listening");
  afterAll(() => void server.close());
  return { seen, ...(server.address() as AddressInfo) };
}

const [db, other, secure] = [await startGreeter("db"), await startGreeter("other"), await startGreeter("secure", true)];
const dns = createSocket("udp4").on("message", (_, { port, address }) => dns.send("dns", port, address));
await once(dns.bind(0, "127.0.0.1"), "listening");

const route = (kind: string, name: string, sectionName: string, backends: string[], spec: object = {}) =>
  m.object(kind, name, {
    parentRefs: [{ name: "main", sectionName }],
    rules: [{ backendRefs: backends.map((each) => ({ name: each, port: 80 })) }],
    ...spec,
  });

const udpSlice = m.slice("dns", dns.address());
const BASE = [
  m.secret("tls", pair),
  ...m.backedService("db", db),
  ...m.backedService("other", other),
  ...m.backedService("secure", secure),
  m.service("both"),
  m.slice("both", db, {}, "-1"),
  m.slice("both", other, {}, "-2"),
  m.service("dns", { protocol: "UDP" }),
  { ...udpSlice, ports: [{ name: "http", port: dns.address().port, protocol: "UDP" }] },
  route("TLSRoute", "ended", "ended", ["db"], { hostnames: ["ended.test"] }),
  route("TLSRoute", "passed", "passed", ["secure"], { hostnames: ["passed.test"] }),
  route("UDPRoute", "dns", "udp", ["dns"]),
];

let gateway: PolicyGateway;
beforeAll(async () => {
  const tls = { protocol: "TLS", port: ports.tls };
  gateway = await startPolicyGateway([
    { name: "tcp", protocol: "TCP", port: ports.tcp },
    { name: "ended", ...tls, hostname: "ended.test", tls: { mode: "Terminate", certificateRefs: [{ name: "tls" }] } },
    { name: "passed", ...tls, hostname: "passed.test", tls: { mode: "Passthrough" } },
    { name: "udp", protocol: "UDP", port: ports.udp },
  ]);
  await apply([]);
  await vi.waitFor(async () => expect(await all(1)).toEqual(["db", "db", "secure"]), PATIENCE);
});
afterAll(() => (dns.close(), gateway.stop()));

const apply = (more: m.Manifest[], backends = ["db"]) =>
  gateway.apply([...BASE, route("TCPRoute", "db", "tcp", backends), ...more]);

/** `next` gives what the server sends next, or "closed". */
function open(last: number, serverName?: string, port = serverName ? ports.tls : ports.tcp) {
  const plain = connect({ host: "127.0.0.1", port, localAddress: `127.0.0.${last}` }).on("error", () => {});
  const socket = serverName
    ? connectTls({ socket: plain, servername: `${serverName}.test`, rejectUnauthorized: false })
    : plain;
  const closed = new Promise((resolve) => socket.on("error", () => {}).on("close", () => resolve("closed")));
  const next = () => Promise.race([closed, new Promise((resolve) => socket.setEncoding("utf8").once("data", resolve))]);
  return { socket, next };
}

function greeting(...client: Parameters<typeof open>) {
  const { socket, next } = open(...client);
  return next().finally(() => socket.destroy());
}

const all = (last: number) => Promise.all([greeting(last), greeting(last, "ended"), greeting(last, "passed")]);

async function held(last: number) {
  const { socket, next } = open(last);
  onTestFinished(() => void socket.destroy());
  expect(await next()).not.toBe("closed");
  return { next, ask: () => (socket.write("?"), next()) };
}

test("a client that the lists refuse gets no byte, and the server never hears of it", async () => {
  await apply([
    m.trafficPolicy("wide", "Gateway/main", { ip: { allow: ["127.0.0.0/28", "2001:db8::/32"], deny: ["127.0.0.9"] } }),
    m.trafficPolicy("own", ["TCPRoute/db", "TLSRoute/ended", "TLSRoute/passed"], {
      ip: { allow: ["127.0.0.8/29", "127.0.0.20"] },
    }),
  ]);
  const before = db.seen.connections + secure.seen.connections;
  for (const last of [1, 9, 20]) expect(await all(last), `from ${last}`).toEqual(["closed", "closed", "closed"]);
  expect(await all(8)).toEqual(["db", "db", "secure"]);
  expect(db.seen.connections + secure.seen.connections).toBe(before + 3);
});

test("a list holds for backends with weights, and adding, breaking or removing one closes no connection", async () => {
  await apply([]);
  const connection = await held(2);
  const deny = (range: string) => [m.trafficPolicy("own", "TCPRoute/db", { ip: { deny: [range] } })];
  await apply(deny("127.0.0.2"), ["db", "other"]);
  expect([await greeting(2), await greeting(3)]).toEqual(["closed", expect.stringMatching(/db|other/)]);
  await apply(deny("127.0.0.3/99"));
  expect([await greeting(2), await greeting(3)]).toEqual(["closed", "closed"]);
  await apply([]);
  expect(await greeting(2)).toBe("db");
  expect(await connection.ask()).toBe("db");
});

test("connections follow the weights of as many backends as a rule can have", async () => {
  const weights = [["db", 70], ...Array.from({ length: 14 }, () => ["missing", 1] as const), ["other", 16]] as const;
  const rules = [{ backendRefs: weights.map(([name, weight]) => ({ name, weight, port: 80 })) }];
  await gateway.apply([
    ...BASE,
    route("TCPRoute", "db", "tcp", [], { rules }),
    m.trafficPolicy("own", "TCPRoute/db", { ip: { allow: ["0.0.0.0/0"] } }),
  ]);
  const got: unknown[] = [];
  while (got.length < 600) got.push(await greeting(1));
  // Over five standard deviations.
  for (const [name, share] of Object.entries({ db: 0.7, closed: 0.14, other: 0.16 }))
    expect(Math.abs(got.filter((each) => each === name).length / got.length - share), name).toBeLessThan(0.1);
});

test("with the PROXY protocol, a list goes by the address in the header, however it is written", async () => {
  const many = Array.from({ length: 1020 }, (_, index) => `2001:db8:ffff:ffff:ffff:ffff:ffff:${index.toString(16)}`);
  const allow = ["198.51.100.7", "127.0.0.1", "203.0.113.200/25", "::/0"];
  const deny = [
    "2001:DB8:0:9::5/61",
    "2001:0db8:0:0:1:0:0:1",
    "64:ff9b::192.0.2.1",
    "::c000:201",
    "10.0.0.0/8",
    ...many.slice(1),
  ];
  const listeners = [{ name: "tcp", protocol: "TCP", port: ports.proxied }];
  await apply([
    m.proxyConfig("proxied", { clientAddress: { proxyProtocol: { mode: "Required" } } }),
    m.gateway("proxied", listeners, { infrastructure: m.parametersRef("proxied") }),
    route("TCPRoute", "proxied", "tcp", ["db"], { parentRefs: [{ name: "proxied" }] }),
    m.trafficPolicy("own", "TCPRoute/proxied", { ip: { allow, deny } }),
  ]);
  function claiming(address: string) {
    const { socket, next } = open(1, undefined, ports.proxied);
    socket.write(`PROXY ${address.includes(":") ? `TCP6 ${address} ::1` : `TCP4 ${address} 127.0.0.1`} 4000 80\r\n`);
    return next().finally(() => socket.destroy());
  }
  await expect.poll(() => claiming("198.51.100.7"), PATIENCE).toBe("db");
  for (const address of ["203.0.113.255", "2001:db8:0:7::1", "fd00::3ff", "64:ff9b::c000:202", "::c000:202"])
    expect(await claiming(address), address).toBe("db");
  for (const address of [
    "198.51.100.8",
    "::ffff:10.1.2.3",
    "203.0.113.127",
    "2001:db8:0:f::1",
    "2001:db8:0:0:1::1",
    "64:ff9b::c000:201",
    "::c000:201",
  ])
    expect(await claiming(address), address).toBe("closed");
});

test("a Gateway's JWT leaves TCP alone, and one that is aimed at a TCPRoute closes it", async () => {
  const jwt = { issuer: "https://id.test", audiences: ["app"], jwksRef: { kind: "Secret", name: "keys" } };
  const keys = m.opaqueSecret("keys", {
    "jwks.json": JSON.stringify({ keys: [{ kty: "oct", alg: "HS256", k: "a".repeat(43) }] }),
  });
  await apply([keys, m.trafficPolicy("jwt", "Gateway/main", { jwt, exemptPaths: ["/version"] })]);
  expect([await gateway.status("version"), await greeting(1), await askUdp(ports.udp)]).toEqual([401, "db", "dns"]);
  await expect.poll(gateway.postern.summary).not.toMatch(/TCPRoute default\/db|cannot be checked/);

  await apply([keys, m.trafficPolicy("jwt", "TCPRoute/db", { jwt })]);
  expect(await greeting(1)).toBe("closed");
  await expect.poll(gateway.postern.summary).toContain("For a TCPRoute, the jwt of TrafficPolicy default/jwt");
  expect(gateway.postern.summary()).toContain("Its jwt cannot be checked on the TCP traffic of TCPRoute default/db");
});

test("an IP list closes a UDPRoute", async () => {
  await apply([]);
  await expect.poll(() => askUdp(ports.udp), PATIENCE).toBe("dns");
  await apply([m.trafficPolicy("wide", "Gateway/main", { ip: { allow: ["127.0.0.1"] } })]);
  expect([await greeting(1), await askUdp(ports.udp)]).toEqual(["db", undefined]);
  await expect.poll(gateway.postern.summary).toContain("For a UDPRoute, the ip of TrafficPolicy default/wide");
  expect(gateway.postern.summary()).toContain("Its ip cannot be checked on the UDP traffic of Gateway default/main");
});

test("an idle timeout closes the connections that were opened under it", async () => {
  await apply([]);
  const earlier = await held(1);
  await apply([m.trafficPolicy("own", "TCPRoute/db", { timeouts: { idle: "1s" } })]);
  await once(open(1).socket.resume(), "close");
  expect(await earlier.ask()).toBe("db");
});

test("a connection past the limit is closed", async () => {
  await apply([m.trafficPolicy("own", "TCPRoute/db", { connectionLimits: { maxConnections: 2 } })]);
  const [first] = [await held(1), await held(1)];
  expect([await greeting(1), await first.ask()]).toEqual(["closed", "db"]);
});

test("hashing keeps each client on one endpoint", async () => {
  await apply([m.trafficPolicy("own", "TCPRoute/db", { loadBalancing: { consistentHash: {} } })], ["both"]);
  const everyone = () => Promise.all(Array.from({ length: 30 }, (_, index) => greeting(index + 1)));
  const first = await everyone();
  expect(new Set(first)).toEqual(new Set(["db", "other"]));
  expect(await everyone()).toEqual(first);
});

test("unverified TLS wraps a TCPRoute, and not what is passed through", async () => {
  await apply([m.trafficPolicy("own", ["TCPRoute/db", "TLSRoute/passed"], { unverifiedTLS: true })], ["secure"]);
  expect([await greeting(1), await greeting(1, "passed")]).toEqual(["secure", "secure"]);
});
