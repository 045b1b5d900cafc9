// The real external-dns reads the status that Postern writes to a real API server, and keeps a zone in step with it.
// The zone is in the memory of a second external-dns, which serves the webhook API.
import { afterAll, beforeAll, expect, test } from "vitest";
import { type ApiServer, startApiServer } from "../support/api-server.ts";
import * as m from "../support/manifests.ts";
import { freePort } from "../support/ports.ts";
import { forThisTest, startPostern } from "../support/postern.ts";
import { type Program, startProgram } from "../support/programs.ts";
import { tool } from "../support/tools.ts";
import { host, reach, send, startBackend } from "../support/traffic.ts";

/** external-dns has no flag for it. */
const WEBHOOK_PORT = 8888;
const SOURCES = ["httproute", "grpcroute", "tlsroute"].map((kind) => `--source=gateway-${kind}`);

const shop = await startBackend("shop");
let api: ApiServer;
let zone: Program;
let externalDns: Program;

beforeAll(async () => {
  api = await startApiServer({ crds: "standard" });
  const common = [...SOURCES, `--kubeconfig=${api.kubeconfig}`, "--policy=sync", "--metrics-address=127.0.0.1:0"];
  zone = await startProgram(
    tool("external-dns"),
    [...common, "--webhook-server", "--provider=inmemory", "--inmemory-zone=example.test"],
    { isReady: async () => (await reach(WEBHOOK_PORT, "/records")) === 200 },
  );
  const provider = ["--provider=webhook", `--webhook-provider-url=http://127.0.0.1:${WEBHOOK_PORT}`];
  externalDns = await startProgram(
    tool("external-dns"),
    [...common, ...provider, "--gateway-listener-sets", "--interval=1s", "--min-event-sync-interval=1s"],
    { isReady: (log) => log.includes("All records are already up to date") },
  );
});
afterAll(async () => {
  shop.stop();
  await Promise.all([externalDns?.stop(), zone?.stop(), api?.stop()]);
});

/** As in "shop A 192.0.2.11", without the TXT records in which external-dns notes what it owns. */
async function records(): Promise<string[]> {
  type Endpoint = { dnsName: string; recordType: string; targets: string[] };
  const endpoints: Endpoint[] = JSON.parse((await send(WEBHOOK_PORT, "/records")).body) ?? [];
  return endpoints
    .filter(({ recordType }) => recordType !== "TXT")
    .map(({ dnsName, recordType, targets }) => `${dnsName.replace(".example.test", "")} ${recordType} ${targets}`)
    .toSorted();
}

const idleRounds = () => externalDns.log().split("All records are already up to date").length;

test("records follow the routes that Postern accepts, lead to its proxies, and outlast its restart", async () => {
  const [port, tlsPort] = [await freePort(), await freePort()];
  const addresses = (...values: string[]) => ({ addresses: values.map((value) => ({ type: "IPAddress", value })) });
  const named = (name: string, parent: object = { name: "main" }) => ({
    hostnames: [`${name}.example.test`],
    parentRefs: [parent],
  });
  const rules = [{ backendRefs: [{ name: "shop", port: 80 }] }];
  const passthrough = { name: "tls", protocol: "TLS", port: tlsPort, tls: { mode: "Passthrough" } };
  await api.apply([
    m.gatewayClass("postern"),
    m.namespace("team"),
    ...m.backedService("shop", shop),
    m.gateway("main", [m.http(port), passthrough], {
      ...addresses("192.0.2.11"),
      allowedListeners: { namespaces: { from: "Same" } },
    }),
    m.gateway("next", [m.http(port)], addresses("192.0.2.12", "2001:db8::10")),
    m.object("ListenerSet", "extra", {
      parentRef: { name: "main" },
      listeners: [m.http(port, { hostname: "blog.example.test" })],
    }),
    m.route("shop", rules, named("shop")),
    m.route("blog", rules, { parentRefs: [{ kind: "ListenerSet", name: "extra" }] }),
    m.object("GRPCRoute", "orders", { rules, ...named("orders") }),
    m.object("TLSRoute", "database", { rules, ...named("database") }),
    // The Gateway does not allow routes of this namespace.
    m.route("team/refused", rules, named("refused", { name: "main", namespace: "default" })),
  ]);
  const serve = () =>
    forThisTest(startPostern(["serve", "--proxies=process"], { env: { KUBECONFIG: api.kubeconfig } }));
  const visit = (address: string) => () => reach(port, "/", { host: address, ...host("shop.example.test") });
  const others = ["blog A 192.0.2.11", "database A 192.0.2.11", "orders A 192.0.2.11"];

  const postern = await serve();
  await expect.poll(records).toEqual([...others, "shop A 192.0.2.11"]);
  await expect.poll(visit("192.0.2.11")).toBe("shop");

  // external-dns deletes a record as soon as its Gateway's address or its route's status goes.
  await postern.stop();
  await serve();
  await expect.poll(visit("192.0.2.11")).toBe("shop");
  const rounds = idleRounds();
  await expect.poll(idleRounds).toBeGreaterThan(rounds + 1);
  expect(zone.log()).not.toContain("DELETE");

  await api.apply(m.route("shop", rules, named("shop", { name: "next" })));
  await expect.poll(records).toEqual([...others, "shop A 192.0.2.12", "shop AAAA 2001:db8::10"]);
  await expect.poll(visit("2001:db8::10")).toBe("shop");

  // The Gateways and routes remain, but Postern no longer serves them.
  await api.kubectl(["delete", "gatewayclass", "postern"]);
  await expect.poll(records).toEqual([]);
  expect(zone.log()).toContain("DELETE");
});
