// How the dashboard's page calls the server that it was loaded from: one GET to `api/ENDPOINT`, with JSON back.
import { MAX_REQUEST_BYTES } from "../inspect/overview/model.ts";
import { withPrintableStrings } from "../text/escape.ts";

/**
 * The timeout of a request. It is longer than `postern dashboard` waits for a controller replica, so that the reason
 * for a failure there still arrives.
 */
const DEADLINE_MS = 40_000;

/** Pairs of a name and a value. */
export type Query = readonly (readonly [name: string, value: string])[];

/** The server's answer to a question that is wrong in itself. Asking again cannot help. */
export class Refusal extends Error {}

/** Gets one endpoint's JSON. Rejects with a message that can be shown. */
export async function ask<T>(endpoint: string, query: Query): Promise<T> {
  const url = `api/${endpoint}?${new URLSearchParams(query as [string, string][])}`;
  // The other half is left for the browser's own headers. Past the limit, the server would close the connection.
  if (url.length > MAX_REQUEST_BYTES / 2)
    throw new Refusal("This is too long to ask. A URL may have 4,096 characters, and the headers 16,384 in all.");
  const response = await fetch(url, { signal: AbortSignal.timeout(DEADLINE_MS) }).catch(() => {
    throw new Error(`Nothing answers at ${location.host}.`);
  });
  // Control characters are escaped, since a bidirectional override in one name would reorder the text around it.
  const body: unknown = JSON.parse(await response.text(), withPrintableStrings);
  if (response.ok) return body as T;
  const { error } = body as { error: string };
  throw response.status === 400 ? new Refusal(error) : new Error(error);
}
