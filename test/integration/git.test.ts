// The short form of test/soak/git.test.ts. Past 1 MiB, Git probes the server and then sends a body of unknown length.
import { expect, test } from "vitest";
import { HTTP_VERSIONS, pushAndClone } from "../support/git.ts";

test.each(HTTP_VERSIONS)("Git pushes and clones 32 MiB over %s, and the proxy does not hold it", async (version) => {
  expect(await pushAndClone(32, version)).toBeLessThan(16);
});
