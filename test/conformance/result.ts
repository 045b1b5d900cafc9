// Judges a run of the upstream suite, which by itself passes however much it skips.
import { parse } from "yaml";

/** Extended, so the report does not insist on it. */
const INFRASTRUCTURE = "GatewayInfrastructureMetadata";

export interface Run {
  readonly log: string;
  /** The text of the suite's report, if it wrote one. */
  readonly report: string | undefined;
  readonly exitStatus: number;
  /** With --run-test, the suite reports every other test as skipped. */
  readonly singleTest: boolean;
}

export interface Result {
  /** Empty if the run is good. */
  readonly problems: readonly string[];
  readonly totals: string;
}

interface Report {
  readonly profiles?: readonly { readonly name: string; readonly core: { readonly skippedTests?: string[] } }[] | null;
}

export function judge({ log, report, exitStatus, singleTest }: Run): Result {
  const [passed, failed, skipped] = [tests(log, "PASS"), tests(log, "FAIL"), tests(log, "SKIP")];
  const problems = failed.map((name) => `${name} failed.`);
  if (!singleTest) {
    const required = [...skippedCoreTests(report), ...skipped.filter((name) => name === INFRASTRUCTURE)];
    problems.push(...required.map((name) => `${name} was skipped, but must pass.`));
  }
  if (failed.length === 0) {
    if (exitStatus !== 0) problems.push(`The suite ended with status ${exitStatus}. See the end of its log.`);
    else if (passed.length === 0) problems.push("No test ran.");
    else if (report === undefined) problems.push("The suite wrote no report.");
  }
  return { problems, totals: `${passed.length} passed, ${failed.length} failed, ${skipped.length} skipped` };
}

/** The tests with this outcome, without their subtests. */
function tests(log: string, outcome: string): string[] {
  return log.match(new RegExp(`(?<=^ {4}--- ${outcome}: TestConformance/)[^/ ]+(?= )`, "gm")) ?? [];
}

function skippedCoreTests(report: string | undefined): readonly string[] {
  const { profiles } = parse(report ?? "{}") as Report;
  return profiles?.find(({ name }) => name === "GATEWAY-HTTP")?.core.skippedTests ?? [];
}
