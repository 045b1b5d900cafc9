// Helpers for HTTP filters that run other filters. A slot is an Envoy composite filter: a place in the filter chain
// that runs whichever filters a virtual host or a route gives it. It is for filters whose own per-route settings cannot
// say enough.
import type { Any } from "@bufbuild/protobuf/wkt";
import {
  ExtensionWithMatcherPerRouteSchema,
  ExtensionWithMatcherSchema,
} from "../../../../api/envoy/envoy/extensions/common/matching/v3/extension_matcher_pb.ts";
import { SkipFilterSchema } from "../../../../api/envoy/envoy/extensions/filters/common/matcher/action/v3/skip_action_pb.ts";
import {
  CompositeSchema,
  ExecuteFilterActionSchema,
} from "../../../../api/envoy/envoy/extensions/filters/http/composite/v3/composite_pb.ts";
import { HttpRequestHeaderMatchInputSchema } from "../../../../api/envoy/envoy/type/matcher/v3/http_inputs_pb.ts";
import { type Extension, extension, pack, typedExtension } from "../common.ts";

/** Makes a slot. It does nothing until it has settings from `runInSlot`. */
export function slot(name: string): Extension {
  return extension(name, ExtensionWithMatcherSchema, {
    extensionConfig: { name: "composite", typedConfig: pack(CompositeSchema, {}) },
  });
}

/**
 * Makes slots that are numbered from zero. Within one slot, Envoy skips the filters after one that pauses the request,
 * as ext_authz does, so each such filter needs a slot of its own.
 */
export function slots(name: string, count: number): Extension[] {
  return Array.from({ length: count }, (_, index) => slot(`${name}_${index}`));
}

const SKIP = { onMatch: { case: "action", value: { name: "skip", typedConfig: pack(SkipFilterSchema, {}) } } } as const;

const IS_WEBSOCKET = {
  matchType: {
    case: "singlePredicate",
    value: {
      input: { name: "header", typedConfig: pack(HttpRequestHeaderMatchInputSchema, { headerName: "upgrade" }) },
      matcher: { case: "valueMatch", value: { matchPattern: { case: "exact", value: "websocket" }, ignoreCase: true } },
    },
  },
} as const;

/**
 * Returns the settings that have a slot run these filters. An empty list makes it run nothing, which overrides the
 * settings of the virtual host or the route configuration.
 */
export function runInSlot(filters: readonly Extension[], { exceptWebSockets = false } = {}): Any {
  if (filters.length === 0) return pack(ExtensionWithMatcherPerRouteSchema, { xdsMatcher: { onNoMatch: SKIP } });

  const configs = filters.map(typedExtension);
  const action = configs.length === 1 ? { typedConfig: configs[0] } : { filterChain: { typedConfig: configs } };
  const run = {
    onMatch: { case: "action", value: { name: "run", typedConfig: pack(ExecuteFilterActionSchema, action) } },
  } as const;
  return pack(ExtensionWithMatcherPerRouteSchema, {
    xdsMatcher: {
      matcherType: exceptWebSockets
        ? { case: "matcherList", value: { matchers: [{ predicate: IS_WEBSOCKET, onMatch: SKIP }] } }
        : undefined,
      onNoMatch: run,
    },
  });
}
