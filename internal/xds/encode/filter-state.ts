// One entry of Envoy's set_filter_state, which keeps a text with a connection or a request, for later filters and logs to read.
import type { FilterStateValueSchema } from "../../../api/envoy/envoy/extensions/filters/common/set_filter_state/v3/value_pb.ts";
import { type Init, inline } from "./common.ts";

export type FilterStateValue = Init<typeof FilterStateValueSchema>;

export function filterState(key: string, format: string, factoryKey = ""): FilterStateValue {
  return {
    factoryKey,
    key: { case: "objectKey", value: key },
    value: { case: "formatString", value: { format: { case: "textFormatSource", value: inline(format) } } },
  };
}
