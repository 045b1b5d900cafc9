// Checks that imports between the source folders go only the ways that the table below allows. `make check` runs it.
// A folder may import only folders above it in the table, so folders cannot form a cycle. oxlint finds cycles between files.
// Tests may import anything.
import { readdirSync, readFileSync } from "node:fs";
import { posix } from "node:path";

/**
 * Each folder, with the folders that it may import. A name without "api/" or "cmd" is a folder of internal/.
 * With "type " before it, only its types may be imported. "*" stands for every folder above.
 */
const MAY_IMPORT: Readonly<Record<string, readonly string[]>> = {
  // Generated types, and Postern's own kinds.
  "api/envoy": [],
  "api/gateway": [],
  "api/v1alpha1": [],

  // These know nothing of the pipeline.
  object: [],
  text: [],
  address: [],
  collection: [],
  kube: ["object"],

  // From Kubernetes objects to the IR and status. None of these knows Envoy.
  ir: ["type api/gateway", "type api/v1alpha1", "object"],
  table: ["api/gateway", "api/v1alpha1", "object", "collection", "type kube"],
  provider: ["api/gateway", "api/v1alpha1", "object", "address", "collection", "kube", "table"],
  translator: ["api/gateway", "api/v1alpha1", "object", "address", "collection", "ir", "table"],
  status: ["object", "text", "collection", "kube", "table", "provider", "translator"],

  // From the IR to Envoy. None of these reads Kubernetes objects of users.
  xds: ["object", "collection"],
  "xds/dump": ["ir", "xds"],
  "xds/encode": ["api/envoy", "type api/v1alpha1", "object", "address", "collection", "ir", "xds", "xds/dump"],
  "xds/server": ["api/envoy", "object", "collection", "ir", "xds", "xds/encode"],
  "xds/security": ["object", "collection", "kube", "xds/server"],
  proxy: [
    "api/gateway",
    "api/v1alpha1",
    "object",
    "collection",
    "kube",
    "ir",
    "provider",
    "xds/dump",
    "xds/encode",
    "xds/security",
  ],

  "policy-service": ["api/envoy", "ir"],

  // Questions about the pipeline, and the ways to ask them.
  watchdog: ["text", "collection", "ir"],
  inspect: [
    "api/gateway",
    "api/v1alpha1",
    "object",
    "text",
    "collection",
    "type kube",
    "ir",
    "table",
    "provider",
    "translator",
    "xds",
    "xds/encode",
    "type xds/server",
  ],
  web: ["text", "ir", "inspect"],
  admin: ["object", "text", "collection", "kube", "provider", "xds/dump", "xds/server", "inspect"],

  // These put the rest together.
  controller: ["*"],
  command: ["*"],
  cmd: ["text", "ir", "provider", "xds/dump", "inspect", "controller", "command"],
};

const FOLDERS = Object.keys(MAY_IMPORT);

/** Matches the path in `from "./x.ts"`, `import "./x.ts"` and `import("./x.ts")`, and the statement's start if it imports only types. */
const RELATIVE_IMPORT = /((?:import|export) type [^;"]*)?(?:from |import |import\()"(\.[^"]+)"/g;

/** Returns the folder of the table that a file is in. A subfolder that is listed, such as "xds/server", counts by itself. */
function folderOf(file: string): string | undefined {
  const path = file.replace(/^internal\//, "");
  return FOLDERS.findLast((folder) => path.startsWith(`${folder}/`));
}

function isAllowed(from: string, to: string, isTypeOnly: boolean): boolean {
  if (from === to) return true;
  const allowed = MAY_IMPORT[from] ?? [];
  const isListed = allowed.includes("*") || allowed.includes(to) || (isTypeOnly && allowed.includes(`type ${to}`));
  return isListed && FOLDERS.indexOf(to) < FOLDERS.indexOf(from);
}

function violationsIn(file: string): string[] {
  const from = folderOf(file);
  if (!from) return [`${file} is in no folder of the table in scripts/check-imports.ts. Add its folder there.`];

  const violations: string[] = [];
  for (const [, typeOnly, specifier = ""] of readFileSync(file, "utf8").matchAll(RELATIVE_IMPORT)) {
    const target = posix.join(posix.dirname(file), specifier);
    if (target === "package.json") continue;
    const to = folderOf(target);
    if (to && isAllowed(from, to, !!typeOnly)) continue;
    violations.push(
      `${file} imports ${target}, which the table in scripts/check-imports.ts does not allow for ${from}.`,
    );
  }
  return violations;
}

const sources = ["api", "cmd", "internal"]
  .flatMap((root) => readdirSync(root, { recursive: true, encoding: "utf8" }).map((path) => `${root}/${path}`))
  .filter((file) => /\.tsx?$/.test(file) && !file.endsWith(".test.ts"));
const violations = sources.flatMap(violationsIn);
for (const violation of violations) console.error(violation);
process.exitCode = violations.length > 0 ? 1 : 0;
