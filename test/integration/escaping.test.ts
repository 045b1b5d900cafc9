// Text that a terminal or a CI log would act on, in many fields, through every command and format.
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, expect, test } from "vitest";
import { parse } from "yaml";
import { startApiServer } from "../support/api-server.ts";
import * as m from "../support/manifests.ts";
import { freePort } from "../support/ports.ts";
import { forThisTest, PATIENCE, postern, startPostern } from "../support/postern.ts";
import { READABLE, UNSAFE_PARTS, unsafeLines } from "../support/unsafe-text.ts";

const ALL = `${READABLE}${UNSAFE_PARTS.join("")}`;
/** Short enough for a name, and with nothing that a file's name or an argument cannot hold. */
const SOME = "é\n::error::forged\n```\n##[error]\u001b[2J\u007f\u0085\u2028\u202e";
const port = await freePort();

const exact = (name: string, value: string) => [{ name, value }];
const objects = (backend: string) => [
  m.gateway("main", [m.http(port)], { infrastructure: { annotations: { note: backend + ALL } } }),
  ...m.backedService("a", { address: "192.0.2.10", port: 80 }),
  ...m.backedService("b", { address: "192.0.2.11", port: 80 }),
  m.route("query", [m.rule("", backend, { matches: [{ ...m.prefix("/q"), queryParams: exact("q", ALL) }] })]),
  m.route("header", [m.rule("", backend, { matches: [{ ...m.prefix("/h"), headers: exact("h", "##[error]") }] })]),
  m.route("backend", [m.rule("/b", backend + SOME)]),
  m.route("parent", [m.rule("/", "a")], { parentRefs: [{ name: SOME }] }),
  m.route("pattern", [
    m.rule("", "a", { matches: [{ path: { type: "RegularExpression", value: `(${backend}${ALL}` } }] }),
  ]),
  m.route("fixed", [m.rule("/fixed", "a")]),
  m.trafficPolicy("fixed", "HTTPRoute/fixed", { respond: { status: 200, body: backend + ALL } }),
];

const root = mkdtempSync(join(tmpdir(), "postern-test-"));
afterAll(() => rmSync(root, { recursive: true }));
const [OLD, NEW] = ["a", "b"].map((backend) => {
  const folder = join(root, backend);
  mkdirSync(folder);
  writeFileSync(join(folder, `${SOME}.json`), JSON.stringify(objects(backend)));
  const mistaken = m.manifest("v1", "Service", backend, { spec: { [backend + SOME]: 1 } }, { name: "mistaken" });
  writeFileSync(join(folder, `mistake${SOME}.json`), JSON.stringify(mistaken));
  return folder;
}) as [string, string];

/** Runs the command in each format, and gives each one's standard output. */
async function inFormats(args: string[], formats = ["", "json", "yaml"]): Promise<Record<string, string>> {
  const outputs: Record<string, string> = {};
  for (const format of formats) {
    const { stdout, stderr } = await postern([...args, ...(format ? ["-o", format] : [])]);
    const unsafe = unsafeLines(format === "github" ? stdout.replace(/^::(error|warning) /gm, "") : stdout);
    expect([unsafe, unsafeLines(stderr)], `${args[0]} ${format}`).toEqual([[], []]);
    expect(stdout + stderr, `${args[0]} ${format}`).toMatch(/\\u202e|\\u005b/);
    outputs[format] = stdout;
  }
  return outputs;
}

test.each([
  ["check", NEW],
  ["status", "--all", "-f", NEW],
  ["explain", `http://a.test:${port}/q`, "-f", NEW],
  ["diff", OLD, NEW],
])("%s on files", async (...args) => {
  const outputs = await inFormats(args);
  expect(outputs[""]).toContain("é");
  expect(outputs[""]).not.toMatch(/^\s*```/m);
  expect(parse(outputs["yaml"]!)).toEqual(JSON.parse(outputs["json"]!));
});

test.each(["status", "ir", "xds"])("translate --to %s", async (stage) => {
  const { json = "", yaml = "" } = await inFormats(["translate", NEW, "--to", stage], ["json", "yaml"]);
  expect(parse(yaml)).toEqual(JSON.parse(json));
  if (stage !== "status") expect(JSON.stringify(JSON.parse(json))).toContain(JSON.stringify(ALL));
  if (stage !== "status") expect(yaml).toContain(READABLE);
});

test("a value adds no annotation, and closes no fence", async () => {
  const { github = "", json = "" } = await inFormats(["check", NEW], ["github", "json"]);
  expect(github.match(/^::/gm)).toHaveLength(JSON.parse(json).length);
  const { markdown = "" } = await inFormats(["diff", OLD, NEW], ["markdown"]);
  expect(markdown.match(/^\s*```/gm)).toHaveLength(2 * markdown.match(/^### /gm)!.length);
});

test.each([
  ["check", SOME],
  ["check", NEW, `--${SOME}`],
  ["status", SOME, "-f", NEW],
  ["status", "--admin", SOME],
  ["wait", SOME],
  [SOME],
])("error %# quotes its argument safely", async (...args) => {
  await inFormats(args, [""]);
});

test("run, and the commands that ask it", async () => {
  const run = await forThisTest(startPostern(["run", NEW]));
  await expect.poll(() => run.output.stdout, PATIENCE).toContain("ready");
  const admin = `--admin=${run.adminPort}`;
  await inFormats(["status", admin]);
  await inFormats(["explain", `http://a.test:${port}/q`, admin], [""]);
  await inFormats(["wait", "httproute/backend", admin], ["", "json"]);
  await inFormats(["check", "--cluster", admin], [""]);
  await inFormats(["proxy", "config", "main", admin], ["json", "yaml"]);
  expect(run.output.stdout).toContain("\\u202e");
  expect(unsafeLines(run.output.stdout + run.output.stderr)).toEqual([]);
});

test("what a proxy writes is escaped in the log and in the summary", async () => {
  // The real Envoy cannot be made to say this.
  const envoy = join(root, "envoy");
  writeFileSync(envoy, `#!/bin/sh\n[ "$1" = --version ] && exit\nprintf '%s' '${SOME}' >&2\nexit 1\n`, { mode: 0o755 });
  const run = await forThisTest(startPostern(["run", NEW, "--envoy", envoy]));
  const lines = () => run.logs("Envoy wrote to its log").map(({ line }) => line);
  await expect.poll(lines, PATIENCE).toContain(SOME.split("\n").at(-1));
  await expect.poll(() => run.output.stdout, PATIENCE).toContain("Envoy exited");
  expect(unsafeLines(run.output.stdout + run.output.stderr)).toEqual([]);
});

test("the messages that serve writes to status", async () => {
  const api = await forThisTest(startApiServer({ crds: "standard" }));
  await api.apply([m.gatewayClass("postern"), m.gateway("main", [m.http(port)])]);
  await api.kubectl(["apply", "-f", writeRoute()]);
  await forThisTest(startPostern(["serve", "--proxies=none"], { env: { KUBECONFIG: api.kubeconfig } }));
  const messages = async (): Promise<string[]> =>
    (await api.get("httproute", "backend")).status?.parents[0].conditions.map(
      (each: { message: string }) => each.message,
    ) ?? [];
  await expect.poll(messages, PATIENCE).toContainEqual(expect.stringContaining(String.raw`é\n::error::forged`));
  expect((await messages()).flatMap(unsafeLines)).toEqual([]);
});

function writeRoute(): string {
  const file = join(root, "route.json");
  writeFileSync(file, JSON.stringify(m.route("backend", [m.rule("/", SOME)])));
  return file;
}
