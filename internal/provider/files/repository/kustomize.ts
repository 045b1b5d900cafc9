// Builds a kustomization for `-k`, with the user's own kubectl, or else their kustomize.
import { execFile } from "node:child_process";
import { resolve } from "node:path";
import { promisify } from "node:util";
import { MAX_FILE_BYTES } from "../read.ts";
import { isMissing } from "../scan.ts";
import { isFolder } from "./tree.ts";

const PROGRAMS = [
  ["kubectl", "kustomize"],
  ["kustomize", "build"],
] as const;

/** Returns the YAML. Rejects with Kustomize's own message if the build fails. */
export async function buildKustomization(folder: string): Promise<string> {
  // Kustomize takes a URL too. A folder's absolute path cannot be mistaken for a flag.
  const target = isFolder(folder) || folder.startsWith("-") ? resolve(folder) : folder;
  for (const [program, subcommand] of PROGRAMS) {
    try {
      return (await promisify(execFile)(program, [subcommand, target], { maxBuffer: MAX_FILE_BYTES })).stdout;
    } catch (cause) {
      if (isMissing(cause)) continue;
      const { stderr, message } = cause as Error & { stderr?: string };
      const reason = (stderr || message).trim().replace(/\s*\n\s*/g, " ");
      throw new Error(`${program} ${subcommand} ${folder} failed: ${reason}`, { cause });
    }
  }
  throw new Error("-k needs kubectl or kustomize. Install one of them, or add its folder to PATH.");
}
