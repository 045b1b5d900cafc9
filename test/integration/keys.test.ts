// Curves, key types, CAs in Secrets, and what a backend is told of a client's certificate.
import { X509Certificate } from "node:crypto";
import { once } from "node:events";
import { Agent, createServer, type RequestOptions, type Server } from "node:https";
import type { AddressInfo } from "node:net";
import { afterAll, beforeAll, expect, test, vi } from "vitest";
import { keyPair, type Pair } from "../support/keys.ts";
import * as m from "../support/manifests.ts";
import { type PolicyGateway, site, startPolicyGateway } from "../support/policies.ts";
import { freePort } from "../support/ports.ts";
import { PATIENCE, postern } from "../support/postern.ts";
import { reach, send, startBackend } from "../support/traffic.ts";

const TYPES = ["P-384", "P-521", "ed25519"];
const VERSIONS = ["TLSv1.2", "TLSv1.3"] as const;
const CASES = TYPES.flatMap((type) =>
  VERSIONS.map((maxVersion) => ({
    type,
    maxVersion,
    name: `${type}-${maxVersion.at(-1)}`.toLowerCase(),
    ecdhCurve: type === "ed25519" ? "X25519" : type,
  })),
);
const XFCC = "x-forwarded-client-cert";

const ca = keyPair("ca", "ed25519");
const inSecret = (name: string, namespace?: string) => [{ group: "", kind: "Secret", name, namespace }];
const [plain, strict, lenient, closed] = [await freePort(), await freePort(), await freePort(), await freePort()];
const servers: Server[] = [];
const mirror = await startBackend("copy");
let gateway: PolicyGateway;

/** It takes only one curve, and only clients with a certificate from the CA. */
async function secureBackend({ name, type, maxVersion, ecdhCurve }: (typeof CASES)[number]) {
  const options = { ...keyPair("inner.test", type, ca), maxVersion, ecdhCurve, ca: ca.cert, requestCert: true };
  const server = createServer(options, (_, response) => response.setHeader("x-backend", name).end());
  servers.push(server);
  await once(server.listen(0, "127.0.0.1"), "listening");
  return [
    ...m.backedService(name, server.address() as AddressInfo),
    site(name, [m.rule("/", name)]),
    m.object("BackendTLSPolicy", name, {
      targetRefs: [{ group: "", kind: "Service", name }],
      validation: { hostname: "inner.test", caCertificateRefs: inSecret("ca") },
    }),
  ];
}

beforeAll(async () => {
  const names = TYPES.map((type) => type.toLowerCase());
  gateway = await startPolicyGateway([
    ...names.map((name) => m.https(plain, [name], { name, hostname: `${name}.keys.test` })),
    m.https(plain, ["ed25519-too", "rsa"], { name: "two", hostname: "two.keys.test" }),
    ...[plain, strict, lenient, closed].map((port) => m.https(port, ["site"], { name: `port-${port}` })),
  ]);
  const validating = (port: number, validation: object) => ({ port, tls: { validation } });
  const perPort = [
    validating(strict, { caCertificateRefs: inSecret("ca", "granted") }),
    validating(lenient, { caCertificateRefs: inSecret("ca"), mode: "AllowInsecureFallback" }),
    validating(closed, { caCertificateRefs: [...inSecret("ca", "private"), ...inSecret("site")] }),
  ];
  await gateway.apply(
    [
      ...["ca", "granted/ca", "private/ca"].map((key) => m.opaqueSecret(key, { "ca.crt": ca.cert })),
      m.grant("granted/gateways", "Gateway", "default", "Secret"),
      m.secret("site", keyPair("site.test")),
      m.secret("proxy", keyPair("proxy", "ed25519", ca)),
      m.secret("rsa", keyPair("two.keys.test", "rsa:2048")),
      m.secret("ed25519-too", keyPair("two.keys.test", "ed25519")),
      ...TYPES.map((type, index) => m.secret(names[index]!, keyPair(`${names[index]}.keys.test`, type))),
      ...m.backedService("copy", mirror),
      m.route("any", [
        m.rule("/", "web"),
        m.rule("/mirrored", "web", {
          filters: [{ type: "RequestMirror", requestMirror: { backendRef: { name: "copy", port: 80 } } }],
        }),
        {
          name: "by-certificate",
          matches: [{ ...m.prefix("/claimed"), headers: [{ name: XFCC, value: "Hash=forged" }] }],
        },
      ]),
      m.proxyConfig("underscores", { http: { underscoreHeaders: "Keep" } }),
      ...(await Promise.all(CASES.map(secureBackend))).flat(),
    ],
    {
      infrastructure: m.parametersRef("underscores"),
      tls: { frontend: { default: {}, perPort }, backend: { clientCertificateRef: { name: "proxy" } } },
    },
  );
  // A listener opens only once it has its certificates.
  const client = as("site.test", keyPair("client", "P-256", ca));
  for (const port of [plain, strict, lenient])
    await vi.waitFor(async () => expect(await reach(port, "/", client)).toBe("web"), PATIENCE);
});

