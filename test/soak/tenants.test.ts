import { expect, test } from "vitest";
import { playTenants } from "../support/awkward/play-tenants.ts";

test.each(["FirstClaim", "Listed"] as const)(
  "under %s, 60 scenes of one tenant change nothing for another",
  async (mode) => {
    const seeds = Array.from({ length: 60 }, (_, index) => `soak-${mode}-${index}`);
    expect((await playTenants(seeds, mode)).faults).toEqual([]);
  },
);
