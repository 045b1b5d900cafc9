// What 5,000 Ingresses cost, each with a certificate of its own: a change until a real Envoy serves it, and `postern migrate`.
import { spawn } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { chunk } from "es-toolkit";
import { expect, onTestFinished, test } from "vitest";
import { bootstrap, COMMON_FLAGS } from "../../internal/xds/encode/bootstrap.ts";
import { selfSigned } from "../support/certificates.ts";
import { ingress, ingressConfig, ingressRule } from "../support/ingresses.ts";
import * as m from "../support/manifests.ts";
import { createTestPipeline, defaulted, putObject } from "../support/pipeline.ts";
import { freePort } from "../support/ports.ts";
import { forThisTest, postern, ROOT, toYaml } from "../support/postern.ts";
import { tool } from "../support/tools.ts";
import { reach, startBackend } from "../support/traffic.ts";
import { GATEWAY, startXds } from "../support/xds.ts";
import { mainThreadMs, memoryMiB, quantile, report, round, settle, until } from "./measure.ts";

const INGRESSES = Number(process.env["INGRESSES"] ?? 5000);
const CHANGES = 21;

const hostOf = (name: string) => `${name}.example.com`;
const namesOf = (prefix: string, length: number) => Array.from({ length }, (_, index) => `${prefix}${index}`);
const [OLD, NEW] = [namesOf("i", INGRESSES), namesOf("new", CHANGES)];
const PAIRS = new Map(
  await Promise.all([...OLD, ...NEW].map(async (name) => [name, await selfSigned(hostOf(name))] as const)),
);

const secretOf = (name: string) => m.secret(name, PAIRS.get(name)!);
const routeTo = (name: string, backend: string) => m.route(name, [m.rule("/", backend)], { hostnames: [hostOf(name)] });
const ingressTo = (name: string, backend: string) =>
  ingress(
    name,
    [ingressRule(hostOf(name), { "/": backend })],
    {},
    { tls: [{ hosts: [hostOf(name)], secretName: name }] },
  );

const setting = async (http: number, https: number) => [
  m.proxyConfig("postern-system/room", { budget: { routes: 100_000, memoryMiB: 4096 } }),
  m.gatewayClass("postern", m.parametersRef("room", "postern-system")),
  m.gateway("main", [m.http(http), m.https(https, ["default"])]),
  m.secret("default", await selfSigned("default.test")),
  ingressConfig({}, "postern-system/ingress"),
];

test("a change among Ingresses, against that of an HTTPRoute on the same Gateway", async () => {
  const [http, https] = [await freePort(), await freePort()];
  const [a, b] = [await forThisTest(startBackend("a")), await forThisTest(startBackend("b"))];
  const pipeline = createTestPipeline();
  for (const name of OLD)
    for (const each of [secretOf(name), ingressTo(name, "a")]) putObject(pipeline.provider, defaulted(each));
  const services = [...m.backedService("a", a), ...m.backedService("b", b)];
  pipeline.change([...(await setting(http, https)), ...services, routeTo("keeps-b", "b")]);
  const xds = await startXds(pipeline.resources);
  xds.server.open();

  const config = JSON.stringify(bootstrap({ gateway: GATEWAY, xdsPort: xds.port, protocol: "delta" }));
  const envoy = spawn(
    tool("envoy"),
    ["--config-yaml", config, "--disable-hot-restart", "--concurrency", "1", ...COMMON_FLAGS],
    { stdio: "ignore" },
  );
  await forThisTest({ stop: () => envoy.kill("SIGKILL") });
  /** An Ingress's host must show its own certificate. */
  function serves(name: string, backend: string, everyMs = 1) {
    const own = PAIRS.has(name) && { ca: PAIRS.get(name)!.cert, rejectUnauthorized: true };
    const options = { servername: hostOf(name), headers: { host: hostOf(name) }, ...own };
    return until(name, async () => (await reach(https, "/", options)) === backend, everyMs);
  }
  await serves(OLD.at(-1)!, "a", 200);
  await settle(envoy.pid!);

  const changes: Record<string, (index: number) => [name: string, backend: string, manifests: m.Manifest[]]> = {
    "add an HTTPRoute": (index) => [`r${index}`, "a", [routeTo(`r${index}`, "a")]],
    "switch an HTTPRoute's backend": (index) => [`r${index}`, "b", [routeTo(`r${index}`, "b")]],
    "add an Ingress and its certificate": (index) => [
      NEW[index]!,
      "a",
      [secretOf(NEW[index]!), ingressTo(NEW[index]!, "a")],
    ],
    "switch an Ingress's backend": (index) => [OLD[index]!, "b", [ingressTo(OLD[index]!, "b")]],
  };
  for (const [change, make] of Object.entries(changes)) {
    const [servedMs, envoyMs]: number[][] = [[], []];
    for (let index = 0; index < CHANGES; index++) {
      const [name, backend, manifests] = make(index);
      const [start, cpuBefore] = [performance.now(), mainThreadMs(envoy.pid!)];
      pipeline.change(manifests);
      await serves(name, backend);
      servedMs.push(performance.now() - start);
      await until("the ACK", () => xds.server.proxies()[0]?.state === "synced", 5);
      envoyMs.push(mainThreadMs(envoy.pid!) - cpuBefore);
    }
    report({
      amongIngresses: INGRESSES,
      change,
      untilServedMs: quantile(servedMs),
      envoyCpuMs: quantile(envoyMs),
      envoyMiB: memoryMiB(envoy.pid!, "VmRSS"),
    });
  }
});

test("postern migrate, with its proof", async () => {
  const folder = mkdtempSync(join(tmpdir(), "postern-migrate-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  writeFileSync(join(folder, "setting.yaml"), toYaml(await setting(80, 443)));
  for (const [index, names] of chunk(OLD, 1000).entries())
    writeFileSync(
      join(folder, `${index}.yaml`),
      toYaml(names.flatMap((name) => [secretOf(name), m.service(name), ingressTo(name, name)])),
    );

  const start = performance.now();
  const { code, stderr } = await postern(["migrate", folder], {
    command: [join(ROOT, ".tools/image-node"), join(ROOT, "dist/postern.js")],
  });
  expect(code, stderr).toBe(0);
  report({ migrateIngresses: INGRESSES, seconds: round((performance.now() - start) / 1000) });
});
