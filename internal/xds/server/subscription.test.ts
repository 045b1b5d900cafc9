import { expect, test } from "vitest";
import { Subscription } from "./subscription.ts";

const subscribe = () => new Subscription("clusters", { get: () => undefined, all: () => [] });
const megabytes = (count: number, prefix = "") => Array.from({ length: count }, (_, i) => `${prefix}${i}`.padEnd(1e6));

test("names that were given up stop counting against the limit once the proxy has been answered", () => {
  const subscription = subscribe();
  for (const round of ["a", "b", "c"]) {
    subscription.applyDelta(megabytes(20, round), []);
    subscription.applyDelta([], megabytes(20, round));
    subscription.takeUpdate();
  }
  subscription.applyDelta(megabytes(20), []);
  subscription.applyDelta([], megabytes(20));
  expect(() => subscription.applyDelta(megabytes(20, "d"), [])).toThrow("32 MiB");
});

test("what a reconnecting proxy says that it holds counts too", () => {
  const held = Object.fromEntries(megabytes(40).map((name) => [name, "1"]));
  expect(() => subscribe().applyDelta([], [], held)).toThrow("32 MiB");
});
