import * as fs from "node:fs";
import { readdir } from "node:fs/promises";
import { tmpdir } from "node:os";
import { dirname, join, relative } from "node:path";
import { afterEach, beforeEach, describe, expect, test, vi } from "vitest";
import type { Changes } from "./inventory.ts";
import { MAX_FILE_BYTES, readContent } from "./read.ts";
import { BATCH_MS, SETTLE_MS, SHRUNK_SETTLE_MS, Tracker, WRITER_MS } from "./tracker.ts";

vi.mock("./read.ts", { spy: true });
vi.mock("node:fs/promises", { spy: true });

let root: string;
let tracker: Tracker;
let now: number;

beforeEach(() => {
  // With the date standing still, no file ages in the middle of a test.
  vi.useFakeTimers({ toFake: ["Date"] });
  root = fs.mkdtempSync(join(tmpdir(), "postern-files-"));
  now = 0;
});

afterEach(() => {
  vi.useRealTimers();
  fs.rmSync(root, { recursive: true });
});

const at = (name: string) => join(root, name);

function write(name: string, content: string | Buffer) {
  fs.mkdirSync(dirname(at(name)), { recursive: true });
  fs.writeFileSync(at(name), content);
}

const plain = (changes: Changes) =>
  Object.fromEntries(
    [...changes].map(([path, content]) => [relative(root, path), content ? Object.values(content)[0] : null]),
  );

async function start(...names: string[]) {
  tracker = new Tracker(names.length > 0 ? names.map(at) : [root]);
  return plain(await tracker.readAll());
}

const pollAfter = async (ms: number) => plain(await tracker.poll((now += ms)));

async function settled() {
  expect(await pollAfter(0)).toEqual({});
  return pollAfter(SHRUNK_SETTLE_MS);
}

describe("the first read", () => {
  test("takes manifests from all subfolders, and each only once", async () => {
    const skipped = [
      ".a.yaml",
      "a.yaml~",
      "#a.yaml#",
      "a.yaml.swp",
      "a.txt",
      ".git/a.yaml",
      "node_modules/a/a.json",
      "lost+found/a.yaml",
    ];
    for (const name of ["a.yaml", "b/c/d.YML", "e.json", "named.txt", ...skipped]) write(name, "");
    fs.symlinkSync(root, at("b/loop"));
    fs.symlinkSync("nowhere", at("dangling.txt"));
    expect(Object.keys(await start(".", "b", "named.txt"))).toEqual(["a.yaml", "b/c/d.YML", "e.json", "named.txt"]);
  });

  test("drops a BOM and carriage returns, and names what it cannot read", async () => {
    write("a.yaml", "\uFEFFa\r\nb");
    write("b.yaml", Buffer.from("a: b", "utf16le"));
    write("c.yaml", Buffer.from("a: é", "latin1"));
    write("d.yaml", "#".repeat(MAX_FILE_BYTES + 1));
    fs.symlinkSync("e.yaml", at("e.yaml"));
    for (const name of ["f.yaml", "folder"]) fs.symlinkSync("nowhere", at(name));
    expect(await start()).toEqual({
      "a.yaml": "a\nb",
      "b.yaml": expect.stringContaining("not UTF-8"),
      "c.yaml": expect.stringContaining("not UTF-8"),
      "d.yaml": expect.stringContaining("larger than 8 MiB"),
      "e.yaml": expect.stringContaining("cannot be read: too many symbolic links"),
      "f.yaml": expect.stringContaining("link to something that does not exist"),
      folder: expect.stringContaining("link to something that does not exist"),
    });
  });
});

