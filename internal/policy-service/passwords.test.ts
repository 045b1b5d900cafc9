// The checker's cache and queues. A stand-in for the thread records what it is asked, and takes the password "right".
import { EventEmitter } from "node:events";
import { beforeEach, expect, test, vi } from "vitest";
import type { Comparison } from "./hash-thread.ts";
import { PasswordChecker } from "./passwords.ts";

const compared = vi.hoisted((): string[] => []);
vi.mock("node:worker_threads", () => ({
  Worker: class extends EventEmitter {
    postMessage({ hash, password }: Comparison) {
      compared.push(hash);
      queueMicrotask(() => this.emit("message", String(password) === "right"));
    }
  },
}));

let checker: PasswordChecker;
beforeEach(() => {
  checker = new PasswordChecker();
  compared.length = 0;
});

const check = (hash: string, password = "right", namespace = "shop") =>
  checker.check(namespace, { kind: "bcrypt", hash, password: Buffer.from(password) });

test("remembers a right password for its own hash alone, and never a wrong one", async () => {
  const verdicts = [
    await check("a"),
    await check("a"),
    await check("a", "no"),
    await check("a", "no"),
    await check("b"),
  ];
  expect(verdicts).toEqual(["right", "right", "wrong", "wrong", "right"]);
  expect(compared).toEqual(["a", "a", "a", "b"]);
});

test("requests that come together share one comparison", async () => {
  expect(new Set(await Promise.all(Array.from({ length: 200 }, () => check("a"))))).toEqual(new Set(["right"]));
  expect(compared).toEqual(["a"]);
});

test("remembers 10,000 successes, and forgets the least recently used", async () => {
  for (let index = 0; index < 10_000; index++) await check(`${index}`);
  compared.length = 0;
  for (const hash of ["0", "new", "0", "2", "1"]) await check(hash);
  expect(compared).toEqual(["new", "1"]);
});

test("a flood in one namespace is refused beyond its queue, and another namespace does not wait for it", async () => {
  const flood = Array.from({ length: 100 }, (_, index) => check("flooded", `guess ${index}`));
  expect(await check("other", "right", "blog")).toBe("right");
  expect(compared.indexOf("other")).toBe(1);
  // One is compared at once, and 64 wait.
  expect((await Promise.all(flood)).filter((verdict) => verdict === "busy")).toHaveLength(35);
  expect(await check("flooded")).toBe("right");
});
