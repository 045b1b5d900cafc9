// `postern policy-service`, as a cluster's pods run it, and the controller's care of its Secret and its Deployment against a
// real API server, with no more rights than the chart gives.
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pino } from "pino";
import { afterAll, beforeAll, describe, expect, onTestFinished, test, vi } from "vitest";
import { Graph } from "../../internal/collection/graph.ts";
import { Input } from "../../internal/collection/input.ts";
import { type KeyedAddress, maintainPolicyServiceKeys } from "../../internal/controller/policy-service-keys.ts";
import { scalePolicyService } from "../../internal/controller/policy-service-scale.ts";
import type { GatewayBackend } from "../../internal/ir/backend.ts";
import { limitServiceBackend, policyServiceBackend } from "../../internal/translator/backend/policy-service.ts";
import { render } from "../deploy/helm.ts";
import { tokenWithRules } from "../support/accounts.ts";
import { type ApiServer, startApiServer } from "../support/api-server.ts";
import { startFaultProxy } from "../support/fault-proxy.ts";
import { PATIENCE, postern, spawnPostern } from "../support/postern.ts";
import { send } from "../support/traffic.ts";

const PASSWORD = "päss:w0rd";
/** Made by libxcrypt, OpenSSL and Python's hashlib. */
const HASHES = [
  "$2y$04$abcdefghijklmnopqrstuuwsWDDLDnWf0L2qkEHPpydTk94RY0cFC",
  "$2b$04$abcdefghijklmnopqrstuuwsWDDLDnWf0L2qkEHPpydTk94RY0cFC",
  "$2a$04$abcdefghijklmnopqrstuuwsWDDLDnWf0L2qkEHPpydTk94RY0cFC",
  "$1$saltsalt$9ZtDbyZP2eQDN1tIDTcTO.",
  "$5$saltsalt$G7aQZmRJQ9po/osEg4BlPNMDJ4DUfpXFnmXKsS/ibR7",
  "$6$saltsalt$WAlk8g2gxS98PHv9IWPlpfp1akp3nhVDO2g6N7ZEXh8gnRz1ja0LPaCKvy6bufC8gF3slt.MnJ68f6uOr/.48.",
  "$6$rounds=1000$saltsalt$lynvHPsCWdV5aL4PDy.Sdl/hzBOs/AJGW2ZE1uYK7Jn.VqFkqDRch9OZIgKTefcfzviz6ZWwdjltnH9bzbhTX/",
  "ab0AcXalNezYk",
  "$apr1$saltsalt$.BxiMGWM9q2P3QMYXNXe2.",
  "{SHA}3mN0sbtfC2e27NjwggYCxyRQmaA=",
  "{SSHA}kLBUuDA6OEN4i3ezEPKOj6IzVnxzYWx0",
] as const;
const [BCRYPT] = HASHES;

const chart = render("--namespace=default");
let server: ApiServer;
let token: string;

beforeAll(async () => {
  server = await startApiServer();
  token = await tokenWithRules(server, "postern", chart.find(({ kind }) => kind === "Role").rules);
});
afterAll(() => server.stop());

/** Keeps the keys as one replica of the controller would. */
async function replica(asToken = token) {
  const { client } = await startFaultProxy(server, { token: asToken });
  const addresses: (KeyedAddress | undefined)[] = [];
  const keeping = maintainPolicyServiceKeys(client, "default", pino({ enabled: false })).subscribe((address) =>
    addresses.push(address),
  );
  onTestFinished(() => keeping.unsubscribe());
  await expect.poll(() => addresses).not.toEqual([]);
  return { addresses, stop: () => keeping.unsubscribe() };
}

const storedKeys = async (): Promise<Record<string, string>> =>
  (await server.get("secret", "postern-policy", "default")).data;
const deleteSecret = () => server.kubectl(["delete", "secret", "postern-policy", "--ignore-not-found"]);

describe("the Secret", () => {
  test("is agreed on by replicas that start together, and put back if it is deleted or damaged", async () => {
    const [first, second] = await Promise.all([replica(), replica()]);
    const keys = await storedKeys();
    expect(Object.keys(keys)).toEqual(["ca.crt", "server.crt", "server.key"]);
    await deleteSecret();
    await expect.poll(storedKeys).toEqual(keys);
    await server.kubectl(["patch", "secret", "postern-policy", `--patch={"data":{"server.key":"AAAA"}}`]);
    await expect.poll(storedKeys).toEqual(keys);
    expect(first.addresses).toMatchObject([
      {
        passwords: { hostname: "postern-policy.default.svc", port: 8443 },
        limits: {
          hostname: "postern-limits.default.svc",
          port: 8443,
          tls: { serverName: "postern-policy.default.svc" },
        },
      },
    ]);
    expect(second.addresses).toEqual(first.addresses);
  });

  test("does not hold up a controller that may not read it, which uses it once it may", async () => {
    const { addresses } = await replica(await tokenWithRules(server, "older", []));
    expect(addresses).toEqual([undefined]);
    await server.kubectl(["create", "rolebinding", "newer", "--role=postern", "--serviceaccount=default:older"]);
    await expect.poll(() => addresses.at(-1)?.token).toBeDefined();
  });
});

