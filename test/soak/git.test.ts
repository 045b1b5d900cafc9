import { expect, test } from "vitest";
import { HTTP_VERSIONS, pushAndClone } from "../support/git.ts";

test.each(HTTP_VERSIONS)("Git pushes and clones 1 GiB over %s, and the proxy does not hold it", async (version) => {
  const growth = await pushAndClone(1024, version);
  console.log(`Over ${version}, Envoy's peak memory grew by ${growth.toFixed(1)} MiB.`);
  expect(growth).toBeLessThan(64);
});
