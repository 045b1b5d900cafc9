// Whatever one tenant writes, another notices nothing. test/soak/tenants.test.ts plays many more scenes.
import { expect, test } from "vitest";
import { playTenants } from "../support/awkward/play-tenants.ts";

const SEEDS = Array.from({ length: Number(process.env["SCENES"] ?? 6) }, (_, index) => `tenants-${index}`);

test.each(["FirstClaim", "Listed"] as const)(
  "under %s, a rival changes none of an owner's requests, status or Secrets, and is told nothing of them",
  { timeout: 600_000 },
  async (mode) => {
    const { faults, served, refused } = await playTenants(SEEDS, mode);
    expect(faults).toEqual([]);
    expect(Math.min(served, refused)).toBeGreaterThanOrEqual(SEEDS.length / 2);
  },
);

test("under Shared, the same rival takes requests and is caught", { timeout: 600_000 }, async () => {
  const { faults } = await playTenants(SEEDS.slice(0, 1), "Shared");
  expect(faults).toContainEqual(expect.stringMatching(/\.test\/.* was\n.*\nand is\n.*"backend"/));
});
