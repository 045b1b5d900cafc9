import type { Any } from "@bufbuild/protobuf/wkt";
import { TypedExtensionConfigSchema } from "../../../../api/envoy/envoy/config/core/v3/extension_pb.ts";
import { FilterConfigSchema } from "../../../../api/envoy/envoy/config/route/v3/route_components_pb.ts";
import { FilterChainConfigSchema } from "../../../../api/envoy/envoy/extensions/filters/http/filter_chain/v3/filter_chain_pb.ts";
import { RouterSchema } from "../../../../api/envoy/envoy/extensions/filters/http/router/v3/router_pb.ts";
import { HttpFilterSchema } from "../../../../api/envoy/envoy/extensions/filters/network/http_connection_manager/v3/http_connection_manager_pb.ts";
import { versioned } from "../../resource.ts";
import { CHECK_FILTERS } from "../checkpoint/checks.ts";
import { discovered, encode, extension, type Init, pack, typedExtension } from "../common.ts";
import { CEDED_FILTER } from "./ceded.ts";
import { filterGroup } from "./composite.ts";
import { CORS_FILTER } from "./cors.ts";
import { DROP_FILTER, PAGE_FILTER } from "./error-pages.ts";
import { LISTENER_AUTH, ROUTE_AUTH } from "./external-auth.ts";
import { LOGIN_COOKIES_FILTER } from "./login-cookies.ts";
import { RETRY_BUDGET_FILTER } from "./retry-budget.ts";
import { SESSION_FILTER } from "./session.ts";
import { COMPRESSION_FILTER, SIZE_LIMIT_FILTER } from "./shaping.ts";

/**
 * Every filter is in every chain, so that no route changes a listener, and each does nothing without settings from a
 * host or a route. A preflight request carries no credentials, so CORS comes before a route's checks.
 */
const FILTERS = [
  CEDED_FILTER,
  LOGIN_COOKIES_FILTER,
  COMPRESSION_FILTER,
  PAGE_FILTER,
  ...LISTENER_AUTH,
  CORS_FILTER,
  SIZE_LIMIT_FILTER,
  ...CHECK_FILTERS,
  DROP_FILTER,
  ...ROUTE_AUTH,
  SESSION_FILTER,
  RETRY_BUDGET_FILTER,
];

const GROUP = "postern.filters";

/**
 * The filters run all together or not at all, so a plain request pays for none. Envoy decides which at the first match.
 * Only a listener's filter can change the match, and then they all run already.
 */
export function switchedOn(settings: Record<string, Any>): Record<string, Any> {
  return Object.keys(settings).length > 0 ? { [GROUP]: pack(FilterConfigSchema, { config: {} }), ...settings } : {};
}

export const HTTP_FILTERS: Init<typeof HttpFilterSchema>[] = [
  { ...discovered(GROUP, FilterChainConfigSchema), disabled: true },
  extension("envoy.filters.http.router", RouterSchema, { suppressEnvoyHeaders: true }),
];

/** By ECDS. Envoy reads every chain of a listener again when one changes, and these would be nine tenths of each. */
export const FILTER_GROUP = {
  name: GROUP,
  ...versioned(encode(TypedExtensionConfigSchema, typedExtension(filterGroup(GROUP, FILTERS)))),
};
