import { expect, test } from "vitest";
import { judge, type Run } from "./result.ts";

const line = (outcome: string, name: string) => `    --- ${outcome}: TestConformance/${name} (0.10s)\n`;
const report = (...skippedTests: string[]) =>
  JSON.stringify({ profiles: [{ name: "GATEWAY-HTTP", core: { skippedTests } }] });

const log = line("PASS", "A") + `    ${line("PASS", "A/1_request")}` + line("SKIP", "Mesh");
const good: Run = { log, report: report(), exitStatus: 0, singleTest: false };

test("counts tests but not their subtests, and allows a skipped extension", () => {
  expect(judge(good)).toEqual({ problems: [], totals: "1 passed, 0 failed, 1 skipped" });
});

test.each<[Partial<Run>, string]>([
  [{ log: log + line("FAIL", "B"), exitStatus: 1 }, "B failed."],
  [{ report: report("Core") }, "Core was skipped"],
  [{ log: log + line("SKIP", "GatewayInfrastructureMetadata") }, "GatewayInfrastructureMetadata was skipped"],
  [{ exitStatus: 2 }, "ended with status 2"],
  [{ log: "PASS\n", report: "profiles: null" }, "No test ran"],
  [{ report: undefined }, "no report"],
])("refuses run %#", (change, problem) => {
  expect(judge({ ...good, ...change }).problems).toEqual([expect.stringContaining(problem)]);
});

test("a run of a single test may skip the core", () => {
  expect(judge({ ...good, report: report("Core"), singleTest: true }).problems).toEqual([]);
});
