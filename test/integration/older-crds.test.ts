// Fields and versions that only older releases of the Gateway API have.
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:https";
import type { AddressInfo } from "node:net";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { parse } from "yaml";
import { type ApiServer, startApiServer } from "../support/api-server.ts";
import { selfSigned } from "../support/certificates.ts";
import * as m from "../support/manifests.ts";
import { freePort } from "../support/ports.ts";
import { forThisTest, type Postern, runManifests, startPostern } from "../support/postern.ts";
import { gatewayApi } from "../support/tools.ts";
import { reach, startBackend } from "../support/traffic.ts";

const pair = await selfSigned("inner.test");
const backend = await startBackend("a");
afterAll(() => backend.stop());

const CA = { group: "", kind: "ConfigMap", name: "ca" };
const site = [
  m.secret("tls", pair),
  m.authority("ca", pair.cert),
  m.route("web", [m.rule("/", "a")]),
  ...m.backedService("a", backend),
];
const gateway = (port: number, frontendValidation?: object) =>
  m.gateway("main", [
    m.https(port, ["tls"], { name: "wide" }),
    m.https(port, [], { hostname: "inner.test", tls: { certificateRefs: [{ name: "tls" }], frontendValidation } }),
  ]);
/** By the listener's own name, by the wider listener with its Host, and by another name. */
const answers = (port: number) => () =>
  Promise.all([
    reach(port, "/", { servername: "inner.test", headers: { host: "inner.test" } }),
    reach(port, "/", { servername: "other.test", headers: { host: "inner.test" } }),
    reach(port, "/", { servername: "other.test", headers: { host: "other.test" } }),
  ]);
const REMEDY = /tls\.frontendValidation.* spec\.tls\.frontend/;

test("in a file, a listener that gains tls.frontendValidation closes, and the Gateway's others serve", async () => {
  const port = await freePort();
  const run = await forThisTest(runManifests([...site, gateway(port)]));
  await expect.poll(answers(port)).toEqual(["a", 421, "a"]);
  run.write([...site, gateway(port, { caCertificateRefs: [CA] })]);
  await expect.poll(answers(port)).toEqual([0, 421, "a"]);
  await expect.poll(run.summary).toMatch(REMEDY);
});

describe("in a cluster", () => {
  let api: ApiServer;
  let postern: Postern;

  beforeAll(async () => {
    const definition = (plural: string) =>
      parse(readFileSync(gatewayApi("config/crd/standard", `gateway.networking.k8s.io_${plural}.yaml`), "utf8"));
    const anything = { type: "object", "x-kubernetes-preserve-unknown-fields": true };
    const [gateways, policies] = [definition("gateways"), definition("backendtlspolicies")];
    for (const { schema } of gateways.spec.versions) {
      const fields = schema.openAPIV3Schema.properties.spec.properties;
      fields.listeners.items.properties.tls.properties.frontendValidation = anything;
      fields.backendTLS = {
        type: "object",
        properties: { clientCertificateRef: fields.tls.properties.backend.properties.clientCertificateRef },
      };
    }
    const stored = policies.spec.versions.find(({ storage }: { storage: boolean }) => storage);
    stored.schema.openAPIV3Schema.properties.spec = anything;
    policies.spec.versions = [{ ...stored, name: "v1alpha2" }];

    api = await startApiServer();
    await api.apply([gateways, policies, definition("gatewayclasses"), definition("httproutes")]);
    await api.kubectl(["wait", "--for=condition=Established", "crd", "--all"]);
    await api.apply([m.gatewayClass("postern"), ...site]);
    postern = await startPostern(["serve", "--proxies=process"], { env: { KUBECONFIG: api.kubeconfig } });
  });
  afterAll(async () => {
    await postern.stop();
    await api.stop();
  });

  test("a listener with tls.frontendValidation is refused, and keeps its hostname from a wider one", async () => {
    const port = await freePort();
    await api.apply(gateway(port, { caCertificateRefs: [CA] }));
    await expect.poll(answers(port)).toEqual([0, 421, "a"]);
    await expect
      .poll(async () => (await api.get("gateway", "main")).status.listeners?.[1].conditions[0])
      .toMatchObject({ type: "Accepted", status: "False", message: expect.stringMatching(REMEDY) });
  });

  test("a v1alpha2 BackendTLSPolicy and a Gateway's backendTLS give mutual TLS to a backend", async () => {
    const client = await selfSigned("proxy.test");
    const secure = createServer({ ...pair, requestCert: true, ca: client.cert }, (_, response) =>
      response.setHeader("x-backend", "secure").end(),
    ).listen(0, backend.address);
    await once(secure, "listening");
    await forThisTest({ stop: () => secure.close().closeAllConnections() });

    const port = await freePort();
    const spec = {
      targetRef: { group: "", kind: "Service", name: "secure" },
      tls: { hostname: "inner.test", caCertRefs: [CA] },
    };
    await api.apply([
      m.manifest("gateway.networking.k8s.io/v1alpha2", "BackendTLSPolicy", "secure", { spec }),
      m.secret("client", client),
      m.gateway("mutual", [m.http(port)], { backendTLS: { clientCertificateRef: { name: "client" } } }),
      m.route("mutual", [m.rule("/", "secure")], { parentRefs: [{ name: "mutual" }] }),
      ...m.backedService("secure", secure.address() as AddressInfo),
    ]);
    await expect.poll(() => reach(port)).toBe("secure");
    await expect
      .poll(async () => (await api.get("backendtlspolicy", "secure")).status?.ancestors[0].conditions[0])
      .toMatchObject({ type: "Accepted", status: "True" });
  });
});
