// The secured xDS channel, with a real API server to review tokens and a real Envoy to present them.
import { once } from "node:events";
import { connect as connectHttp2, type IncomingHttpHeaders } from "node:http2";
import { connect as connectTcp } from "node:net";
import { fromBinary } from "@bufbuild/protobuf";
import { status } from "@grpc/grpc-js";
import { pino } from "pino";
import { of, ReplaySubject } from "rxjs";
import { afterAll, afterEach, beforeAll, describe, expect, onTestFinished, test, vi } from "vitest";
import { ClusterSchema } from "../../api/envoy/envoy/config/cluster/v3/cluster_pb.ts";
import {
  DiscoveryRequestSchema,
  DiscoveryResponseSchema,
} from "../../api/envoy/envoy/service/discovery/v3/discovery_pb.ts";
import { Graph } from "../../internal/collection/graph.ts";
import { Input } from "../../internal/collection/input.ts";
import { keyIn } from "../../internal/ir/keys.ts";
import { encode } from "../../internal/xds/encode/common.ts";
import { type Resource, TYPE_URLS, versioned } from "../../internal/xds/resource.ts";
import { maintainAuthority, type Trust } from "../../internal/xds/security/authority.ts";
import { createAuthority, issueServing } from "../../internal/xds/security/certificates.ts";
import { IssuerKeys } from "../../internal/xds/security/issuer-keys.ts";
import {
  REVIEWS_IN_FLIGHT,
  tokenAuthenticator,
  XDS_AUDIENCE,
} from "../../internal/xds/security/token-authenticator.ts";
import { type SecureOptions, XdsServer } from "../../internal/xds/server/server.ts";
import type { KeyPair } from "../../internal/xds/server/tls-listener.ts";
import { type Account, createAccount, requestToken, signToken } from "../support/accounts.ts";
import { type ApiServer, startApiServer } from "../support/api-server.ts";
import { type Exchange, forward, startFaultProxy } from "../support/fault-proxy.ts";
import { startSecureEnvoy } from "../support/secure-envoy.ts";

const MINUTE_MS = 60_000;
const ADS = "/envoy.service.discovery.v3.AggregatedDiscoveryService";

let server: ApiServer;
let red: Account, blue: Account;
let redToken: string, blueToken: string;
let bundle: string;
let certificateFor: (hostname: string) => Promise<KeyPair>;

beforeAll(async () => {
  server = await startApiServer();
  [red, blue] = await Promise.all([createAccount(server, "red"), createAccount(server, "blue")]);
  [redToken, blueToken] = await Promise.all([
    requestToken(server, red, XDS_AUDIENCE),
    requestToken(server, blue, XDS_AUDIENCE),
  ]);
  const authority = await createAuthority(60 * MINUTE_MS);
  bundle = authority.cert;
  certificateFor = (hostname) => issueServing(authority, hostname, 60 * MINUTE_MS);
});
afterAll(() => server.stop());
afterEach(() => void vi.useRealTimers());

/** The Gateways "red" and "blue" each have an account and a cluster of that name. It has no `keys` unless given them. */
async function startXds(options: Partial<SecureOptions> = {}, keys = new IssuerKeys()) {
  const graph = new Graph();
  const clusters = new Input<Resource>(graph, "clusters");
  const accounts = new Input<string>(graph, "accounts");
  const pods = new Input<string>(graph, "pods");
  function place(podUid: string, owner: string | undefined) {
    pods.set(podUid, owner && `default/${owner}`);
    graph.flush();
  }
  function addCluster(owner: string, name: string) {
    const gateway = `default/${owner}`;
    clusters.set(keyIn(gateway, name), { gateway, name, ...versioned(encode(ClusterSchema, { name })) });
    graph.flush();
  }
  function assign({ uid }: Account, owner: string | undefined) {
    accounts.set(uid, owner && `default/${owner}`);
    graph.flush();
  }
  for (const account of [red, blue]) {
    addCluster(account.name, account.name);
    assign(account, account.name);
  }

  const api = await startFaultProxy(server);
  const logs: string[] = [];
  const xds = new XdsServer({ clusters }, pino({ level: "trace" }, { write: (line) => logs.push(line) }));
  onTestFinished(() => {
    xds.close();
    expect(logs.join(), "a token in the log").not.toContain("eyJ");
  });
  const refusals: string[] = [];
  xds.refusals.subscribe((reason) => refusals.push(reason));
  xds.open();
  const port = await xds.listenSecurely({
    address: "127.0.0.1",
    port: 0,
    certificates: of(await certificateFor("localhost")),
    authenticator: tokenAuthenticator(api.client, { accounts, pods }, keys),
    ...options,
  });
  return { xds, port, api, refusals, addCluster, assign, place };
}

