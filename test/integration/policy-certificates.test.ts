// The TLS settings that one hostname can have to itself, through Envoy: a certificate, client certificates, and TLS to its backends.
import { X509Certificate } from "node:crypto";
import { once } from "node:events";
import { Agent, createServer, type RequestOptions } from "node:https";
import type { AddressInfo } from "node:net";
import type { TLSSocket } from "node:tls";
import { afterAll, beforeAll, describe, expect, onTestFinished, test, vi } from "vitest";
import { selfSigned } from "../support/certificates.ts";
import * as m from "../support/manifests.ts";
import { type PolicyGateway, site, startPolicyGateway } from "../support/policies.ts";
import { freePort } from "../support/ports.ts";
import { PATIENCE } from "../support/postern.ts";
import { send } from "../support/traffic.ts";

const port = await freePort();
const defaultCertificate = m.secret("default", await selfSigned("default.test"));
const [ann, bob, stranger] = [await selfSigned("ann"), await selfSigned("bob"), await selfSigned("stranger")];
const ALLOW_SETS = { allowedListeners: { namespaces: { from: "Same" } } };

let gateway: PolicyGateway;
beforeAll(async () => void (gateway = await startPolicyGateway([m.https(port, ["default"])])));
afterAll(() => gateway.stop());

const apply = (manifests: m.Manifest[]) => gateway.apply([defaultCertificate, ...manifests], ALLOW_SETS);
const withPolicy = (name: string, spec: object, rules?: object[]) => [
  site(name, rules),
  m.trafficPolicy(name, `HTTPRoute/${name}`, spec),
];

/** To NAME.test, on a connection that is made for it unless `options` has another `servername`. */
const get = (name: string, options: RequestOptions = {}, headers: object = {}, path = "/") =>
  send(port, path, { servername: `${name}.test`, headers: { host: `${name}.test`, ...headers }, ...options });
const status = async (...request: Parameters<typeof get>) => (await get(...request)).status;

/** A ListenerSet with a certificate-only listener, and its Secret. */
async function certificateOnly(name: string, hostname: string, certified: string | string[] = hostname) {
  const tls = { certificateRefs: [{ name }], options: { "postern.dev/certificate-only": "true" } };
  return [
    m.secret(name, await selfSigned(certified)),
    m.object("ListenerSet", name, { parentRef: { name: "main" }, listeners: [m.https(port, [], { hostname, tls })] }),
  ];
}

describe("certificate-only listeners", async () => {
  const routes = [m.route("all", [m.rule("/", "web")])];
  const first = await certificateOnly("one", "one.test");
  const others = [
    ...(await certificateOnly("two", "two.test")),
    ...(await certificateOnly("wild", "*.wild.test")),
    ...(await certificateOnly("exact", "exact.wild.test")),
    ...(await certificateOnly("wrong", "wrong.test", "other.test")),
  ];
  const shownFor = async (servername: string) => {
    const { certificate, backend, body } = await send(port, "/", { servername, headers: { host: "one.test" } });
    return backend ? certificate?.replace("DNS:", "") : body;
  };

  test("adding the first, adding more and removing them drops no connection", async () => {
    const connections = new Set<unknown>();
    const agents: [Agent, string][] = [];
    async function useAll(): Promise<void> {
      for (const [agent, name] of agents) {
        const reply = await get(name, { agent });
        expect([reply.status, reply.headers.connection], name).toEqual([200, undefined]);
      }
    }
    async function connect(name: string): Promise<void> {
      const agent = new Agent({ keepAlive: true }).on("free", (socket) => connections.add(socket));
      onTestFinished(() => agent.destroy());
      agents.push([agent, name]);
      await useAll();
    }
    async function step(manifests: m.Manifest[], name: string, certificate: string): Promise<void> {
      await apply([...routes, ...manifests]);
      await expect.poll(() => shownFor(name)).toBe(certificate);
      await useAll();
    }

    await step([], "one.test", "default.test");
    await connect("plain");
    await step(first, "one.test", "one.test");
    await connect("one");
    await step([...first, ...others], "two.test", "two.test");
    await step(first, "two.test", "default.test");
    expect(connections.size).toBe(2);
  });

  describe("once they are live", () => {
    beforeAll(async () => {
      await apply([...routes, ...first, ...others]);
      await vi.waitUntil(async () => (await shownFor("two.test")) === "two.test", PATIENCE);
    });

    test.each([
      ["one.test", "one.test"],
      ["two.test", "two.test"],
      ["ONE.Test", "one.test"],
      ["tWo.TEST", "two.test"],
      ["a.wild.test", "*.wild.test"],
      ["A.WILD.test", "*.wild.test"],
      ["exact.wild.test", "exact.wild.test"],
      ["wild.test", "default.test"],
      ["sub.one.test", "default.test"],
      ["unknown.test", "default.test"],
      ["wrong.test", "default.test"],
      ["", "default.test"],
    ])("the server name %j gets the certificate for %s", async (servername, certificate) => {
      expect(await shownFor(servername)).toBe(certificate);
    });

    test("a renewed certificate is shown, however the name is spelled", async () => {
      await shownFor("ONE.test");
      await apply([...routes, ...(await certificateOnly("one", "one.test", ["one.test", "new.test"])), ...others]);
      for (const name of ["one.test", "ONE.test"]) await expect.poll(() => shownFor(name)).toContain("new.test");
    });
  });
});

