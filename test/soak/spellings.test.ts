import { expect, test } from "vitest";
import { compare } from "../spellings/compare.ts";
import { startPolicyGateway } from "../support/policies.ts";
import { forThisTest } from "../support/postern.ts";
import { startShardedPolicyGateway } from "../support/shards.ts";

test("no backend gets one of 80,000 generated spellings without the checks of every rule that it could be read as", async () => {
  const gateways = [await forThisTest(startPolicyGateway()), await startShardedPolicyGateway()];
  const tally = { served: 0, guarded: 0 };
  for (let seed = 1000; seed < 1100; seed++) await compare(gateways[seed % 2]!, seed, 100, tally);
  console.table(tally);
  expect(Math.min(tally.served, tally.guarded)).toBeGreaterThan(8000);
});
