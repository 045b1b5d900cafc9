import { withPrintableStrings } from "../../text/escape.ts";

/** Longer than `postern dashboard` waits for a replica, so that its reason arrives. */
const DEADLINE_MS = 40_000;

export async function ask<T>(endpoint: string, query: string[][]): Promise<T> {
  const url = `api/${endpoint}?${new URLSearchParams(query)}`;
  const response = await fetch(url, { signal: AbortSignal.timeout(DEADLINE_MS) }).catch(() => {
    throw new Error(`Nothing answers at ${location.host}.`);
  });
  // A direction mark in one name would reorder the text around it.
  const body: unknown = JSON.parse(await response.text(), withPrintableStrings);
  if (!response.ok) throw new Error((body as { error: string }).error);
  return body as T;
}