test("the Deployment has pods only while a Gateway needs them, and at least two", async () => {
  const deployment = chart.findLast(({ kind }) => kind === "Deployment");
  const replicas = async () => (await server.get("deployment", "postern-policy", "default")).spec.replicas;
  const scale = (to: number) => server.kubectl(["scale", "deployment/postern-policy", `--replicas=${to}`]);
  const graph = new Graph();
  const backends = new Input<GatewayBackend>(graph, "backends");
  function setNeed(gateway: string, isNeeded: boolean) {
    backends.set(gateway, isNeeded ? ({ gateway, ...policyServiceBackend("default") } as GatewayBackend) : undefined);
    graph.flush();
  }
  const written: number[] = [];
  const log = pino({}, { write: (line) => written.push(JSON.parse(line).replicas) });
  const scaling = scalePolicyService((await startFaultProxy(server, { token })).client, backends, "default", log, 0);
  onTestFinished(() => scaling.unsubscribe());

  await server.apply(deployment);
  await expect.poll(replicas).toBe(0);
  setNeed("a", true);
  setNeed("b", true);
  await expect.poll(replicas).toBe(2);
  setNeed("a", false);
  await scale(0);
  await expect.poll(replicas).toBe(2);
  await scale(5);
  await server.apply(deployment);
  expect(await replicas()).toBe(5);
  setNeed("b", false);
  await expect.poll(() => written).toEqual([0, 2, 2, 0]);
});

test("the Deployment for limits has one pod while its counts are in memory, and two or more with a store", async () => {
  const deployment = (...values: string[]) =>
    render("--namespace=default", ...values).find(
      ({ kind, metadata }) => kind === "Deployment" && metadata.name === "postern-limits",
    );
  const replicas = async () => (await server.get("deployment", "postern-limits", "default")).spec.replicas;
  const graph = new Graph();
  const backends = new Input<GatewayBackend>(graph, "backends");
  const { client } = await startFaultProxy(server, { token });
  const scaling = scalePolicyService(client, backends, "default", pino({ enabled: false }), 0);
  onTestFinished(() => scaling.unsubscribe());

  await server.apply(deployment());
  await expect.poll(replicas).toBe(0);
  backends.set("a", { gateway: "a", ...limitServiceBackend("default") } as GatewayBackend);
  graph.flush();
  await expect.poll(replicas).toBe(1);
  await server.kubectl(["scale", "deployment/postern-limits", "--replicas=3"]);
  await expect.poll(replicas).toBe(1);
  await server.apply(deployment("--set=sharedLimits.store.url=valkey://store,sharedLimits.store.secretName=store"));
  await expect.poll(replicas).toBe(2);
  await server.apply(deployment());
  await expect.poll(replicas).toBe(1);
});

/** Has a controller make new keys, and writes them to `directory` as the kubelet would. */
async function mountNewKeys(directory: string): Promise<KeyedAddress> {
  await deleteSecret();
  const { addresses, stop } = await replica();
  stop();
  for (const [name, data] of Object.entries(await storedKeys())) writeFileSync(join(directory, name), atob(data));
  return addresses[0]!;
}

async function startService() {
  const directory = mkdtempSync(join(tmpdir(), "postern-policy-"));
  onTestFinished(() => rmSync(directory, { recursive: true }));
  const address = await mountNewKeys(directory);
  const flags = [`--keys=${directory}`, "--address=127.0.0.1", "--port=0", "--drain-seconds=3"];
  const { child, output, exited } = spawnPostern(["policy-service", ...flags]);
  onTestFinished(() => void child.kill("SIGKILL"));
  const { port } = await vi.waitFor(() => JSON.parse(output.stderr.split("\n")[0]!), PATIENCE);

  const ask = (hash: string, password = PASSWORD, as = address) =>
    send(port, "/password", {
      servername: "postern-policy.default.svc",
      ca: "tls" in as.passwords ? as.passwords.tls?.ca : undefined,
      rejectUnauthorized: true,
      headers: {
        connection: "keep-alive",
        authorization: `Bearer ${as.token}`,
        "x-hash": hash,
        "x-password": Buffer.from(password).toString("base64"),
      },
    });
  const status = async (...args: Parameters<typeof ask>) => (await ask(...args)).status;
  return { directory, address, child, exited, ask, status };
}

describe("the service", () => {
  test("checks each kind of hash, refuses costly and unknown ones, and answers only those with its token", async () => {
    const { address, status } = await startService();
    for (const hash of HASHES)
      expect([await status(hash), await status(hash, "wrong"), await status(hash, "")], hash).toEqual([204, 401, 401]);
    const costly = [BCRYPT.replace("$04$", "$15$"), HASHES[6].replace("=1000$", "=100001$")];
    for (const hash of [...costly, "", "{PLAIN}password"]) expect(await status(hash), hash).toBe(400);
    expect(await status(BCRYPT.replace("$04$", "$00$"))).toBe(401);
    for (const wrong of ["", address.token.slice(1)])
      expect(await status(BCRYPT, PASSWORD, { ...address, token: wrong })).toBe(403);
  });

  test("takes new keys and drops the old token, and answers for a while after a signal", async () => {
    const { directory, address, child, exited, ask, status } = await startService();
    const renewed = await mountNewKeys(directory);
    await expect.poll(() => status(BCRYPT, PASSWORD, renewed)).toBe(204);
    expect(await status(BCRYPT, PASSWORD, { ...renewed, token: address.token })).toBe(403);

    child.kill();
    await expect
      .poll(() => ask(BCRYPT, PASSWORD, renewed))
      .toMatchObject({ status: 204, headers: { connection: "close" } });
    expect((await exited).code).toBe(0);
  });

  test("does not start without its keys", async () => {
    const { code, stderr } = await postern(["policy-service", "--keys=/nonexistent"]);
    expect([code, stderr]).toEqual([
      2,
      expect.stringContaining("/nonexistent must hold ca.crt, server.crt, server.key"),
    ]);
  });
});
