// The order in which edits take hold while a large one is being parsed.
import { setImmediate } from "node:timers/promises";
import { beforeEach, expect, test, vi } from "vitest";
import * as m from "../../../test/support/manifests.ts";
import { Backlog, LARGE_EDIT } from "./backlog.ts";
import { Inventory } from "./inventory.ts";
import { parseParts } from "./parts.ts";
import { parse } from "./yaml.ts";

vi.mock("./yaml.ts", { spy: true });

const route = (name: string, path = "/") => m.route(name, [m.rule(path, "web")]);
const guard = (target: string) => m.trafficPolicy("guard", `HTTPRoute/${target}`, { ip: { allow: ["192.0.2.1"] } });
const small = (...objects: object[]) => ({ text: objects.map((each) => `---\n${JSON.stringify(each)}\n`).join("") });
const large = (...objects: object[]) => ({ text: `${small(...objects).text}#${"x".repeat(LARGE_EDIT)}\n` });
type Files = Record<string, { text: string } | undefined>;

let batches: string[][];
let busy: string[];
let jobs: (() => void)[];
let inventory: Inventory;
let backlog: Backlog;

function start(files: Files): void {
  inventory = new Inventory([], { put() {}, remove() {} });
  inventory.apply(new Map(Object.entries(files)));
  backlog = new Backlog({
    inventory,
    parser: { parse: (texts) => new Promise((resolve) => jobs.push(() => resolve(parseParts(texts, [])))) },
    isBusy: (path) => busy.includes(path),
    apply(changes, cache) {
      expect(inventory.apply(changes, cache).problems).toEqual([]);
      batches.push([...changes.keys()]);
    },
    onError: (error) => batches.push([String(error)]),
  });
}

const save = (files: Files, since = 0) => backlog.add(new Map(Object.entries(files)), since);

async function finishParsing(): Promise<void> {
  for (const job of jobs) {
    job();
    await setImmediate();
  }
}

beforeEach(() => {
  [batches, busy, jobs] = [[], [], []];
  start({ big: small(route("big")), small: small(route("a"), route("b")) });
});

test("a small edit goes ahead of a large one, and neither is parsed twice", async () => {
  vi.mocked(parse).mockClear();
  save({ big: large(route("big", "/new")) }, 5);
  save({ small: small(route("a", "/new"), route("b")) }, 6);
  expect([batches, backlog.appliedUpTo]).toEqual([[["small"]], 5]);
  await finishParsing();
  expect([batches, backlog.appliedUpTo]).toEqual([[["small"], ["big"]], Infinity]);
  expect(parse).toHaveBeenCalledTimes(2);
});

test.each([
  ["take hold together", [], [["big", "small"]]],
  ["part only if the large one is busy", ["big"], [["small"], ["big"]]],
])("files that are saved together %s", async (_, paths, expected) => {
  busy = paths;
  save({ big: large(route("big", "/new")), small: small(route("a", "/new"), route("b")) });
  await finishParsing();
  expect(batches).toEqual(expected);
});

test.each<[string, Files, object[], object[]]>([
  ["the large one has a policy", {}, [guard("c")], [route("a"), route("b"), route("c")]],
  ["the small one has a policy", {}, [], [route("a"), route("b"), guard("a")]],
  ["an object moves", {}, [route("b")], [route("a")]],
  ["a protected route changes", { policy: small(guard("big")) }, [], [route("a", "/new"), route("b")]],
  ["a policy's target arrives", { policy: small(guard("admin")) }, [route("admin")], [route("a", "/new"), route("b")]],
])("edits keep their order if %s", async (_, others, ofLarge, ofSmall) => {
  start({ big: small(route("big")), small: small(route("a"), route("b")), ...others });
  busy = ["big"];
  const apply = vi.spyOn(inventory, "apply").mockReturnValue({ problems: [], hints: [], locate: () => undefined });
  save({ big: large(route("big", "/new"), ...ofLarge) });
  save({ small: small(...ofSmall) });
  expect(apply).not.toHaveBeenCalled();
  await finishParsing();
  expect(batches).toEqual([["big"], ["small"]]);
});

test("of the versions that wait, only the last is parsed, and a small one does not overtake its own file", async () => {
  for (const path of ["/1", "/2", "/3"]) save({ big: large(route("big", path)) });
  save({ big: small(route("last")) });
  await finishParsing();
  expect([jobs.length, batches]).toEqual([2, [["big"], ["big"]]]);
  expect(inventory.preview("big", undefined).replacedIds).toEqual(["HTTPRoute default/last"]);
});

test("an edit waits for a busy file that holds a policy", () => {
  start({ plain: small(route("big")), policies: small(guard("big")), other: small(route("other")) });
  const edit = new Map([["small", small(route("a"))]]);
  expect(["other", "plain", "policies"].map((path) => backlog.mayGoAheadOf(edit, [path]))).toEqual([
    true,
    false,
    false,
  ]);
});