afterAll(async () => {
  await gateway.stop();
  mirror.stop();
  for (const server of servers) server.close().closeAllConnections();
});

function as(servername: string, options: RequestOptions = {}): RequestOptions {
  return { servername, ...options, headers: { host: servername, ...options.headers } };
}

test.each(CASES)("$type works over $maxVersion, for a listener, a client and a backend", async (each) => {
  const { type, name, maxVersion, ecdhCurve } = each;
  const listener = as(`${type.toLowerCase()}.keys.test`, { maxVersion, ecdhCurve });
  expect.soft(await reach(plain, "/", listener), "listener").toBe("web");
  const client = as("site.test", { maxVersion, ...keyPair("client", type, ca) });
  expect.soft(await reach(strict, "/", client), "client").toBe("web");
  expect.soft((await gateway.get(name)).backend, "backend").toBe(name);
});

test("an Ed25519 certificate does not keep a browser from the listener's other one", async () => {
  expect(await reach(plain, "/", as("two.keys.test", { sigalgs: "rsa_pss_rsae_sha256" }))).toBe("web");
  expect(gateway.postern.summary()).toContain("Ed25519 key, which cannot be served beside an RSA one");
});

test("a CA in a Secret needs a ReferenceGrant and the key ca.crt", async () => {
  expect(await reach(strict, "/", as("site.test", keyPair("stranger")))).toBe(0);
  expect(await reach(closed, "/", as("site.test", keyPair("client", "P-256", ca)))).toBe(0);
  expect(gateway.postern.summary()).toMatch(/Secret private\/ca.*ReferenceGrant/);
  expect(gateway.postern.summary()).toMatch(/Secret default\/site, which .* no PEM certificates in the key ca.crt/);
});

test("a backend is told of a verified client certificate, and of no other", async () => {
  const client = keyPair("client.test", "P-256", ca);
  const hash = new X509Certificate(client.cert).fingerprint256.replaceAll(":", "").toLowerCase();
  const headers = { [XFCC]: "Hash=forged", x_forwarded_client_cert: "Hash=forged" };
  /** On two connections, the second of which tries to resume the first's session. */
  async function told(port: number, pair?: Pair) {
    const options = as("site.test", { ...pair, headers, agent: new Agent() });
    const replies = [await send(port, "/", options), await send(port, "/", options)];
    expect(JSON.stringify(replies)).not.toContain("forged");
    return replies.map(({ seen }) => seen!.headers[XFCC]);
  }
  const described = `Hash=${hash};Subject="CN=client.test";URI=;DNS=client.test`;
  expect(await told(strict, client)).toEqual([described, described]);
  expect(await told(lenient, client)).toEqual([described, described]);
  expect(await told(lenient, keyPair("client.test"))).toEqual([undefined, undefined]);
  expect(await told(lenient)).toEqual([undefined, undefined]);
  expect(await told(plain, client)).toEqual([undefined, undefined]);
});

test("so is a mirror", async () => {
  const copied = once(mirror.server, "request");
  await send(strict, "/mirrored", as("site.test", keyPair("client.test", "P-256", ca)));
  expect((await copied)[0].headers[XFCC]).toContain('Subject="CN=client.test"');
});

test("no rule matches a client's own description of a certificate, and explain agrees", async () => {
  expect((await gateway.get("site/claimed", { [XFCC]: "Hash=forged" })).backend).toBe("web");
  const url = `http://site.test:${gateway.port}/claimed`;
  const args = ["explain", url, "-H", `${XFCC}: Hash=forged`, `--admin=${gateway.postern.adminPort}`, "-o", "json"];
  expect(JSON.parse((await postern(args)).stdout)).toMatchObject([{ rule: { section: "0" } }]);
});
