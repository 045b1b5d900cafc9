// Runs the built command as the image does.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { ROOT } from "../support/postern.ts";

/** The Node of the image. NODE_FLAGS=--cpu-prof writes a profile. */
const NODE = [
  join(ROOT, ".tools/image-node"),
  `--import=${join(import.meta.dirname, "stall-probe.mjs")}`,
  ...(process.env.NODE_FLAGS?.split(" ") ?? []),
];
export const COMMAND = { command: [...NODE, join(ROOT, "dist/postern.js")] as [string, ...string[]] };
export const IMAGE_ENV = Object.fromEntries(
  /^ENV (NODE_OPTIONS.*)/m
    .exec(readFileSync(join(ROOT, "deploy/Dockerfile"), "utf8"))![1]
    .split(" ")
    .map((each) => each.split(/=(.*)/)),
);
