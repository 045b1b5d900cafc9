// Predicts when a TrafficPolicy's `cors` answers a request itself, as xds/encode/http/cors-headers.lua does.
import type { HttpRule } from "../../ir/http.ts";
import { type Request, valuesOf } from "./request.ts";

/** Whether the request is an OPTIONS from an origin that the rule's policy allows. It then gets 204. */
export function answersOptions({ corsHeaders }: HttpRule, request: Request): boolean {
  if (!corsHeaders || request.method !== "OPTIONS") return false;
  const origin = valuesOf(request, "origin").join().toLowerCase();
  const spellings = ["*", origin, origin.replace(/:\/\/[a-z0-9-]+\./, "://*.")];
  return corsHeaders.origins.some((allowed) => spellings.includes(allowed));
}
