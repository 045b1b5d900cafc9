import { expect, test } from "vitest";
import { CONTROLLER_NAME } from "../table/resources.ts";
import { mergeConditions } from "./conditions.ts";
import { mergeFinalizers } from "./finalizer.ts";
import { mergeGateway, mergeRoute } from "./merge.ts";

const wanted = (type: string, status: "True" | "False", message = "") => ({
  type,
  status,
  reason: "Why",
  message,
  observedGeneration: 2,
});
const stored = (type: string, status: "True" | "False", message = "") => ({
  ...wanted(type, status, message),
  observedGeneration: 1,
  lastTransitionTime: "then",
});
const object = (status: unknown) => ({ metadata: { name: "x", generation: 2 }, status });
const parent = <T>(name: string, controllerName: string, conditions: T[]) => ({
  parentRef: { group: "g", kind: "Gateway", name },
  controllerName,
  conditions,
});

test("a condition keeps its place, and its time until it flips; ours go when unwanted, and others' stay", () => {
  const before = [
    stored("example.com/Theirs", "True"),
    stored("ResolvedRefs", "True"),
    stored("PartiallyInvalid", "True"),
    stored("Accepted", "True"),
  ];
  const next = [wanted("Accepted", "True", "new words"), wanted("Programmed", "True"), wanted("ResolvedRefs", "False")];
  expect(mergeConditions(before, next, "now")).toEqual([
    before[0],
    { ...next[2], lastTransitionTime: "now" },
    { ...next[0], lastTransitionTime: "then" },
    { ...next[1], lastTransitionTime: "now" },
  ]);
});

test("a route loses our obsolete entries and keeps another controller's, even for the same parent", () => {
  const theirs = parent("a", "example.com/other", [stored("Accepted", "False")]);
  const before = object({ parents: [parent("gone", CONTROLLER_NAME, []), theirs] });
  const ours = parent("a", CONTROLLER_NAME, [wanted("Accepted", "True")]);
  expect(mergeRoute(before, { parents: [ours] }, "now")).toMatchObject({ parents: [theirs, ours] });
  expect(mergeRoute(before, undefined, "now")).toEqual({ parents: [theirs] });
  expect(mergeRoute(object({ parents: [theirs] }), undefined, "now")).toBeUndefined();
});

test("our entries never push a route past 32 parents, nor another's out", () => {
  const theirs = Array.from({ length: 32 }, (_, index) => parent(`g${index}`, "example.com/other", []));
  expect(mergeRoute(object({ parents: theirs }), { parents: [parent("a", CONTROLLER_NAME, [])] }, "now")).toEqual({
    parents: theirs,
  });
});

test("a Gateway that left is cleared once, and only if its status is ours", () => {
  const status = (message: string) => ({
    addresses: [{ value: "192.0.2.1" }],
    conditions: [stored("Accepted", "True", message), stored("Programmed", "True")],
  });
  const cleared = mergeGateway(object(status("Postern serves this Gateway.")), undefined, "now");
  expect(cleared).toMatchObject({ addresses: [], conditions: [{ status: "Unknown" }, { status: "False" }] });
  expect(mergeGateway(object(cleared), undefined, "later")).toBeUndefined();
  expect(mergeGateway(object(status("Served by another.")), undefined, "now")).toBeUndefined();
});

test("the finalizer is not added to a class that is being deleted, nor touched on another's class", () => {
  const finalizers = mergeFinalizers({ metadata: { name: "x", finalizers: ["theirs"] } }, true)!;
  expect(finalizers).toEqual(["theirs", "gateway-exists-finalizer.gateway.networking.k8s.io"]);
  expect(mergeFinalizers({ metadata: { name: "x", finalizers } }, false)).toEqual(["theirs"]);
  expect(mergeFinalizers({ metadata: { name: "x", finalizers } }, undefined)).toBeUndefined();
  expect(mergeFinalizers({ metadata: { name: "x", deletionTimestamp: "then" } }, true)).toBeUndefined();
});
