import { once } from "node:events";
import { createServer } from "node:https";
import type { AddressInfo } from "node:net";
import { expect, test } from "vitest";
import { selfSigned } from "../support/certificates.ts";
import * as m from "../support/manifests.ts";
import { freePort } from "../support/ports.ts";
import { forThisTest, runManifests } from "../support/postern.ts";
import { reach, startBackend } from "../support/traffic.ts";

const pair = await selfSigned("inner.test");
const CLUSTER_BUNDLE = { group: "certificates.k8s.io", kind: "ClusterTrustBundle", name: "example.com:signer:ca" };

const bundle = (trustBundle: string): m.Manifest => ({
  apiVersion: "certificates.k8s.io/v1beta1",
  kind: "ClusterTrustBundle",
  metadata: { name: CLUSTER_BUNDLE.name },
  spec: { signerName: "example.com/signer", trustBundle },
});

const policy = (name: string, validation: object) =>
  m.object("BackendTLSPolicy", name, {
    targetRefs: [{ group: "", kind: "Service", name }],
    validation: { hostname: "inner.test", ...validation },
  });

test("a backend is reached only if its certificate checks out, and never in the clear", async () => {
  const port = await freePort();
  const secure = createServer(pair, (_, response) => response.setHeader("x-backend", "secure").end()).listen(
    0,
    "127.0.0.1",
  );
  await once(secure, "listening");
  await forThisTest({ stop: () => secure.close().closeAllConnections() });
  const cases = {
    trusted: { caCertificateRefs: [CLUSTER_BUNDLE] },
    misnamed: { caCertificateRefs: [CLUSTER_BUNDLE], hostname: "other.test" },
    system: { wellKnownCACertificates: "System" },
  };
  const base = [
    m.gateway("main", [m.http(port)]),
    m.route(
      "web",
      [...Object.keys(cases), "plain"].map((name) => m.rule(`/${name}`, name)),
    ),
    ...Object.entries(cases).flatMap(([name, validation]) => [
      ...m.backedService(name, secure.address() as AddressInfo),
      policy(name, validation),
    ]),
    ...m.backedService("plain", await forThisTest(startBackend("plain"))),
    policy("plain", { caCertificateRefs: [{ group: "", kind: "ConfigMap", name: "missing" }] }),
  ];
  const run = await forThisTest(runManifests([...base, bundle(pair.cert)]));
  await expect.poll(() => reach(port, "/trusted")).toBe("secure");
  expect(await Promise.all(["/misnamed", "/system", "/plain"].map((path) => reach(port, path)))).toEqual([
    503, 503, 503,
  ]);
  await expect.poll(run.summary).toMatch(/BackendTLSPolicy default\/plain: .*ConfigMap default\/missing/);
  expect(run.summary()).toMatch(/HTTPRoute default\/web.*rules\[3\].* a backend whose BackendTLSPolicy is invalid/);

  run.write(base);
  await expect.poll(() => reach(port, "/trusted")).toBe(503);
  expect(await run.metric("postern_xds_nacks_total")).toBe(0);
});

test("a ClusterTrustBundle decides which clients get in, and a change to it applies live", async () => {
  const port = await freePort();
  const [first, second] = [await selfSigned("first.test"), await selfSigned("second.test")];
  const base = [
    m.gateway("main", [m.https(port, ["tls"])], {
      tls: { frontend: { default: { validation: { caCertificateRefs: [CLUSTER_BUNDLE] } } } },
    }),
    m.secret("tls", pair),
    m.route("web", [m.rule("/", "a")]),
    ...m.backedService("a", await forThisTest(startBackend("a"))),
  ];
  const run = await forThisTest(runManifests([...base, bundle(first.cert)]));
  const results = () =>
    Promise.all([first, second, {}].map((client) => reach(port, "/", { servername: "x.test", ...client })));
  await expect.poll(results).toEqual(["a", 0, 0]);
  run.write([...base, bundle(second.cert)]);
  await expect.poll(results).toEqual([0, "a", 0]);
});
