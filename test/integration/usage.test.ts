// The ways in which people get a command line nearly right.
import { expect, test } from "vitest";
import { postern } from "../support/postern.ts";

const env = { KUBECONFIG: "no-such-file" };

test.each([
  ["check --strict examples/shop", 0, "No problems."],
  ["check -f examples/shop -f examples/https", 1, "Secret default/site"],
  ["check --cluster examples/shop", 2, "no kubeconfig"],
  ["check", 2, "give files to check, or --cluster"],
  ["dashboard examples/shop", 2, "Give files with -f."],
  ["proxy config", 2, "Usage: postern proxy config [options] <gateway>"],
  ["status", 2, "--admin PORT"],
])("postern %s exits with %i and says %j", async (line, status, words) => {
  const { code, stdout, stderr } = await postern(line.split(" "), { env });
  expect([code, stdout + stderr]).toEqual([status, expect.stringContaining(words)]);
});

test.each([
  ["true", 0],
  ["false", 1],
  ["no", 2],
])("a switch whose variable is %s gives the exit status %i", async (value, status) => {
  expect((await postern(["check", "examples/https"], { env: { POSTERN_ASSUME_SECRETS: value } })).code).toBe(status);
});
