// print-result.ts FOLDER EXIT_STATUS [SUITE_FLAG...]
import { existsSync, readFileSync } from "node:fs";
import { judge } from "./result.ts";

const [folder, exitStatus, ...flags] = process.argv.slice(2);
const reportFile = `${folder}/report.yaml`;
const report = existsSync(reportFile) ? readFileSync(reportFile, "utf8") : undefined;

const { problems, totals } = judge({
  log: readFileSync(`${folder}/suite.log`, "utf8"),
  report,
  exitStatus: Number(exitStatus),
  singleTest: flags.some((flag) => /^--?run-test(=|$)/.test(flag)),
});

if (report !== undefined) console.log(`The report is ${reportFile}.`);
console.log([...problems, totals].join("\n"));
process.exitCode = problems.length > 0 ? 1 : 0;
