// The entry point of the process in which the controller runs one diff for a tenant (controller/tenants/diffs.ts). It reads
// JSON from standard input, and writes the result to standard output.
import { constants, getPriority, setPriority } from "node:os";
import { json } from "node:stream/consumers";
import type { DiffRequest } from "../admin/tenant/protocol.ts";
import type { Inputs } from "../inspect/inputs.ts";
import { diffTenantFiles } from "./tenant-diff.ts";

// The controller shares the container's CPU with this process, and goes first.
setPriority(Math.max(getPriority(), constants.priority.PRIORITY_BELOW_NORMAL));

const { inputs, namespace, body } = (await json(process.stdin)) as { inputs: Inputs; namespace: string; body: string };
process.stdout.write(JSON.stringify(await diffTenantFiles(inputs, namespace, JSON.parse(body) as DiffRequest)));
