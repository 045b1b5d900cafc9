// The ACME client lego gets certificates by HTTP-01 from pebble, Let's Encrypt's test server, which fetches each
// challenge through the Gateway. As with cert-manager, the challenges have a route of their own beside the site's.
import { X509Certificate } from "node:crypto";
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { connect } from "node:tls";
import { afterAll, beforeAll, expect, test } from "vitest";
import { selfSigned } from "../support/certificates.ts";
import * as m from "../support/manifests.ts";
import { htpasswd } from "../support/policies.ts";
import { freePort } from "../support/ports.ts";
import { forThisTest, runManifests } from "../support/postern.ts";
import { type Program, runProgram, startProgram } from "../support/programs.ts";
import { tool } from "../support/tools.ts";
import { host, reach, send, startBackend } from "../support/traffic.ts";

const NAME = "shop.example.test";
const CHALLENGES = "/.well-known/acme-challenge";
const [port, tlsPort, solverPort] = [await freePort(), await freePort(), await freePort()];
const [acmePort, managementPort, dnsPort, dnsManagementPort] = [
  await freePort(),
  await freePort(),
  await freePort(),
  await freePort(),
];

const folder = mkdtempSync(join(tmpdir(), "postern-acme-"));
function write(name: string, content: string): string {
  writeFileSync(join(folder, name), content);
  return join(folder, name);
}
const pebbleTls = await selfSigned("localhost");
const pebbleCert = write("pebble.crt", pebbleTls.cert);
const shop = await startBackend("shop");

let dns: Program;
let pebble: Program;
beforeAll(async () => {
  // It gives 127.0.0.1 for every name, and answers no challenge itself.
  const unused = ["defaultIPv6", "doh", "http01", "https01", "tlsalpn01"].map((flag) => `-${flag}=`);
  const addresses = [`-dnsserver=127.0.0.1:${dnsPort}`, `-management=127.0.0.1:${dnsManagementPort}`];
  dns = await startProgram(tool("pebble-challtestsrv"), [...addresses, ...unused], {
    isReady: async () => (await reach(dnsManagementPort)) !== 0,
  });
  const config = {
    listenAddress: `127.0.0.1:${acmePort}`,
    managementListenAddress: `127.0.0.1:${managementPort}`,
    certificate: pebbleCert,
    privateKey: write("pebble.key", pebbleTls.key),
    httpPort: port,
    retryAfter: { authz: 1, order: 1 },
  };
  const args = [
    `-config=${write("pebble.json", JSON.stringify({ pebble: config }))}`,
    `-dnsserver=127.0.0.1:${dnsPort}`,
  ];
  pebble = await startProgram(tool("pebble"), args, {
    env: { PEBBLE_VA_NOSLEEP: "1", PEBBLE_WFE_NONCEREJECT: "0", PEBBLE_AUTHZREUSE: "0" },
    isReady: async () => (await reach(acmePort, "/dir", { servername: "localhost" })) !== 0,
  });
});
afterAll(async () => {
  shop.stop();
  await Promise.all([pebble?.stop(), dns?.stop()]);
  rmSync(folder, { recursive: true });
});

/** With a new account each time, so that pebble validates the name again. */
async function obtainCertificate() {
  const path = mkdtempSync(join(folder, "lego-"));
  const account = [
    `--server=https://localhost:${acmePort}/dir`,
    "--email=ada@example.test",
    "--accept-tos",
    `--path=${path}`,
  ];
  const challenge = [`--domains=${NAME}`, "--http", `--http.port=127.0.0.1:${solverPort}`];
  await runProgram(tool("lego"), [...account, ...challenge, "run"], { LEGO_CA_CERTIFICATES: pebbleCert });
  const read = (extension: string) => readFileSync(join(path, "certificates", `${NAME}.${extension}`), "utf8");
  return { cert: read("crt"), key: read("key") };
}

const SITE = [
  m.gateway("main", [m.http(port), m.https(tlsPort, ["shop"], { hostname: NAME })]),
  m.route("shop", [m.rule("/", "shop")], { hostnames: [NAME] }),
  m.route("solver", [m.rule(CHALLENGES, "solver")], {
    hostnames: [NAME],
    parentRefs: [{ name: "main", sectionName: "http" }],
  }),
  ...m.backedService("shop", shop),
  ...m.backedService("solver", { address: "127.0.0.1", port: solverPort }),
  m.opaqueSecret("users", { auth: htpasswd("ada", "secret") }),
];
const LOGIN = { httpsRedirect: {}, basicAuth: { secretRef: { name: "users" } } };

/** No solver listens between lego's runs, so a challenge that is let through gets 503. */
const challengeStatus = () => reach(port, `${CHALLENGES}/token`, host(NAME));

test.each([
  ["its route", m.trafficPolicy("login", "HTTPRoute/shop", LOGIN)],
  ["the Gateway", m.trafficPolicy("login", "Gateway/main", { ...LOGIN, exemptPaths: [CHALLENGES] })],
])("a site with a redirect and a password on %s gets its first certificate, and renews it", async (_, policy) => {
  const postern = await forThisTest(runManifests([...SITE, policy]));
  await expect.poll(challengeStatus).toBe(503);
  expect(await reach(port, "/", host(NAME))).toBeOneOf([308, 403]);

  postern.write([...SITE, policy, m.secret("shop", await obtainCertificate())]);
  const { body: ca } = await send(managementPort, "/roots/0", { servername: "localhost" });
  const verified = { ...host(NAME), servername: NAME, ca, rejectUnauthorized: true };
  await expect.poll(() => reach(tlsPort, "/", { ...verified, auth: "ada:secret" })).toBe("shop");
  expect(await reach(tlsPort, "/", verified)).toBe(401);
  await expect.poll(() => reach(port, "/", host(NAME))).toBe(308);

  const renewed = await obtainCertificate();
  postern.write([...SITE, policy, m.secret("shop", renewed)]);
  await expect.poll(servedSerialNumber).toBe(new X509Certificate(renewed.cert).serialNumber);
});

async function servedSerialNumber(): Promise<string | undefined> {
  const socket = connect({ host: "127.0.0.1", port: tlsPort, servername: NAME, rejectUnauthorized: false });
  await once(socket, "secureConnect");
  const serialNumber = socket.getPeerX509Certificate()?.serialNumber;
  socket.destroy();
  return serialNumber;
}

test("an IP list on the Gateway stops the challenges until their path is exempt", async () => {
  const policy = (rest = {}) => m.trafficPolicy("office", "Gateway/main", { ip: { allow: ["192.0.2.12"] }, ...rest });
  const postern = await forThisTest(runManifests([...SITE, policy()]));
  await expect.poll(challengeStatus).toBe(403);
  await expect(obtainCertificate()).rejects.toThrow(/acme-challenge.*403/);

  postern.write([...SITE, policy({ exemptPaths: [CHALLENGES] })]);
  await expect.poll(challengeStatus).toBe(503);
  expect(new X509Certificate((await obtainCertificate()).cert).subjectAltName).toBe(`DNS:${NAME}`);
  expect(await reach(port, "/", host(NAME))).toBe(403);
});
