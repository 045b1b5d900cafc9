// Leader election against a real API server, with no more rights than the controller has.
import { pino } from "pino";
import { afterAll, beforeAll, expect, onTestFinished, test, vi } from "vitest";
import { LeaderElection, type LeaseTiming } from "../../internal/kube/lease.ts";
import { tokenWithRules } from "../support/accounts.ts";
import { type ApiServer, startApiServer } from "../support/api-server.ts";
import { forward, startFaultProxy } from "../support/fault-proxy.ts";
import * as m from "../support/manifests.ts";
import { forThisTest } from "../support/postern.ts";

/** Nothing runs out within a test, and only news of the Lease leads to another attempt. */
const PATIENT: LeaseTiming = { leaseSeconds: 3600, renewDeadlineMs: 1_800_000, retryMs: 600_000, releaseMs: 20_000 };

let server: ApiServer;
let token: string;

beforeAll(async () => {
  server = await startApiServer();
  const verbs = ["get", "list", "watch", "create", "update"];
  token = await tokenWithRules(server, "postern", [
    { apiGroups: ["coordination.k8s.io"], resources: ["leases"], verbs },
  ]);
});
afterAll(() => server.stop());

async function candidate(name: string, identity: string, timing: Partial<LeaseTiming> = {}, changes: string[] = []) {
  const proxy = await startFaultProxy(server, { token });
  const log = pino({ enabled: false });
  const options = { namespace: "default", name, identity, log, timing: { ...PATIENT, ...timing } };
  const election = await forThisTest(new LeaderElection(proxy.client, options));
  const history: boolean[] = [];
  election.leading.subscribe((leading) => {
    if (history.push(leading) > 1) changes.push(`${leading ? "+" : "-"}${identity}`);
  });
  election.start();
  return { election, history, proxy };
}

const spec = async (name: string) => (await server.get("lease", name)).spec;

test("one of two candidates leads, and when it stops the other takes over without waiting", async () => {
  const changes: string[] = [];
  const [a, b] = await Promise.all([candidate("release", "a", {}, changes), candidate("release", "b", {}, changes)]);
  await expect
    .poll(() => [changes.length, a.proxy.openWatches().length, b.proxy.openWatches().length])
    .toEqual([1, 1, 1]);
  const [leader, first, second] = a.election.isLeader() ? ([a, "a", "b"] as const) : ([b, "b", "a"] as const);
  expect(await spec("release")).toMatchObject({ holderIdentity: first, leaseTransitions: 0 });

  const stopping = leader.election.stop();
  expect([leader.history, leader.election.isLeader()]).toEqual([[false, true, false], false]);
  await stopping;
  await expect.poll(() => changes).toEqual([`+${first}`, `-${first}`, `+${second}`]);
  expect(await spec("release")).toMatchObject({ holderIdentity: second, leaseTransitions: 1 });
});

test("a leader that is cut off steps down before another takes over, and does not take the Lease back", async () => {
  const changes: string[] = [];
  const a = await candidate("cut", "a", { leaseSeconds: 4, renewDeadlineMs: 3000, retryMs: 100 }, changes);
  await expect.poll(() => changes).toEqual(["+a"]);
  const before = await spec("cut");
  await candidate("cut", "b", {}, changes);
  await expect.poll(async () => (await spec("cut")).renewTime).not.toBe(before.renewTime);
  expect(await spec("cut")).toMatchObject({ acquireTime: before.acquireTime, leaseTransitions: 0 });

  a.proxy.handle = () => {};
  await expect.poll(() => changes).toEqual(["+a", "-a", "+b"]);
  a.proxy.handle = forward;
  const requests = a.proxy.requests("other").length;
  await expect.poll(() => a.proxy.requests("other").length).toBeGreaterThan(requests + 2);
  await a.election.stop();
  expect(changes).toEqual(["+a", "-a", "+b"]);
  expect(await spec("cut")).toMatchObject({ holderIdentity: "b", leaseTransitions: 1 });
});

test("a holder's clock means nothing: only a Lease that stops changing is taken", async () => {
  const hold = (leaseDurationSeconds: number, year: number) =>
    server.apply(
      m.manifest("coordination.k8s.io/v1", "Lease", "skew", {
        spec: { holderIdentity: "other", leaseDurationSeconds, renewTime: `${year}-01-01T00:00:00.000000Z` },
      }),
    );
  await hold(3600, 2001);
  const { history, proxy } = await candidate("skew", "a", { retryMs: 20 });
  await expect.poll(() => proxy.requests("other").length).toBeGreaterThan(5);
  expect(history).toEqual([false]);
  await hold(1, 2099);
  await expect.poll(() => history).toEqual([false, true]);
});

test("a leader that was stalled past its deadline knows before any timer fires, and announces its next term", async () => {
  const { election, history } = await candidate("stall", "a", { retryMs: 20 });
  await expect.poll(() => history).toEqual([false, true]);
  const now = performance.now.bind(performance);
  const clock = vi.spyOn(performance, "now").mockImplementation(() => now() + PATIENT.renewDeadlineMs);
  onTestFinished(() => clock.mockRestore());
  expect(election.isLeader()).toBe(false);
  await expect.poll(() => [history.slice(0, 4), election.isLeader()]).toEqual([[false, true, false, true], true]);
});

test("a leader that finds another holder steps down at once", async () => {
  const { history } = await candidate("usurped", "a");
  await expect.poll(() => history).toEqual([false, true]);
  await server.kubectl(["patch", "lease", "usurped", "--patch", '{"spec":{"holderIdentity":"other"}}']);
  await expect.poll(() => history).toEqual([false, true, false]);
});

test("a leader stops even though the API server does not answer", async () => {
  const { election, history, proxy } = await candidate("away", "a", { releaseMs: 50 });
  await expect.poll(() => history).toEqual([false, true]);
  proxy.handle = () => {};
  await election.stop();
  expect(history).toEqual([false, true, false]);
  expect(proxy.requests("other").filter(({ response }) => response.closed && !response.headersSent)).toEqual([]);
});
