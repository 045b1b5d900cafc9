import { execFileSync } from "node:child_process";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { parseAllDocuments } from "yaml";
import { ROOT } from "../support/postern.ts";

const HELM = join(ROOT, ".tools/bin/helm");

/** What Helm would learn from a real cluster, without and with the Gateway API. */
export const BARE_CLUSTER = ["--api-versions=apps/v1/Deployment"];
export const CLUSTER = [...BARE_CLUSTER, "--api-versions=gateway.networking.k8s.io/v1/GatewayClass"];
export const PRODUCTION = [...CLUSTER, "--values=deploy/values-production.yaml"];

// oxlint-disable-next-line typescript/no-explicit-any -- tests reach into objects of any kind
export type Rendered = any;

export const parseObjects = (text: string): Rendered[] =>
  parseAllDocuments(text)
    .map((document) => document.toJS())
    .filter(Boolean);

/** The chart's objects, for the namespace "edge". Throws Helm's message. */
export function render(...flags: string[]): Rendered[] {
  if (!existsSync(HELM)) throw new Error(`${HELM} is missing. Run: scripts/install-tool helm`);
  const args = ["template", "postern", "deploy/chart", "--namespace=edge", ...flags];
  return parseObjects(execFileSync(HELM, args, { cwd: ROOT, encoding: "utf8", stdio: "pipe" }));
}