/** Asks for clusters on a connection of its own, as the Gateway "red", and acknowledges each answer. */
function call(port: number, token?: string, path = `${ADS}/StreamAggregatedResources`) {
  const session = connectHttp2(`https://127.0.0.1:${port}`, { ca: bundle, servername: "localhost" });
  onTestFinished(() => session.destroy());
  const headers = { ":method": "POST", ":path": path, "content-type": "application/grpc" };
  const stream = session
    .on("error", () => {})
    .request({ ...headers, ...(token && { authorization: `Bearer ${token}` }) });
  const seen = { clusters: [] as string[], code: undefined as number | undefined };
  function ask(responseNonce: string) {
    const node = { id: "default/red", cluster: "default/red" };
    const body = encode(DiscoveryRequestSchema, { node, typeUrl: TYPE_URLS.clusters, responseNonce });
    stream.write(Buffer.from([0, 0, 0, 0, body.length, ...body]));
  }
  const noteCode = ({ "grpc-status": code }: IncomingHttpHeaders) => (seen.code = code ? Number(code) : undefined);
  stream
    .on("error", () => {})
    .on("response", noteCode)
    .on("trailers", noteCode);
  stream.on("data", (frame: Buffer) => {
    const { resources, nonce } = fromBinary(DiscoveryResponseSchema, frame.subarray(5));
    seen.clusters = resources.map(({ value }) => fromBinary(ClusterSchema, value).name).sort();
    ask(nonce);
  });
  ask("");
  const becomes = (clusters: string[], code?: status) => expect.poll(() => seen).toEqual({ clusters, code });
  return { session, stream, becomes };
}

const withSignatureOf = (token: string, other: string) => token.replace(/[^.]+$/, other.split(".")[2]!);

describe("admission", () => {
  test("a stream gets the resources of its token's Gateway, whatever its node says", async () => {
    const { port } = await startXds();
    await call(port, redToken).becomes(["red"]);
    await call(port, blueToken).becomes(["blue"]);
  });

  test.each([
    ["no token", "no-token", 0, () => undefined],
    ["garbage", "malformed", 0, () => "a.b.c"],
    ["an expired token", "expired", 0, () => signToken(server, red, XDS_AUDIENCE, -1)],
    ["a token for the API server", "wrong-audience", 0, () => requestToken(server, red)],
    ["a token with another's signature", "rejected", 1, () => withSignatureOf(redToken, blueToken)],
  ])("%s is refused by both variants", async (_, reason, reviews, makeToken) => {
    const { port, api, refusals } = await startXds();
    const token = await makeToken();
    for (const method of ["StreamAggregatedResources", "DeltaAggregatedResources"]) {
      await call(port, token, `${ADS}/${method}`).becomes([], status.UNAUTHENTICATED);
    }
    expect([refusals, api.requests().length]).toEqual([[reason, reason], 2 * reviews]);
  });

  test.each([
    ["our audience", () => ({ authenticated: true, user: { uid: red.uid } })],
    ["the claimed account", () => ({ authenticated: true, audiences: [XDS_AUDIENCE], user: { uid: blue.uid } })],
  ])("a review that does not name %s admits nobody", async (_, answer) => {
    const { port, api } = await startXds();
    api.handle = ({ response }) => response.end(JSON.stringify({ status: answer() }));
    await call(port, redToken).becomes([], status.UNAUTHENTICATED);
  });

  test("no other RPC is served", async () => {
    const { port } = await startXds();
    const fetchSecrets = "/envoy.service.secret.v3.SecretDiscoveryService/FetchSecrets";
    await call(port, redToken, fetchSecrets).becomes([], status.UNIMPLEMENTED);
  });
});

