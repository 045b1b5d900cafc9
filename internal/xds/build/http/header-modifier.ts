import {
  HeaderValueOption_HeaderAppendAction as AppendAction,
  type HeaderValueOptionSchema,
} from "../../../../api/envoy/envoy/config/core/v3/base_pb.ts";
import type { Header, HeaderChanges } from "../../../ir/http.ts";
import { type Init, literal } from "../common.ts";

type HeaderOption = Init<typeof HeaderValueOptionSchema>;

export function headersToAdd(changes: HeaderChanges): HeaderOption[] {
  return [
    ...changes.set.map((header) => option(header, AppendAction.OVERWRITE_IF_EXISTS_OR_ADD)),
    ...changes.add.map((header) => option(header, AppendAction.APPEND_IF_EXISTS_OR_ADD)),
  ];
}

const COMMANDS: Record<NonNullable<Header["from"]>, string> = {
  ClientAddress: "%DOWNSTREAM_REMOTE_ADDRESS_WITHOUT_PORT%",
  Host: "%REQ(:AUTHORITY)%",
  Port: "%DOWNSTREAM_LOCAL_PORT%",
  Scheme: "%REQ(X-FORWARDED-PROTO)%",
  RequestID: "%REQ(X-REQUEST-ID)%",
};

function option({ name, value, from }: Header, appendAction: AppendAction): HeaderOption {
  return { header: { key: name, value: from ? COMMANDS[from] : literal(value) }, appendAction };
}
