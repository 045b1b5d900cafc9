// How the dashboard's page calls the server that it was loaded from: one GET to `api/ENDPOINT`, with JSON back.
import { withPrintableStrings } from "../text/escape.ts";

/**
 * The timeout of a request. It is longer than `postern dashboard` waits for a controller replica, so that the reason
 * for a failure there still arrives.
 */
const DEADLINE_MS = 40_000;

/** Gets one endpoint's JSON. `query` has pairs of a name and a value. Rejects with a message that can be shown. */
export async function ask<T>(endpoint: string, query: string[][]): Promise<T> {
  const url = `api/${endpoint}?${new URLSearchParams(query)}`;
  const response = await fetch(url, { signal: AbortSignal.timeout(DEADLINE_MS) }).catch(() => {
    throw new Error(`Nothing answers at ${location.host}.`);
  });
  // Control characters are escaped, since a bidirectional override in one name would reorder the text around it.
  const body: unknown = JSON.parse(await response.text(), withPrintableStrings);
  if (!response.ok) throw new Error((body as { error: string }).error);
  return body as T;
}
