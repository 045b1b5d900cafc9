// The filters that turn a browser's gRPC-Web call into gRPC, and its answer back. They run on the copies of a
// GRPCRoute's rules that the translator makes for such calls.
import { GrpcWebSchema } from "../../../../api/envoy/envoy/extensions/filters/http/grpc_web/v3/grpc_web_pb.ts";
import { extension } from "../common.ts";
import { luaFilter, readLua } from "../lua.ts";
import { AFTER_ACCESS, followedBy } from "./filter-group.ts";
import type { HttpFilter } from "./filter.ts";

const HIDE_PATH = readLua(new URL("grpc-web-hide-path.lua", import.meta.url));
const RESTORE_PATH = readLua(new URL("grpc-web-restore-path.lua", import.meta.url));

/**
 * Envoy's filter names counters after the path, and remembers each name even if the counter is not kept. Any client
 * could fill the proxy's memory that way, so two scripts show the filter the path `/`, for which it counts nothing.
 */
const FILTERS = followedBy([
  luaFilter("postern.hide_path", HIDE_PATH),
  extension("envoy.filters.http.grpc_web", GrpcWebSchema, {}),
  luaFilter("postern.restore_path", RESTORE_PATH),
]);

/**
 * These filters are in no *filter group*, the HTTP filters that every listener has (filter-group.ts). Each route that
 * needs them appends them to the last group, in its `typed_per_filter_config`.
 */
export const GRPC_WEB: HttpFilter = {
  inGroup: [],
  onRoute: ({ match }) => (match.grpcWeb ? { [AFTER_ACCESS]: FILTERS } : undefined),
};
