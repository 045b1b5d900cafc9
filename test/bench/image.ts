// Runs the built command as the image does.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { ROOT } from "../support/postern.ts";

/** The Node of the image. */
export const IMAGE_NODE = join(ROOT, ".tools/image-node");

/** That Node, with its flags. NODE_FLAGS=--cpu-prof writes a profile. */
const NODE = [
  IMAGE_NODE,
  `--import=${join(import.meta.dirname, "stall-probe.mjs")}`,
  ...(process.env.NODE_FLAGS?.split(" ") ?? []),
];
export const COMMAND = { command: [...NODE, join(ROOT, "dist/postern.js")] as [string, ...string[]] };

const read = (file: string) => readFileSync(join(ROOT, file), "utf8");
const limitMiB = 1024 * Number(/limits:\s+memory: (\d+)Gi/.exec(read("deploy/chart/values.yaml"))![1]);

/** Outside a container, the heap's share would be one of the machine. Here it is one of the chart's limit. */
const withinChartLimit = (options: string) =>
  options.replace(/-percentage=(\d+)/, (_, percent) => `=${(limitMiB * Number(percent)) / 100}`);

export const IMAGE_ENV = Object.fromEntries(
  Array.from(read("deploy/Dockerfile").matchAll(/^ENV (NODE_OPTIONS|MALLOC_\w+)="?(.*?)"?$/gm), ([, name, value]) => [
    name,
    withinChartLimit(value!),
  ]),
);
