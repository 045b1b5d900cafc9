import { expectBoundedWork, KINDS_ENLARGED, playExpensive } from "../support/awkward/expensive.ts";
import { expect, test } from "vitest";
import { expectNoFaults, play, seeds } from "../support/awkward/play.ts";
import { playIngresses } from "../support/awkward/play-ingresses.ts";

test("20,000 awkward objects harm neither Envoy nor a bystander", { timeout: 7_200_000 }, async () => {
  const outcome = await play(seeds("soak", 500), "delta");
  console.table(outcome.counts);
  console.table(outcome.settings);
  console.log(`${outcome.requests} requests`);
  expectNoFaults(outcome);
  expect(Object.values(outcome.counts).reduce((sum, { objects }) => sum + objects, 0)).toBeGreaterThanOrEqual(20_000);
});

test("5,000 awkward Ingresses harm neither Envoy nor a bystander", { timeout: 7_200_000 }, async () => {
  const { faults, ingresses } = await playIngresses(seeds("soak-ingress", 240), "delta");
  expect(faults).toEqual([]);
  expect(ingresses).toBeGreaterThanOrEqual(5000);
});

test.each(KINDS_ENLARGED.flatMap((kind) => Array.from({ length: 20 }, (_, index) => [kind, index] as const)))(
  "the largest %s of scene %i takes bounded work",
  (kind, index) => expectBoundedWork(playExpensive(`soak-${kind}-${index}`, kind)),
);
