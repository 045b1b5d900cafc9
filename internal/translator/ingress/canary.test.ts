import { expect, test } from "vitest";
import { canarySplits } from "./canary.ts";

const service = (name: string) => ({ group: "", kind: "Service", name, port: 80 }) as const;

test.each([
  [0, undefined, { main: 1 }],
  [30, undefined, { main: 70, canary: 30 }],
  [5, 10, { main: 95, canary: 5 }],
  [5, 1000, { main: 995, canary: 5 }],
  [101, undefined, { canary: 1 }],
  [1, 999_999_999, { main: 1_000_000, canary: 1 }],
])("a weight of %i in %s gives the weights %j", (weight, total, expected) => {
  const values = { "canary-weight": weight, "canary-weight-total": total };
  const [split] = canarySplits(values, service("main"), service("canary"));
  expect(Object.fromEntries(split!.backendRefs.map((each) => [each.name, each.weight]))).toEqual(expected);
});