describe("clientCertificate", async () => {
  const headers = { result: "X-Result", subject: "X-Subject", issuer: "X-Issuer", certificate: "X-Certificate" };
  const forged = {
    ...Object.fromEntries(Object.values(headers).map((name) => [name, "forged"])),
    "x-postern-tls-valid": "true",
    "x-postern-tls-version": "TLSv1.3",
    "x-postern-tls-name": "required.test",
    "x-postern-tls-subject": "forged",
    "x-postern-tls-certificate": "forged",
  };
  const caRef = { kind: "ConfigMap", name: "staff" };
  const unitOf = ({ cert }: typeof ann) => /OU=.*/.exec(new X509Certificate(cert).subject)![0];
  const own = await certificateOnly("own", "own.test");
  const manifests = [
    ...own,
    site("open"),
    m.authority("guests", stranger.cert),
    ...withPolicy("required", { clientCertificate: { caRef, headers }, exemptPaths: ["/health"] }),
    // A host that merges slashes has its checks in the settings of each route, which Envoy parses on its workers.
    ...withPolicy("merging", { clientCertificate: { caRef, headers }, slashes: { repeated: "Merge" } }),
    ...withPolicy("own", { clientCertificate: { caRef } }),
    ...withPolicy("optional", { clientCertificate: { caRef, headers, optional: true } }),
    ...withPolicy("ann", { clientCertificate: { caRef, subjectPattern: unitOf(ann) } }),
    ...withPolicy("sent", { clientCertificate: { caRef, errorURL: "https://help.test/?a=%20" } }),
    ...withPolicy("guests", { clientCertificate: { caRef: { ...caRef, name: "guests" } } }),
    ...withPolicy("broken", { clientCertificate: { caRef: { ...caRef, name: "missing" } } }),
  ];
  beforeAll(async () => {
    await apply([m.authority("staff", ann.cert + bob.cert), ...manifests]);
    await vi.waitUntil(async () => (await status("required", ann)) === 200, PATIENCE);
  });

  async function identity(name: string, options: RequestOptions, path?: string) {
    const { status: code, seen } = await get(name, options, forged, path);
    const received = Object.entries(seen?.headers ?? {}).filter(([header]) =>
      /^x-(result|subject|issuer|certificate)$/.test(header),
    );
    return { status: code, ...Object.fromEntries(received) };
  }

  test.each(["required", "optional", "merging"])(
    "%s passes on the verified identity, and never the client's own",
    async (name) => {
      expect(await identity(name, ann)).toEqual({
        status: 200,
        "x-result": "SUCCESS",
        "x-subject": `${unitOf(ann)},O=Postern tests`,
        "x-issuer": `${unitOf(ann)},O=Postern tests`,
        "x-certificate": expect.toSatisfy((value: string) => decodeURIComponent(value) === ann.cert),
      });
    },
  );

  test("no certificate is admitted only where it is optional or exempt, and then with no identity", async () => {
    expect(await identity("required", {})).toEqual({ status: 400 });
    expect(await identity("optional", {})).toEqual({ status: 200, "x-result": "NONE" });
    expect(await identity("required", {}, "/health")).toEqual({ status: 200 });
  });

  test("each hostname trusts only its own CAs", async () => {
    for (const name of ["required", "optional", "own"]) expect(await status(name, stranger), name).toBe(400);
    expect([await status("guests", stranger), await status("guests", ann)]).toEqual([200, 400]);
  });

  test("a connection that was made for another hostname is refused, even with a certificate that is valid there", async () => {
    for (const servername of ["open.test", "optional.test", "own.test", ""])
      expect(await status("required", { ...ann, servername }, forged), servername).toBe(421);
    expect(await status("required", { ...stranger, servername: "guests.test" })).toBe(421);
    expect(await status("optional", { servername: "open.test" })).toBe(421);
  });

  test("the hostname may be spelled in any case, and with a port", async () => {
    const spelled = (client: object) =>
      status("required", { ...client, servername: "Required.TEST" }, { host: `REQUIRED.test:${port}` });
    expect([await spelled(ann), await spelled({})]).toEqual([200, 400]);
  });

  test("plain HTTP is refused, whatever it claims", async () => {
    for (const name of ["required", "optional"])
      expect(await gateway.status(name, { ...forged, "x-forwarded-proto": "https" })).toBe(403);
  });

  test("a hostname keeps its own certificate, and other hostnames need none from the client", async () => {
    expect(await get("own", ann)).toMatchObject({ status: 200, certificate: "DNS:own.test" });
    expect([await status("own"), await status("open"), await status("open", stranger)]).toEqual([400, 200, 200]);
  });

  test("subjectPattern, errorURL, and a missing CA", async () => {
    expect([await status("ann", ann), await status("ann", bob, forged)]).toEqual([200, 403]);
    expect(await get("sent", stranger)).toMatchObject({
      status: 302,
      headers: { location: "https://help.test/?a=%20" },
    });
    expect(await status("broken", ann)).toBe(403);
  });

  test("a client that resumes its TLS session is judged as before", async () => {
    for (const [client, expected] of [
      [ann, 200],
      [stranger, 400],
      [{}, 400],
    ] as const) {
      const agent = new Agent(client);
      for (let count = 0; count < 3; count++) expect(await status("required", { agent })).toBe(expected);
    }
  });

  test("a CA that is removed is no longer trusted", async () => {
    await apply([m.authority("staff", ann.cert), ...manifests]);
    await expect.poll(() => status("required", bob)).toBe(400);
    expect(await status("required", ann)).toBe(200);
  });
});

