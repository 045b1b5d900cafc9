import { count } from "../../../internal/admin/overview/wording.ts";
import { githubAnnotation } from "../../../internal/check/annotations.ts";
import { type Cluster, type Finding, findingsOf } from "../../../internal/check/findings.ts";
import { formatMistake, formatPlace } from "../../../internal/provider/files/mistake.ts";
import type { Format } from "../flags.ts";
import { print } from "../print.ts";
import { type OverClusterFlags, readCluster } from "../sources/cluster.ts";
import { type Loaded, loadFiles } from "../sources/files.ts";
import type { Row } from "../terminal.ts";

export interface CheckFlags extends OverClusterFlags {
  readonly output?: Format | "github";
  readonly strict: boolean;
}

export async function check(paths: readonly string[], flags: CheckFlags): Promise<void> {
  const [loaded, cluster] = flags.cluster ? await overCluster(paths, flags) : [await loadFiles(paths, flags)];
  const findings = [
    ...findingsOf(loaded, Date.now(), cluster),
    ...loaded.failures.map((message) => ({ severity: "error" as const, message })),
  ];
  // Annotations are the only lines that are meant as commands, so they have escapes of their own.
  if (flags.output === "github")
    process.stdout.write(`${[...findings.map(githubAnnotation), tally(findings)].join("\n")}\n`);
  else print(findings, flags.output, (all) => [...all.map(line), tally(all)]);
  if (findings.some(({ severity }) => flags.strict || severity === "error")) process.exitCode = 1;
}

async function overCluster(paths: readonly string[], flags: CheckFlags): Promise<[Loaded, Cluster]> {
  const options = { ...flags, ...(await readCluster(flags, { endpoints: false })) };
  const before = await loadFiles([], options);
  const isSubject = paths.length === 0;
  return [
    isSubject ? before : await loadFiles(paths, options),
    { before, revision: options.over.revision ?? 0, isSubject },
  ];
}

/** As compilers have it, so that an editor can jump there. */
function line({ severity, file, line: number, ...rest }: Finding): Row {
  return [
    { text: file ? `${formatPlace({ file, line: number })}: ` : "" },
    { text: severity, tone: severity === "error" ? "bad" : "warning" },
    { text: `: ${formatMistake({ file: "", ...rest })}` },
  ];
}

function tally(findings: readonly Finding[]): string {
  const counts = (["error", "warning"] as const).flatMap((each) => {
    const { length } = findings.filter(({ severity }) => severity === each);
    return length > 0 ? count(length, each) : [];
  });
  return counts.join(", ") || "No problems.";
}
