// A short hash for names that must change when some settings do, such as the name of a backend with a policy's timeouts.
import { createHash } from "node:crypto";

/** Gives the first 12 hex digits of the text's SHA-256. */
export function fingerprint(text: string): string {
  return createHash("sha256").update(text).digest("hex").slice(0, 12);
}
