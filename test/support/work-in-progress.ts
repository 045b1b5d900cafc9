// The APIs that Envoy marks as work in progress: those that the docs name, and those that Envoy warns of.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { ROOT } from "./postern.ts";

/** Makes an Envoy at the log level `error` warn of them too. It does so only without --ignore-unknown-dynamic-fields. */
export const WARN_OF_APIS = ["--component-log-level", "misc:warn"];

const [, section = ""] = readFileSync(join(ROOT, "docs/proxies.md"), "utf8").split("\n## Envoy versions\n");

export const DOCUMENTED_APIS = [...section.split("\n## ")[0]!.matchAll(/^\| `([\w.]+)` \|/gm)].map(([, name]) => name!);

/** The field that a line of Envoy's log warns of, or for a whole file its package. */
export function apiWarnedOf(line: string): string | undefined {
  if (!line.includes("marked as work-in-progress")) return undefined;
  const [, file] = /proto file '(\S+)\/\w+\.proto'/.exec(line) ?? [];
  return file?.replaceAll("/", ".") ?? /'(\S+)'/.exec(line)?.[1] ?? line;
}