describe("an admitted stream", () => {
  test("ends with its ServiceAccount, and one recreated under the same name inherits nothing", async () => {
    const { xds, port, assign, refusals } = await startXds();
    const original = await createAccount(server, "green");
    const [used, unused] = [
      signToken(server, original, XDS_AUDIENCE, 600),
      signToken(server, original, XDS_AUDIENCE, 900),
    ];
    assign(original, "red");
    const [stream, bystander] = [call(port, used), call(port, redToken)];
    await Promise.all([stream.becomes(["red"]), bystander.becomes(["red"])]);

    await server.kubectl(["delete", "serviceaccount", "green"]);
    const recreated = await createAccount(server, "green");
    // The API server knows before Postern does.
    await call(port, unused).becomes([], status.UNAUTHENTICATED);
    assign(original, undefined);
    await stream.becomes(["red"], status.PERMISSION_DENIED);
    await call(port, used).becomes([], status.PERMISSION_DENIED);
    await call(port, await requestToken(server, recreated, XDS_AUDIENCE)).becomes([], status.PERMISSION_DENIED);
    expect(refusals).toEqual(["rejected", "revoked", "unknown-account", "unknown-account"]);
    expect(xds.streamCount).toBe(1);
  });

  test("ends when its account passes to another Gateway", async () => {
    const { port, assign } = await startXds();
    const stream = call(port, redToken);
    await stream.becomes(["red"]);
    assign(red, "blue");
    await stream.becomes(["red"], status.PERMISSION_DENIED);
  });

  test("outlasts its token only while the API server is away", async () => {
    const { port, api, refusals, addCluster } = await startXds();
    vi.setSystemTime(Date.now());
    const stream = call(port, signToken(server, red, XDS_AUDIENCE, 1));
    const lasting = call(port, signToken(server, red, XDS_AUDIENCE, 365 * 24 * 3600));
    await Promise.all([stream.becomes(["red"]), lasting.becomes(["red"])]);

    api.handle = ({ response }) => response.req.pipe(response.writeHead(502));
    vi.setSystemTime(Date.now() + MINUTE_MS);
    await expect.poll(() => api.requests().length).toBeGreaterThanOrEqual(4);
    await call(port, blueToken).becomes([], status.UNAVAILABLE);
    addCluster("red", "second");
    await stream.becomes(["red", "second"]);

    api.handle = forward;
    await stream.becomes(["red", "second"], status.UNAUTHENTICATED);
    expect(refusals).toEqual(["review-failed", "lapsed"]);
  });
});

describe("while the API server is away", () => {
  const keys = new IssuerKeys();
  beforeAll(async () => {
    const client = server.client();
    const following = keys.follow(client, pino({ enabled: false }));
    await vi.waitUntil(() => keys.verify(redToken), { timeout: 60_000 });
    following.unsubscribe();
    client.close();
  });

  const refuse = ({ response }: Exchange) => void response.destroy();
  const OUTAGES = [
    ["drops connections", refuse],
    ["hangs", () => {}],
    ["answers 503", ({ response }: Exchange) => void response.writeHead(503).end()],
  ] as const;

  /** An object, and a token of the account "red" that is bound to it. */
  async function bound(kind: "Pod" | "Secret", name: string) {
    const spec = { serviceAccountName: "red", containers: [{ name: "envoy", image: "envoy" }] };
    await server.apply({ apiVersion: "v1", kind, metadata: { name }, ...(kind === "Pod" && { spec }) });
    const binding = [`--bound-object-kind=${kind}`, `--bound-object-name=${name}`];
    const token = await server.kubectl(["create", "token", "red", `--audience=${XDS_AUDIENCE}`, ...binding]);
    return { uid: (await server.get(kind, name)).metadata.uid as string, token: token.trim() };
  }

  test.each(OUTAGES)("and %s, a pod's token is admitted by a replica that never saw it", async (how, outage) => {
    const { port, api, place } = await startXds({}, keys);
    const { uid, token } = await bound("Pod", how.replace(" ", "-"));
    place(uid, "red");
    api.handle = outage;
    // More than may be under review at once.
    const streams = Array.from({ length: REVIEWS_IN_FLIGHT.perAccount + 2 }, () => call(port, token));
    for (const each of streams) await each.becomes(["red"]);
  });

  test.each(OUTAGES)("and %s, a token that was accepted needs no keys", async (_, outage) => {
    const { port, api } = await startXds();
    await call(port, redToken).becomes(["red"]);
    api.handle = outage;
    await call(port, redToken).becomes(["red"]);
  });

  test("a token is refused if it is forged or expired, or what it is bound to may be gone", async () => {
    const { port, api, place, assign } = await startXds({}, keys);
    const [pod, secret] = [await bound("Pod", "deleted"), await bound("Secret", "unwatched")];
    place(pod.uid, "red");
    vi.setSystemTime(Date.now());
    const brief = signToken(server, red, XDS_AUDIENCE, 30);
    for (const token of [pod.token, redToken, brief]) await call(port, token).becomes(["red"]);
    await call(port, blueToken).becomes(["blue"]);

    api.handle = refuse;
    place(pod.uid, undefined);
    assign(blue, undefined);
    vi.setSystemTime(Date.now() + MINUTE_MS);
    const unseen = signToken(server, red, XDS_AUDIENCE, 700);
    for (const token of [
      pod.token,
      secret.token,
      ...[redToken, unseen].map((each) => withSignatureOf(each, blueToken)),
    ])
      await call(port, token).becomes([], status.UNAVAILABLE);
    await call(port, brief).becomes([], status.UNAUTHENTICATED);
    await call(port, blueToken).becomes([], status.PERMISSION_DENIED);
    await call(port, unseen).becomes(["red"]);
  });

  test("a stream ends if the API server refuses its token on returning, and that token stays refused", async () => {
    const { port, api, place, refusals, addCluster } = await startXds({}, keys);
    const { uid, token } = await bound("Pod", "gone");
    place(uid, "red");
    await server.kubectl(["delete", "pod", "gone"]);
    api.handle = refuse;
    const [stream, bystander] = [call(port, token), call(port, redToken)];
    await Promise.all([stream.becomes(["red"]), bystander.becomes(["red"])]);

    api.handle = forward;
    await stream.becomes(["red"], status.UNAUTHENTICATED);
    api.handle = refuse;
    await call(port, token).becomes([], status.UNAVAILABLE);
    addCluster("red", "second");
    await bystander.becomes(["red", "second"]);
    expect(refusals).toEqual(["rejected", "review-failed"]);
  });
});