describe("a poll", () => {
  beforeEach(async () => {
    write("a.yaml", "one two");
    write("sub/b.yaml", "one");
    await start();
  });

  test("reads only what changed, in new folders too", async () => {
    vi.mocked(readContent).mockClear();
    write("new/deep/c.yaml", "one");
    fs.rmSync(at("sub"), { recursive: true });
    expect(await settled()).toEqual({ "new/deep/c.yaml": "one", "sub/b.yaml": null });
    expect(await settled()).toEqual({});
    expect(readContent).toHaveBeenCalledTimes(1);
  });

  test("waits out a save that truncates, and then stops at a prefix", async () => {
    for (const stage of ["", "one"]) {
      write("a.yaml", stage);
      expect([await pollAfter(0), await pollAfter(SHRUNK_SETTLE_MS - 1)]).toEqual([{}, {}]);
    }
    write("a.yaml", "one three");
    expect([await pollAfter(1), await pollAfter(SETTLE_MS)]).toEqual([{}, { "a.yaml": "one three" }]);
  });

  test("waits for a writer that stalls, though not for ever, and for no reader", async () => {
    const [writer, reader] = [fs.openSync(at("a.yaml"), "w"), fs.openSync(at("a.yaml"), "r")];
    fs.writeSync(writer, "one");
    expect([await settled(), await pollAfter(WRITER_MS / 2)]).toEqual([{}, {}]);
    expect(await pollAfter(WRITER_MS)).toEqual({ "a.yaml": "one" });
    fs.writeSync(writer, " three");
    expect(await settled()).toEqual({});
    fs.closeSync(writer);
    expect(await pollAfter(SHRUNK_SETTLE_MS)).toEqual({ "a.yaml": "one three" });
    fs.closeSync(reader);
  });

  test("sees no change in a file that is deleted and written again", async () => {
    fs.rmSync(at("a.yaml"));
    expect([await pollAfter(0), await pollAfter(SHRUNK_SETTLE_MS - 1)]).toEqual([{}, {}]);
    write("a.yaml", "one two");
    expect(await settled()).toEqual({});
  });

  test("gives both halves of a rename together", async () => {
    fs.renameSync(at("a.yaml"), at("z.yaml"));
    expect([await pollAfter(0), await pollAfter(SETTLE_MS)]).toEqual([{}, {}]);
    expect(await pollAfter(SHRUNK_SETTLE_MS)).toEqual({ "a.yaml": null, "z.yaml": "one two" });
  });

  test("is not held up for ever by a file that never settles", async () => {
    write("a.yaml", "one three");
    write("busy.yaml", "#");
    await pollAfter(0);
    write("busy.yaml", "##");
    expect(await pollAfter(SETTLE_MS + BATCH_MS)).toEqual({ "a.yaml": "one three" });
  });

  test("discards what it read while a write began, and misses nothing", async () => {
    write("a.yaml", "one three");
    vi.mocked(readContent).mockImplementationOnce(async () => {
      write("a.yaml", "one three four");
      return { text: "on" };
    });
    expect(await settled()).toEqual({});
    expect(await settled()).toEqual({ "a.yaml": "one three four" });
  });

  test("finds a write that left the file's times as they were", async () => {
    vi.mocked(readContent).mockResolvedValueOnce({ text: "earlier" });
    await start();
    vi.setSystemTime(Date.now() + 3_600_000);
    expect(await settled()).toEqual({ "a.yaml": "one two" });
  });

  test("keeps the files of a folder that cannot be listed", async () => {
    // Permissions would not stop a test that runs as root.
    vi.mocked(readdir).mockRejectedValue(Object.assign(new Error("no access"), { code: "EACCES" }));
    const closed = await settled();
    vi.mocked(readdir).mockReset();
    expect(closed).toEqual({ "": "cannot be read: no access" });
    expect(await settled()).toEqual({ "": null });
  });
});

test("a named file is followed when it is replaced, deleted and made again", async () => {
  write("a.conf", "one");
  await start("a.conf");
  write("a.tmp", "two");
  fs.renameSync(at("a.tmp"), at("a.conf"));
  expect(await settled()).toEqual({ "a.conf": "two" });
  fs.rmSync(at("a.conf"));
  expect(await settled()).toEqual({ "a.conf": null });
  write("a.conf", "six");
  expect(await settled()).toEqual({ "a.conf": "six" });
});

test("a mounted ConfigMap is followed through the swap of its symlink", async () => {
  write("..1/a.yaml", "one");
  fs.symlinkSync("..1", at("..data"));
  fs.symlinkSync("..data/a.yaml", at("a.yaml"));
  expect(await start()).toEqual({ "a.yaml": "one" });
  write("..2/a.yaml", "two");
  fs.symlinkSync("..2", at("..next"));
  fs.renameSync(at("..next"), at("..data"));
  expect(await settled()).toEqual({ "a.yaml": "two" });
});

test("what has been read stops at the oldest save that has not, and moves on though other files keep changing", async () => {
  await start();
  await pollAfter(10);
  write("a.yaml", "a");
  await pollAfter(10);
  write("a.yaml", "aa");
  await pollAfter(10);
  expect(tracker.readUpTo).toBe(10);
  write("b.yaml", "b");
  expect(await pollAfter(SETTLE_MS + BATCH_MS)).toEqual({ "a.yaml": "aa" });
  expect(tracker.readUpTo).toBe(30);
});

describe("a file that is rewritten before every poll", () => {
  let version = 100;
  async function rewrite(size = 10) {
    write(".next", String(version++).padEnd(size));
    fs.renameSync(at(".next"), at("busy.yaml"));
    return pollAfter(2 * SETTLE_MS);
  }
  async function startBusy(mayGoAhead: boolean, size?: number) {
    write("busy.yaml", "#".repeat(10));
    tracker = new Tracker([root], () => mayGoAhead);
    await tracker.readAll();
    for (let count = 0; count < 4; count++) await rewrite(size);
  }

  test.each([
    [true, { "a.yaml": "a" }],
    [false, {}],
  ])("holds up another only if that may not go ahead: %s", async (mayGoAhead, expected) => {
    await startBusy(mayGoAhead);
    write("a.yaml", "a");
    expect([await rewrite(), await rewrite()]).toEqual([{}, expected]);
  });

  test("is read though it has become shorter", async () => {
    await startBusy(true, 5);
    expect(Object.keys(await pollAfter(SETTLE_MS))).toEqual(["busy.yaml"]);
  });
});

test("a byte order mark that joining files left is dropped", async () => {
  write("a.yaml", "\uFEFFa\n---\n\uFEFFb");
  expect(await start()).toEqual({ "a.yaml": "a\n---\nb" });
});

test("UTF-16 with a byte order mark is read, unless it is cut short", async () => {
  const bytes = Buffer.from("\uFEFFa: é😀\r\n", "utf16le");
  write("a.yaml", bytes);
  write("b.yaml", Buffer.from(bytes).swap16());
  write("c.yaml", bytes.subarray(0, -1));
  write("d.yaml", bytes.subarray(0, -6));
  const refused = expect.stringContaining("not UTF-8");
  expect(Object.values(await start())).toEqual(["a: é😀\n", "a: é😀\n", refused, refused]);
});
