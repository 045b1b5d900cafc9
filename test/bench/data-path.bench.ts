// Requests per second through Postern's configuration, against the least that serves the same route with the same
// access log and the same access rules.
import { test } from "vitest";
import { bootstrap } from "../../internal/xds/encode/bootstrap.ts";
import { GATEWAY, startXds } from "../support/xds.ts";
import { CASES } from "./data-path-cases.ts";
import { quantile, report, round } from "./measure.ts";
import { prepare, slowerPercent, startEnvoy, takeTurns } from "./throughput.ts";

test.each(Object.entries(CASES))("the data path, with the policy %s", async (policy, testCase) => {
  const { pipeline, port, headers, startByHand } = await prepare(testCase);
  const xds = await startXds(pipeline.resources);
  xds.server.open();
  const ours = await startEnvoy(bootstrap({ gateway: GATEWAY, xdsPort: xds.port, protocol: "delta" }), port, headers);
  const theirs = await startByHand();
  await takeTurns([ours, theirs], headers);
  for (const measure of ["perCpuSecond", "perSecond"] as const) {
    report({
      dataPath: measure,
      policy,
      postern: round(quantile(ours[measure]), 0),
      byHand: round(quantile(theirs[measure]), 0),
      slowerPercent: slowerPercent(ours[measure], theirs[measure]),
    });
  }
});