describe("backendTLS", async () => {
  const pair = await selfSigned("inner.test");
  const server = createServer({ ...pair, requestCert: true, rejectUnauthorized: false }, ({ socket }, response) => {
    const tls = socket as TLSSocket;
    response.end(`${tls.servername} ${tls.getPeerCertificate().subjectaltname}`);
  });
  afterAll(() => server.close().closeAllConnections());

  const caRef = { kind: "ConfigMap", name: "inner" };
  const serverName = "inner.test";
  const CASES = {
    verified: [{ serverName, caRef }, 200, "inner.test undefined"],
    mutual: [{ serverName, caRef, clientCertificateRef: { name: "ann" } }, 200, "inner.test DNS:ann"],
    unverified: [{ serverName: "other.test" }, 200, "other.test undefined"],
    "wrong-name": [{ serverName: "other.test", caRef }, 503],
    "wrong-ca": [{ serverName, caRef: { ...caRef, name: "other" } }, 503],
    "missing-ca": [{ serverName, caRef: { ...caRef, name: "missing" } }, 500],
    "missing-key": [{ serverName, caRef, clientCertificateRef: { name: "missing" } }, 500],
    "foreign-key": [{ serverName, caRef, clientCertificateRef: { name: "ann", namespace: "other" } }, 500],
  } as const;
  beforeAll(async () => {
    await once(server.listen(0, "127.0.0.1"), "listening");
    await apply([
      ...m.backedService("inner", server.address() as AddressInfo),
      m.authority("inner", pair.cert),
      m.authority("other", stranger.cert),
      m.secret("ann", ann),
      m.secret("other/ann", ann),
      ...Object.entries(CASES).flatMap(([name, [backendTLS]]) =>
        withPolicy(name, { backendTLS }, [m.rule("/", "inner")]),
      ),
    ]);
  });

  // All go to one Service, so this also shows that no route borrows another's connections.
  test.each(Object.entries(CASES))("%s", async (name, [, code, body]) => {
    expect(await gateway.get(name)).toMatchObject({ status: code, ...(body && { body }) });
  });
});
