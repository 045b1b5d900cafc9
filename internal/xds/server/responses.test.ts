import { expect, test } from "vitest";
import { DELTA, STATE_OF_THE_WORLD } from "./protocol.ts";
import { releaseResponse, takeResponse } from "./responses.ts";

const resource = { gateway: "ns/main", name: "http-80", version: "1", body: Buffer.from("one") };
const update = { changed: [resource], removed: [] };
const content = { protocol: DELTA, type: "routes", update, versionSuffix: "" } as const;

test("streams share a response, but no stream gets one nonce twice", () => {
  const first = takeResponse(content, 0);
  expect(takeResponse({ ...content, update: { changed: [{ ...resource }], removed: [] } }, 0).bytes).toBe(first.bytes);
  expect(takeResponse(content, first.nonce).nonce).toBeGreaterThan(first.nonce);
});

test("a response is dropped once every stream has its answer", () => {
  const secret = { ...content, type: "secrets" } as const;
  const first = takeResponse(secret, 0);
  releaseResponse(takeResponse(secret, 0));
  expect(takeResponse(secret, 0)).toBe(first);
  releaseResponse(first);
  releaseResponse(first);
  expect(takeResponse(secret, 0)).not.toBe(first);
});

test.each([
  ["protocol", { protocol: STATE_OF_THE_WORLD }],
  ["type", { type: "clusters" as const }],
  ["closed object", { versionSuffix: "~a" }],
  ["removal", { update: { ...update, removed: ["http-81"] } }],
  ["complete list", { update: { ...update, complete: [resource, resource] } }],
  ["name", { update: { ...update, changed: [{ ...resource, name: "http-81" }] } }],
  ["version", { update: { ...update, changed: [{ ...resource, version: "2" }] } }],
  ["body", { update: { ...update, changed: [{ ...resource, body: Buffer.from("two") }] } }],
])("another %s makes another response", (_what, difference) => {
  const first = takeResponse(content, 0);
  expect(takeResponse({ ...content, ...difference }, 0).nonce).not.toBe(first.nonce);
});
