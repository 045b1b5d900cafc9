// The filter that sets and removes the response headers which a TrafficPolicy locks. A route's own header changes are
// not enough, since the filters for CORS, sessions, error pages and authorization servers change a response after those.
// This filter is the first in the chain, so it is the last that a response meets.
import {
  HeaderMutationPerRouteSchema,
  HeaderMutationSchema,
} from "../../../../api/envoy/envoy/extensions/filters/http/header_mutation/v3/header_mutation_pb.ts";
import { extension, pack } from "../common.ts";
import type { HttpFilter } from "./filter.ts";
import { headersToAdd, headersToRemove } from "./header-modifier.ts";

/** It is disabled except on the hosts that have settings for it. */
export const LOCKED_HEADERS_FILTER = extension("postern.locked_headers", HeaderMutationSchema, {});

export const LOCKED_HEADERS: HttpFilter = {
  inGroup: [],
  onHost({ lockedHeaders }) {
    if (!lockedHeaders) return undefined;
    const responseMutations = [
      ...headersToRemove(lockedHeaders).map((value) => ({ action: { case: "remove", value } as const })),
      ...headersToAdd(lockedHeaders).map((value) => ({ action: { case: "append", value } as const })),
    ];
    return { [LOCKED_HEADERS_FILTER.name]: pack(HeaderMutationPerRouteSchema, { mutations: { responseMutations } }) };
  },
};
