// What backends are spoken to in, and large datagrams.
import { execFileSync } from "node:child_process";
import { randomBytes } from "node:crypto";
import { createSocket } from "node:dgram";
import { once } from "node:events";
import { createSecureServer, createServer, type Http2ServerRequest, type Http2ServerResponse } from "node:http2";
import type { AddressInfo, Server } from "node:net";
import { afterAll, beforeAll, expect, test } from "vitest";
import { selfSigned } from "../support/certificates.ts";
import * as m from "../support/manifests.ts";
import { type PolicyGateway, site, startPolicyGateway } from "../support/policies.ts";
import { freePort } from "../support/ports.ts";
import { send } from "../support/traffic.ts";

const HTTP2_NAMES = ["kubernetes.io/h2c", "h2c", "h2", "http2", "HTTP2", "grpc", "GRPC"];

/** The route to it carries packets of 1,500 bytes, as most networks do. Loopback would carry any datagram whole. */
const ON_ETHERNET = "198.18.250.1";

const pair = await selfSigned("inner.test");
const [securePort, udpPort] = [await freePort(), await freePort()];

/** The `:scheme` that the backends last saw, by path. */
const schemes: Record<string, string> = {};

function describeRequest({ headers, url, scheme }: Http2ServerRequest, response: Http2ServerResponse): void {
  schemes[url] = scheme;
  response.writeHead(200, { "x-backend": "http2" }).end(JSON.stringify({ headers }));
}

const [h2c, h2] = [createServer(describeRequest), createSecureServer(pair, describeRequest)];
const udp = createSocket("udp4", (message, { port, address }) => udp.send(message, port, address));
let gateway: PolicyGateway;

async function listening(server: Server): Promise<AddressInfo> {
  await once(server.listen(0, "127.0.0.1"), "listening");
  return server.address() as AddressInfo;
}

const backedSite = (name: string, appProtocol: string, target: m.Target) => [
  m.service(name, { appProtocol }),
  m.slice(name, target),
  site(name, [m.rule("/", name)]),
];

const mirrorTo = (name: string) => ({ type: "RequestMirror", requestMirror: { backendRef: { name, port: 80 } } });

beforeAll(async () => {
  const [plain, secure] = [await listening(h2c), await listening(h2)];
  execFileSync("ip", ["route", "replace", "local", ON_ETHERNET, "dev", "lo", "mtu", "1500"]);
  await once(udp.bind(0, ON_ETHERNET), "listening");
  gateway = await startPolicyGateway([m.https(securePort, ["site"]), { name: "udp", protocol: "UDP", port: udpPort }]);
  await gateway.apply([
    m.secret("site", pair),
    ...HTTP2_NAMES.flatMap((name, index) => backedSite(`named-${index}`, name, plain)),
    ...backedSite("no-policy", "grpcs", plain),
    ...backedSite("secure", "grpcs", secure),
    m.authority("ca", pair.cert),
    m.object("BackendTLSPolicy", "secure", {
      targetRefs: [{ group: "", kind: "Service", name: "secure" }],
      validation: { hostname: "inner.test", caCertificateRefs: [{ group: "", kind: "ConfigMap", name: "ca" }] },
    }),
    site("moved", [{ filters: [{ type: "RequestRedirect", requestRedirect: { hostname: "other.test" } }] }]),
    site("checked", [
      m.rule("/", "web", {
        filters: [
          {
            type: "ExternalAuth",
            externalAuth: { protocol: "HTTP", backendRef: { name: "secure", port: 80 }, http: { path: "/auth" } },
          },
        ],
      }),
    ]),
    site("mirrored", [m.rule("/", "web", { filters: [mirrorTo("secure")] })]),
    m.service("udp", { protocol: "UDP" }),
    m.slice("udp", udp.address()),
    m.object("UDPRoute", "udp", {
      parentRefs: [{ name: "main" }],
      rules: [{ backendRefs: [{ name: "udp", port: 80 }] }],
    }),
  ]);
});

afterAll(async () => {
  await gateway.stop();
  for (const server of [h2c, h2, udp]) server.close();
});

const overHttps = (name: string) =>
  send(securePort, "/", { servername: "inner.test", headers: { host: `${name}.test` } });

test("the names that charts give HTTP/2 are understood, and grpcs is never spoken to in the clear", async () => {
  for (const [index, name] of HTTP2_NAMES.entries())
    expect((await gateway.get(`named-${index}`)).backend, name).toBe("http2");
  expect(await gateway.status("no-policy")).toBe(500);
});

test("a backend sees the scheme of its own connection, and the client's in X-Forwarded-Proto", async () => {
  await expect
    .poll(async () => (await overHttps("named-0")).seen?.headers)
    .toMatchObject({ ":scheme": "http", "x-forwarded-proto": "https" });
  expect((await gateway.get("secure")).seen?.headers).toMatchObject({
    ":scheme": "https",
    "x-forwarded-proto": "http",
  });
  expect((await overHttps("moved")).headers.location).toMatch(/^https:\/\/other.test/);
});

test("so do an authorization server and a mirror", async () => {
  await expect.poll(async () => (await overHttps("checked")).backend).toBe("web");
  await gateway.get("mirrored/copy");
  await expect.poll(() => schemes).toMatchObject({ "/auth/": "https", "/copy": "https" });
});

test.each([1501, 9000, 65_507])("a datagram of %i bytes passes in both directions", async (size) => {
  const [client, sent] = [createSocket("udp4"), randomBytes(size)];
  await once(client.bind(0, ON_ETHERNET), "listening");
  let isEchoed = false;
  client.on("message", (message) => (isEchoed = message.equals(sent)));
  try {
    await expect.poll(() => (client.send(sent, udpPort, "127.0.0.1"), isEchoed)).toBe(true);
  } finally {
    client.close();
  }
});
