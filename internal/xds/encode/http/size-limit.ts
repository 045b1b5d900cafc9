// The filter for a TrafficPolicy's `maxRequestSize`. It answers 413 at once if a body's declared length is too large,
// counts any other body as it passes, and buffers nothing.
//
// A *slot* is an Envoy composite filter, which runs whichever filters a route or a virtual host gives it (composite.ts).
import { BodySizeLimitSchema } from "../../../../api/envoy/envoy/extensions/filters/http/body_size_limit/v3/body_size_limit_pb.ts";
import type { Shaping } from "../../../ir/shaping.ts";
import { extension } from "../common.ts";
import { runInSlot, slot } from "./composite.ts";
import type { FilterSettings, HttpFilter } from "./filter.ts";

/** It is in the listener by itself. Many routes have a size cap and nothing else, and need not pay for a whole group. */
export const SIZE_LIMIT_SLOT = slot("postern.size_limit");

export const SIZE_LIMIT: HttpFilter = { inGroup: [], onRoute: sizeLimitSettings, onGateway: sizeLimitSettings };

/**
 * Returns the settings for a rule or a Gateway that sets a limit. A limit of 0 means no limit, and still needs
 * settings, so that a rule can override the Gateway's limit.
 */
function sizeLimitSettings({ maxRequestBytes: bytes }: Shaping): FilterSettings | undefined {
  if (bytes === undefined) return undefined;
  const filters = bytes > 0 ? [extension("limit", BodySizeLimitSchema, { maxRequestBytes: BigInt(bytes) })] : [];
  // What passes through a WebSocket is not a request's body, though Envoy would count it as one.
  return { [SIZE_LIMIT_SLOT.name]: runInSlot(filters, { exceptWebSockets: true }) };
}
