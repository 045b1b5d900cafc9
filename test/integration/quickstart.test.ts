import { expect, test } from "vitest";
import { forThisTest, ROOT, spawnPostern } from "../support/postern.ts";

test("`make run` prints a curl line that works", async () => {
  // The bundle is built already, and other tests are running it.
  const make = spawnPostern([], { command: ["make", "-C", ROOT, "--assume-old=build", "run"] });
  await forThisTest({ stop: () => make.child.kill() && make.exited });
  await expect.poll(() => make.output.stdout).toMatch(/curl \S+\n/);
  const response = await fetch(/curl (\S+)/.exec(make.output.stdout)![1]!);
  expect(await response.text()).toBe("Hello from Postern! The demo backend got GET /hello\n");
});
