// Under `postern run`, no mistake in a file lets a request past an access rule.
import { mkdtempSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, expect, onTestFinished, test } from "vitest";
import * as m from "../support/manifests.ts";
import { freePort } from "../support/ports.ts";
import { forThisTest, postern, startPostern, toYaml } from "../support/postern.ts";
import { reach, startBackend } from "../support/traffic.ts";

const web = await startBackend("web");
afterAll(() => web.stop());

const ROUTE = toYaml([m.route("admin", [m.rule("/admin", "web")])]);
const POLICY = `# Réservé\n${toYaml([m.trafficPolicy("staff", "HTTPRoute/admin", { ip: { deny: ["127.0.0.1"] } })])}`;
/** With no byte order mark to say so. */
const UTF_16 = Buffer.from(POLICY, "utf16le");

/** A folder with an open `/`, and these files. */
async function shop(files: Record<string, string | Buffer>) {
  const [port, folder] = [await freePort(), mkdtempSync(join(tmpdir(), "postern-test-"))];
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const write = (more: typeof files): void =>
    Object.entries(more).forEach(([name, content]) => writeFileSync(join(folder, name), content));
  const open = [m.gateway("main", [m.http(port)]), m.route("open", [m.rule("/", "web")])];
  write({ "base.yaml": toYaml([...open, ...m.backedService("web", web)]), ...files });
  return { port, folder, write };
}

test("what may hold a policy and cannot be read stops the start, which names each file and its cause", async () => {
  const { folder } = await shop({
    "a.yaml": UTF_16,
    "b.yaml": Buffer.from(POLICY, "latin1"),
    "c.yaml": POLICY + "#".repeat(8 << 20),
    "d.yaml": ROUTE.replace("matches", "matchs"),
    "policy.yaml": POLICY,
  });
  symlinkSync("unmounted/policy.yaml", join(folder, "e.yaml"));
  const { code, stderr } = await postern(["run", folder]);
  expect(code).toBe(2);
  expect(stderr.match(/\w+\.yaml:.*/g)).toEqual([
    expect.stringMatching(/^a.yaml: is not UTF-8/),
    expect.stringMatching(/^b.yaml: is not UTF-8/),
    expect.stringMatching(/^c.yaml: is larger than 8 MiB/),
    expect.stringMatching(/^d.yaml:\d+: HTTPRoute default.admin: .*did you mean matches/),
    expect.stringMatching(/^e.yaml: is a link to something that does not exist/),
  ]);
});

test.each([
  ["a misspelt field in the route", ROUTE.replace("backendRefs", "backendRef"), POLICY, "did you mean backendRefs"],
  ["a near miss of our group", ROUTE, POLICY.replace("postern.dev", "postern.io"), "must be postern.dev/v1alpha1"],
])("%s closes only the protected path, and is an error in check", async (_, route, policy, message) => {
  const { port, folder, write } = await shop({ "route.yaml": route, "policy.yaml": policy });
  expect(await postern(["check", folder])).toMatchObject({ code: 1, stdout: expect.stringContaining(message) });
  await forThisTest(startPostern(["run", folder]));
  await expect.poll(() => reach(port)).toBe("web");
  const asMember = () => reach(port, "/admin", { localAddress: "127.0.0.2" });
  expect([await reach(port, "/admin"), await asMember()]).toEqual([expect.toBeOneOf([403, 500]), 500]);
  write({ "route.yaml": ROUTE, "policy.yaml": POLICY });
  await expect.poll(asMember).toBe("web");
  expect(await reach(port, "/admin")).toBe(403);
});

test("a policy that moves to a file that cannot be read stays in force, and other routes go on changing", async () => {
  const { port, folder, write } = await shop({ "route.yaml": ROUTE, "policy.yaml": POLICY });
  const run = await forThisTest(startPostern(["run", folder]));
  await expect.poll(() => reach(port, "/admin")).toBe(403);
  write({ "moved.yaml": UTF_16 });
  rmSync(join(folder, "policy.yaml"));
  await expect.poll(run.summary).toContain("TrafficPolicy default/staff: stays as it was");
  write({ "blog.yaml": toYaml([m.route("blog", [m.rule("/blog", "missing")])]) });
  await expect.poll(() => reach(port, "/blog")).toBe(500);
  expect(await reach(port, "/admin")).toBe(403);
});

test("a large edit, which another thread parses, keeps its lines and its verdicts", async () => {
  const { port, folder, write } = await shop({});
  const run = await forThisTest(startPostern(["run", folder]));
  await expect.poll(() => reach(port, "/admin")).toBe("web");
  const list = (path: string, policy: object) => {
    const items = [m.route("admin", [m.rule("/admin", "web")]), m.route("blog", [m.rule(path, "missing")]), policy];
    return `${`# ${"x".repeat(100)}\n`.repeat(400)}${JSON.stringify({ apiVersion: "v1", kind: "List", items })}`;
  };
  const policy = m.trafficPolicy("staff", "HTTPRoute/admin", { ip: { deny: ["127.0.0.1"] } });
  write({ "list.yaml": list("/blog", policy) });
  await expect.poll(() => reach(port, "/blog")).toBe(500);
  write({ "list.yaml": list("/news", { ...policy, spce: {} }) });
  await expect.poll(() => reach(port, "/news")).toBe(500);
  await expect.poll(run.summary).toContain("list.yaml:401: TrafficPolicy default/staff: spce: unknown field");
  expect(await reach(port, "/admin")).toBe(403);
});
