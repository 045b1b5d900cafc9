// `postern translate`: runs manifest files through the pipeline once, and returns one stage of the result.
import type { TranslationOptions } from "../controller/options.ts";
import { type StageName, stageOf } from "../inspect/stages.ts";
import { loadFiles, type LoadMessages, loadMessages } from "./files/load.ts";
import type { ManifestOptions } from "./options.ts";

/**
 * Translates the files. No OIDC discovery is made up, so policies that need it stay pending. `output` is the status,
 * the IR or the xDS resources as JSON data, with secrets redacted.
 */
export async function translateFiles(
  paths: readonly string[],
  stage: StageName,
  options: TranslationOptions & ManifestOptions,
): Promise<{ output: unknown; messages: LoadMessages }> {
  const loaded = await loadFiles(paths, { ...options, withoutIssuers: true });
  return { output: stageOf(loaded, stage), messages: loadMessages(loaded) };
}
