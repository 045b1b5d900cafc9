// Lays out the findings of `postern check`: as lines for people, or as annotations for GitHub Actions. A finding is one
// error or warning, with its file and line if they are known.
import type { CheckResult } from "../../internal/command/check.ts";
import { githubAnnotation } from "../../internal/inspect/check/annotations.ts";
import { describeFinding, type Finding } from "../../internal/inspect/check/finding.ts";
import { count } from "../../internal/inspect/overview/wording.ts";
import { formatLocation } from "../../internal/provider/files/file-problem.ts";
import type { Format } from "./flags.ts";
import { print } from "./print.ts";
import { type Row, writeErrors } from "./terminal.ts";

/** Prints the findings in the given format, or for people if there is none. What was checked is no part of a format, so it then goes to standard error. */
export function printFindings({ findings, coverage }: CheckResult, format: Format | "github" | undefined): void {
  if (format) writeErrors(coverage);
  if (format === "github") {
    // `print` would escape these lines, so that the CI runner could not take them for workflow commands. Annotations
    // are meant as commands, so they bypass it, and `githubAnnotation` escapes their text.
    process.stdout.write(`${[...findings.map(githubAnnotation), totalsLine(findings)].join("\n")}\n`);
  } else {
    print(findings, format, () => [...findings.map(findingRow), ...coverage, totalsLine(findings)]);
  }
}

/** Gives "FILE:LINE: SEVERITY: MESSAGE", as compilers do, so that an editor can jump there. */
function findingRow(finding: Finding): Row {
  const { severity, file, line } = finding;
  return [
    { text: file ? `${formatLocation({ file, line })}: ` : "" },
    { text: severity, tone: severity === "error" ? "bad" : "warning" },
    { text: `: ${describeFinding(finding)}` },
  ];
}

/** Gives the last line, as in "2 errors, 1 warning". */
function totalsLine(findings: readonly Finding[]): string {
  const totals: string[] = [];
  for (const severity of ["error", "warning"] as const) {
    const total = findings.filter((finding) => finding.severity === severity).length;
    if (total > 0) totals.push(count(total, severity));
  }
  return totals.join(", ") || "No problems.";
}