describe("a peer that has not been admitted", () => {
  test("can hold only so many reviews, and is not read meanwhile", async () => {
    const { port, api, refusals } = await startXds();
    const held: Exchange[] = [];
    api.handle = (exchange) => held.push(exchange);
    const waiting = Array.from({ length: REVIEWS_IN_FLIGHT.perAccount }, () => call(port, redToken));
    await expect.poll(() => held.length).toBe(waiting.length);
    const sender = waiting.pop()!;
    // The start of a message of 2 MiB.
    sender.stream.write(Buffer.concat([Buffer.from([0, 0, 0x20, 0, 0]), Buffer.alloc(2 ** 20)]));

    await call(port, redToken).becomes([], status.UNAVAILABLE);
    api.handle = forward;
    await call(port, blueToken).becomes(["blue"]);
    expect(refusals).toEqual(["busy"]);
    expect(sender.session.socket.bytesWritten).toBeLessThan(2 ** 18);

    held.forEach(forward);
    for (const each of waiting) await each.becomes(["red"]);
    await expect.poll(() => sender.session.socket.bytesWritten).toBeGreaterThan(2 ** 20);
    await call(port, redToken).becomes(["red"]);
  });

  async function idleConnection(port: number) {
    const socket = connectTcp(port, "127.0.0.1").on("error", () => {});
    onTestFinished(() => void socket.destroy());
    await once(socket.resume(), "connect");
    return socket;
  }

  test("makes room for newer ones, and none outlives the server", async () => {
    const { xds, port, addCluster } = await startXds({
      unauthenticatedLimits: { count: 2, lifetimeMs: 10 * MINUTE_MS },
    });
    const admitted = call(port, redToken);
    await admitted.becomes(["red"]);
    const idle = [await idleConnection(port), await idleConnection(port), await idleConnection(port)];
    await expect.poll(() => idle.map(({ closed }) => closed)).toEqual([true, false, false]);
    addCluster("red", "second");
    await admitted.becomes(["red", "second"]);

    xds.close();
    await expect.poll(() => [admitted.session.destroyed, ...idle.map(({ closed }) => closed)]).not.toContain(false);
  });

  test("loses its connection in time, as does one whose stream was ended", async () => {
    const { port, assign } = await startXds({ unauthenticatedLimits: { count: 10, lifetimeMs: 2000 } });
    const [kept, revoked] = [call(port, redToken), call(port, blueToken)];
    await Promise.all([kept.becomes(["red"]), revoked.becomes(["blue"])]);
    assign(blue, undefined);
    const idle = await idleConnection(port);
    await expect.poll(() => [idle.closed, revoked.session.destroyed]).toEqual([true, true]);
    expect(kept.session.destroyed).toBe(false);
  });
});

