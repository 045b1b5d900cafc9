// The xDS authority against a real API server, with no more rights than the controller has. The tests move the clock.
import { X509Certificate } from "node:crypto";
import { pino } from "pino";
import { afterAll, afterEach, beforeAll, expect, onTestFinished, test, vi } from "vitest";
import { maintainAuthority, type Trust } from "../../internal/xds/security/authority.ts";
import { tokenWithRules } from "../support/accounts.ts";
import { type ApiServer, startApiServer } from "../support/api-server.ts";
import { type Exchange, forward, startFaultProxy } from "../support/fault-proxy.ts";

const DAY_MS = 24 * 60 * 60 * 1000;
const SECRET_NAMES = ["race", "rotation", "late", "expired", "repair", "outage"];
const START = Date.now();

let server: ApiServer;
let token: string;

beforeAll(async () => {
  server = await startApiServer();
  const secrets = { apiGroups: [""], resources: ["secrets"] };
  token = await tokenWithRules(server, "postern", [
    { ...secrets, verbs: ["create"] },
    { ...secrets, verbs: ["get", "list", "watch", "update"], resourceNames: SECRET_NAMES },
  ]);
});
afterAll(() => server.stop());
afterEach(() => void vi.useRealTimers());

const goToDay = (day: number) => vi.setSystemTime(START + day * DAY_MS);

async function replica(secretName: string, handle = forward) {
  const proxy = await startFaultProxy(server, { token });
  proxy.handle = handle;
  const logs: string[] = [];
  const trusts: Trust[] = [];
  const subscription = maintainAuthority(proxy.client, {
    namespace: "default",
    secretName,
    serverName: "postern.test",
    log: pino({}, { write: (line) => logs.push(line) }),
    timing: { checkMs: 20, backoff: { firstMs: 10, maxMs: 100 } },
  }).subscribe((trust) => trusts.push(trust));
  const stop = () => subscription.unsubscribe();
  onTestFinished(stop);
  const latest = () => trusts.at(-1)!;
  return { proxy, logs, trusts, stop, latest, state: () => trusts.length > 0 && describeTrust(latest()) };
}

function authoritiesOf({ bundle }: Trust): X509Certificate[] {
  return bundle.split(/(?=-----BEGIN)/).map((pem) => new X509Certificate(pem));
}

/** Each authority by the day on which it expires, with a star on the one that signed the serving certificate. */
function describeTrust(trust: Trust): string {
  const serving = new X509Certificate(trust.serving.cert);
  return authoritiesOf(trust)
    .map(({ validTo, publicKey }) => `${dayOf(Date.parse(validTo))}${serving.verify(publicKey) ? "*" : ""}`)
    .join(" ");
}

const dayOf = (time: number) => Math.round((time - START) / DAY_MS);

test("two replicas race to create the authority, and both sign with the winner's", async () => {
  const creates: Exchange[] = [];
  const holdCreates = (exchange: Exchange) => {
    if (exchange.response.req.method !== "POST") exchange.forward();
    else if (creates.push(exchange) === 2) creates.forEach(forward);
  };
  const [a, b] = await Promise.all([replica("race", holdCreates), replica("race", holdCreates)]);
  await expect.poll(() => [a.state(), b.state()]).toEqual(["365*", "365*"]);
  expect(creates.map(({ response }) => response.statusCode).sort()).toEqual([201, 409]);

  const { data } = await server.get("secret", "race");
  const shared = { bundle: atob(data["ca.crt"]), signingKey: data["signing.key"] };
  expect([a.trusts, b.trusts]).toMatchObject([[shared], [shared]]);
  expect(atob(shared.signingKey)).toHaveLength(32);
  expect(a.latest().serving.key).not.toBe(b.latest().serving.key);
  const serving = new X509Certificate(a.latest().serving.cert);
  expect(serving.checkHost("postern.test")).toBe("postern.test");
  expect(Date.parse(serving.validFrom)).toBeLessThan(Date.now() - 30 * 60 * 1000);
});

test("a successor is trusted for two months before it signs, and the old authority until it expires", async () => {
  const replicas = [await replica("rotation"), await replica("rotation")];
  for (const [day, state] of [
    [0, "365*"],
    [243, "365*"],
    [244, "365* 609"],
    [304, "365* 609"],
    [305, "365 609*"],
    [364, "365 609*"],
    [366, "609*"],
  ] as const) {
    goToDay(day);
    for (const each of replicas) {
      await expect.poll(() => [each.state(), dayOf(each.latest().servingExpiresAt) >= day + 10]).toEqual([state, true]);
    }
  }
  const [a, b] = replicas.map(({ latest }) => latest());
  expect([a!.bundle, dayOf(a!.authorityExpiresAt)]).toEqual([b!.bundle, 609]);
  expect(new Set(replicas.flatMap(({ trusts }) => trusts.map(({ signingKey }) => signingKey))).size).toBe(1);
  const writes = replicas.flatMap(({ logs }) => logs.filter((line) => line.includes("stored the xDS authority")));
  expect(writes).toHaveLength(3);
});

test.each([
  ["late", 363, "365* 728"],
  ["expired", 400, "765*"],
])("a controller that returns with its authority %s carries on", async (secretName, day, state) => {
  const before = await replica(secretName);
  await expect.poll(before.state).toBe("365*");
  before.stop();
  goToDay(day);
  const after = await replica(secretName);
  await expect.poll(() => after.trusts.map(describeTrust)).toEqual([state]);
  expect(after.latest().signingKey).toBe(before.latest().signingKey);
  expect(after.latest().servingExpiresAt).toBeLessThanOrEqual(after.latest().authorityExpiresAt);
});

test("a Secret that is deleted or damaged is put back, or replaced if no replica remembers it", async () => {
  const stored = async () => (await server.get("secret", "repair")).data;
  const damage = (data: object) => server.kubectl(["patch", "secret", "repair", "--patch", JSON.stringify({ data })]);
  const first = await replica("repair");
  await expect.poll(first.state).toBe("365*");
  const original = await stored();

  await server.kubectl(["delete", "secret", "repair", "--wait=false"]);
  await expect.poll(stored).toEqual(original);
  await damage({ "ca.key": btoa(first.latest().serving.key), "signing.key": btoa("short") });
  await expect.poll(stored).toEqual(original);
  expect(first.trusts).toHaveLength(1);

  first.stop();
  await damage({ "ca.crt": btoa("damaged") });
  const second = await replica("repair");
  await expect.poll(second.state).toBe("365*");
  expect(second.latest().bundle).not.toBe(first.latest().bundle);
  expect(second.latest()).toMatchObject({
    bundle: atob((await stored())["ca.crt"]),
    signingKey: original["signing.key"],
  });
});

test("without the API server it logs and retries, renews its own certificate, and uses no unstored authority", async () => {
  const refuse = ({ response }: Exchange) => void response.writeHead(503).end();
  const { proxy, logs, trusts, state, latest } = await replica("outage", refuse);
  await expect.poll(() => logs.join()).toContain("cannot watch");
  expect(trusts).toEqual([]);
  proxy.handle = forward;
  await expect.poll(state).toBe("365*");

  proxy.handle = (exchange) => (exchange.response.req.method === "PUT" ? refuse(exchange) : forward(exchange));
  goToDay(300);
  await expect.poll(() => logs.filter((line) => line.includes("cannot maintain")).length).toBeGreaterThan(2);
  expect([state(), dayOf(latest().servingExpiresAt)]).toEqual(["365*", 330]);
  proxy.handle = forward;
  await expect.poll(state).toBe("365* 665");
});
