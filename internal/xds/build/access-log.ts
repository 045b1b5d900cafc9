import { StdoutAccessLogSchema } from "../../../api/envoy/envoy/extensions/access_loggers/stream/v3/stream_pb.ts";
import { extension } from "./common.ts";

/** The query is left out of the path, since it often holds credentials. */
const HTTP_FIELDS = {
  time: "%START_TIME%",
  client: "%DOWNSTREAM_REMOTE_ADDRESS_WITHOUT_PORT%",
  method: "%REQ(:METHOD)%",
  host: "%REQ(:AUTHORITY)%",
  path: "%PATH(NQ:ORIG_OR_PATH)%",
  protocol: "%PROTOCOL%",
  status: "%RESPONSE_CODE%",
  response_flags: "%RESPONSE_FLAGS%",
  response_details: "%RESPONSE_CODE_DETAILS%",
  route: "%ROUTE_NAME%",
  backend: "%UPSTREAM_CLUSTER%",
  endpoint: "%UPSTREAM_HOST%",
  duration_ms: "%DURATION%",
  bytes_received: "%BYTES_RECEIVED%",
  bytes_sent: "%BYTES_SENT%",
  user_agent: "%REQ(USER-AGENT)%",
  request_id: "%REQ(X-REQUEST-ID)%",
};

export const HTTP_ACCESS_LOG = extension("envoy.access_loggers.stdout", StdoutAccessLogSchema, {
  accessLogFormat: { case: "logFormat", value: { format: { case: "jsonFormat", value: HTTP_FIELDS } } },
});