describe("Envoy", () => {
  test("waits for a certificate with the right name, and comes back with a rotated token", async () => {
    const certificates = new ReplaySubject<KeyPair>(1);
    const { port, refusals, addCluster, assign } = await startXds({ certificates });
    vi.setSystemTime(Date.now());
    const envoy = await startSecureEnvoy({ xdsPort: port, bundle, token: signToken(server, red, XDS_AUDIENCE, 1) });
    await expect.poll(() => envoy.count("upstream_cx_connect_fail")).toBeGreaterThan(0);
    certificates.next(await certificateFor("other.test"));
    await expect.poll(() => envoy.count("ssl.fail_verify_san")).toBeGreaterThan(0);
    certificates.next(await certificateFor("localhost"));
    await expect.poll(envoy.clusters).toEqual(["red"]);

    vi.setSystemTime(Date.now() + MINUTE_MS);
    await expect.poll(() => refusals.slice(0, 2)).toEqual(["lapsed", "expired"]);
    addCluster("red", "second");
    envoy.setToken(redToken);
    await expect.poll(envoy.clusters).toContain("second");
    // A second time, since a watch on the files that were replaced would work only once.
    envoy.setToken(blueToken);
    assign(red, undefined);
    await expect.poll(envoy.clusters).toContain("blue");
    expect(await envoy.admin("/config_dump")).not.toMatch(
      new RegExp(`${blueToken.slice(0, 20)}|${btoa(blueToken).slice(0, 20)}`),
    );
  });

  test("follows a whole rotation of the authority without a restart", async () => {
    const certificates = new ReplaySubject<KeyPair>(1);
    const steady = await startXds({ certificates });
    const trusts: Trust[] = [];
    // Certificates are backdated by more than the clock is moved here, so Envoy's own clock accepts them all.
    const start = Date.now();
    vi.setSystemTime(start);
    const maintained = maintainAuthority(steady.api.client, {
      namespace: "default",
      secretName: "xds",
      serverName: "localhost",
      log: pino({ enabled: false }),
      timing: { authorityMs: 30 * MINUTE_MS, servingMs: 10 * MINUTE_MS, checkMs: 20 },
    }).subscribe((trust) => {
      trusts.push(trust);
      certificates.next(trust.serving);
    });
    onTestFinished(() => maintained.unsubscribe());
    async function trustAt(minute: number) {
      const count = trusts.length;
      vi.setSystemTime(start + minute * MINUTE_MS);
      await expect.poll(() => trusts.length).toBeGreaterThan(count);
      return trusts.at(-1)!;
    }

    const first = await trustAt(0);
    const options = { bundle: first.bundle, token: redToken };
    let restarted = await startXds({ certificates });
    const connected = await startSecureEnvoy({ ...options, xdsPort: steady.port });
    const reconnecting = await startSecureEnvoy({ ...options, xdsPort: restarted.port });
    for (const envoy of [connected, reconnecting]) await expect.poll(envoy.clusters).toEqual(["red"]);

    // The successor is added, then signs, and then stands alone.
    for (const minute of [21, 26, 31]) {
      const trust = await trustAt(minute);
      restarted.xds.close();
      restarted = await startXds({ port: restarted.port, certificates });
      for (const each of [steady, restarted]) each.addCluster("red", `minute-${minute}`);
      // The bundle comes late, as it does from the kubelet.
      for (const envoy of [connected, reconnecting]) {
        await expect.poll(envoy.clusters).toContain(`minute-${minute}`);
        envoy.setBundle(trust.bundle);
      }
    }
    expect(await connected.count("ssl.handshake")).toBe(1);

    const fresh = await startSecureEnvoy({ ...options, xdsPort: steady.port });
    await expect.poll(() => fresh.count("ssl.fail_verify_error")).toBeGreaterThan(0);
    expect(trusts.at(-1)!.bundle).not.toContain(first.bundle);
    fresh.setBundle(trusts.at(-1)!.bundle);
    await expect.poll(fresh.clusters).toContain("minute-31");
  });
});
