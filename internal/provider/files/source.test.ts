import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Readable } from "node:stream";
import { firstValueFrom, take, tap, toArray } from "rxjs";
import { afterEach, beforeEach, expect, test, vi } from "vitest";
import type { Sink } from "../source.ts";
import { FileProblem, formatFileProblem, manifestProblem } from "./file-problem.ts";
import { readFiles, watchFiles } from "./source.ts";
import { Tracker } from "./tracker.ts";

const namespace = (name: string) => `{apiVersion: v1, kind: Namespace, metadata: {name: ${name}}}`;

let root: string;
let calls: string[];
const sink: Sink = {
  put: (_, object) => calls.push(`put ${object.metadata.name}`),
  remove: (_, key) => calls.push(`remove ${key}`),
};

beforeEach(() => {
  root = mkdtempSync(join(tmpdir(), "postern-files-"));
  calls = [];
});

afterEach(() => {
  vi.restoreAllMocks();
  rmSync(root, { recursive: true });
});

test("a path that does not exist is an error", async () => {
  const options = { paths: [root, join(root, "typo")], classes: [] };
  await expect(readFiles(options, sink)).rejects.toThrow("typo: no such file or folder");
  await expect(firstValueFrom(watchFiles(options, sink))).rejects.toThrow("typo: no such file or folder");
  expect(calls).toEqual([]);
});

test('"-" is standard input', async () => {
  vi.spyOn(process, "stdin", "get").mockReturnValue(Readable.from([Buffer.from(namespace("a"))]) as never);
  const report = await readFiles({ paths: ["-"], classes: [] }, sink);
  expect(report.locate("Namespace", "a")).toEqual({ file: "<stdin>", line: 1 });
});

test("a watch reports the first read, and each edit made right after a report", async () => {
  const edits = ["a", "b", "c"];
  const edit = () => writeFileSync(join(root, "a.yaml"), namespace(edits.shift() ?? "d"));
  edit();
  await firstValueFrom(watchFiles({ paths: [root], classes: [] }, sink).pipe(tap(edit), take(3), toArray()));
  expect(calls).toEqual(["put a", "put postern", "remove a", "put b", "remove b", "put c"]);
});

test("a change that is found after unsubscribing never reaches the sink", async () => {
  const found = new Promise<void>((resolve) => {
    const subscription = watchFiles({ paths: [root], classes: [] }, sink).subscribe();
    vi.spyOn(Tracker.prototype, "poll").mockImplementationOnce(async () => {
      subscription.unsubscribe();
      setImmediate(resolve);
      return new Map([["a.yaml", { text: namespace("a") }]]);
    });
  });
  await found;
  expect(calls).toEqual(["put postern"]);
});

test("a mistake is one line", () => {
  const problem = new FileProblem(manifestProblem(["a\nb"], "Invalid", "wrong"), { file: "a.yaml", line: 2 });
  expect(formatFileProblem(problem)).toBe("a.yaml:2: a b: wrong");
});
