// The entry point of the process in which the controller runs one diff for a tenant (controller/tenants/diffs.ts). It reads
// JSON from standard input, and writes the result to standard output.
import { json } from "node:stream/consumers";
import { type DiffRequest, MAX_DIFF_BYTES } from "../admin/tenant/protocol.ts";
import type { Inputs } from "../inspect/inputs.ts";
import { diffTenantFiles } from "./tenant-diff.ts";

const { inputs, namespace, body } = (await json(process.stdin)) as { inputs: Inputs; namespace: string; body: string };
const result = JSON.stringify(await diffTenantFiles(inputs, namespace, JSON.parse(body) as DiffRequest));
// The controller holds the result in memory.
if (result.length > 4 * MAX_DIFF_BYTES) throw new Error("the result is too large");
process.stdout.write(result);
