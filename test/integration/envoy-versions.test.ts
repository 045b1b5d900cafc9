// The Envoy APIs and versions that Postern depends on, and what a Gateway says when a proxy has another version.
import { chmodSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { isSupportedEnvoy } from "../../internal/ir/envoy-version.ts";
import { requireEnvoy } from "../../internal/proxy/process/envoy.ts";
import { type ApiServer, startApiServer } from "../support/api-server.ts";
import { startRig } from "../support/awkward/rig.ts";
import { selfSigned } from "../support/certificates.ts";
import * as m from "../support/manifests.ts";
import { freePort } from "../support/ports.ts";
import { forThisTest, runManifests } from "../support/postern.ts";
import { createSite, INSTALLED } from "../support/site.ts";
import { tool } from "../support/tools.ts";
import { DOCUMENTED_APIS } from "../support/work-in-progress.ts";
import { startEnvoy } from "../support/xds.ts";

/** What a real Envoy then says of itself. */
const claiming = (minor_number: number) => ({
  user_agent_build_version: { version: { major_number: 1, minor_number, patch: 3 } },
});

test("the Envoy of these tests is supported, and versions that only begin alike are not", async () => {
  const versions = [(await requireEnvoy(tool("envoy")))!, "1.4.0", "1.400.0", "1.41.0"];
  expect(versions.map(isSupportedEnvoy)).toEqual([true, false, false, false]);
});

// The rig fails on any that the docs lack, so awkward.test.ts looks for more among all other settings.
test("the APIs that the docs name are those that Envoy warns of as work in progress", async () => {
  const rig = await forThisTest(startRig());
  const pair = await selfSigned("api.test");
  const validation = {
    caCertificateRefs: [{ group: "", kind: "ConfigMap", name: "ca" }],
    mode: "AllowInsecureFallback",
  };
  const certificateOnly = { certificateRefs: [{ name: "tls" }], options: { "postern.dev/certificate-only": "true" } };
  rig.pipeline.change([
    m.gateway(
      "main",
      [
        m.http(rig.ports.HTTP),
        m.https(rig.ports.HTTPS, ["tls"]),
        m.https(rig.ports.HTTPS, [], { name: "own", hostname: "api.test", tls: certificateOnly }),
        { name: "udp", protocol: "UDP", port: rig.ports.UDP },
      ],
      { tls: { frontend: { default: { validation } } } },
    ),
    m.secret("tls", pair),
    m.authority("ca", pair.cert),
    m.service("dns", { protocol: "UDP" }),
    m.object("UDPRoute", "dns", {
      parentRefs: [{ name: "main" }],
      rules: [{ backendRefs: [{ name: "dns", port: 80 }] }],
    }),
    m.route("api", [m.rule("/", "backend")], { hostnames: ["api.test"] }),
    m.opaqueSecret("keys", { "api-keys": "client:0123456789abcdef0123456789abcdef" }),
    m.trafficPolicy("keys", "HTTPRoute/api", { apiKeys: { secretRef: { name: "keys" } } }),
    m.proxyConfig("hosts", { externalHosts: { backends: [{ hosts: ["far.test"] }] } }),
    m.manifest("v1", "Service", "far", {
      spec: { type: "ExternalName", externalName: "far.test", ports: [{ port: 80 }] },
    }),
    m.route("far", [m.rule("/", "far")], { hostnames: ["far.test"] }),
  ]);
  expect(await rig.settle()).toEqual([]);
  await expect.poll(() => [...rig.workInProgress].sort()).toEqual(DOCUMENTED_APIS);
});

describe("on one machine", () => {
  const gateway = async () => [m.gateway("main", [m.http(await freePort())])];

  test("a program of another version is named, even if it cannot start", async () => {
    const folder = mkdtempSync(join(tmpdir(), "postern-test-"));
    onTestFinished(() => rmSync(folder, { recursive: true }));
    const program = join(folder, "envoy");
    writeFileSync(
      program,
      '#!/bin/sh\n[ "$1" = --version ] && echo "envoy  version: 0a1b/1.31.5/Clean/RELEASE/BoringSSL"\n',
    );
    chmodSync(program, 0o755);
    const running = await forThisTest(runManifests(await gateway(), [`--envoy=${program}`]));
    await expect.poll(running.summary).toContain("A proxy has Envoy 1.31.5, and Postern supports only");
  });

  test("a proxy of one's own is named for as long as it is connected", async () => {
    const running = await forThisTest(runManifests(await gateway(), ["--proxies=none", "--xds-port=0"]));
    const envoy = await startEnvoy(running.xdsPort, "delta", undefined, (config) => ({
      ...config,
      node: { id: "own", cluster: "default/main", ...claiming(41) },
    }));
    await expect.poll(running.summary).toContain("A proxy has Envoy 1.41.3");
    await envoy.stop();
    await expect.poll(running.summary).not.toContain("A proxy has Envoy");
  });
});

describe("in a cluster", () => {
  let api: ApiServer;
  beforeAll(async () => {
    api = await startApiServer({ crds: "standard" });
    await api.apply([...INSTALLED, m.gatewayClass("postern")]);
    await api.kubectl(["wait", "--for=condition=Established", "crd", "--all"]);
  });
  afterAll(() => api.stop());

  test("a pod is named whichever replica it is connected to, until it restarts or goes, and so is an image", async (context) => {
    const site = createSite(api, "shop", context);
    const message = async () => {
      const { conditions } = (await api.get("gateway", "main", "shop")).status;
      return conditions.find(({ type }: { type: string }) => type === "postern.dev/UnsupportedEnvoy")?.message ?? "";
    };
    await site.apply(m.namespace("shop"), ...site.rights, m.gateway("main", [m.http(await freePort())]));
    const leader = await site.startReplica();
    await expect.poll(() => leader.logs("writing status")).toHaveLength(1);
    const follower = await site.startReplica();

    // No controller makes the Deployment's pods here.
    await expect.poll(() => site.get("Deployment")).toBeDefined();
    const { metadata, spec } = (await api.get("deployment", "main-postern", "shop")).spec.template;
    await api.apply(m.manifest("v1", "Pod", "shop/proxy", { spec }, metadata));

    const old = await site.startEnvoy(follower, { id: "proxy", ...claiming(39) });
    await expect.poll(message).toContain("A proxy has Envoy 1.39.3");
    expect([leader.logs("proxy connected"), follower.writes()]).toMatchObject([[], [{ method: "PATCH" }]]);

    await old.stop();
    const container = { name: "envoy", image: "envoy", imageID: "", ready: false, restartCount: 1 };
    const restarted = JSON.stringify({ status: { containerStatuses: [container] } });
    await api.kubectl(["patch", "pod", "proxy", "-n", "shop", "--subresource=status", "--type=merge", "-p", restarted]);
    await expect.poll(message).toBe("");

    await site.startEnvoy(follower, { id: "proxy", ...claiming(41) });
    await expect.poll(message).toContain("A proxy has Envoy 1.41.3");
    await api.kubectl(["delete", "pod", "proxy", "-n", "shop"]);
    await expect.poll(message).toBe("");

    const image = "mirror.example/envoyproxy/envoy:distroless-v1.33.2";
    await site.apply(m.proxyConfig("held", { gateways: [{ namespace: "shop", name: "main" }], image }));
    await expect.poll(message).toContain("A proxy has Envoy 1.33.2");
  });
});
