import type { HTTPRouteMatch } from "../../../api/gateway/types.ts";
import { matchAsWritten, translateMatch, widenMatch } from "./matches.ts";
import { httpKind } from "./rules.ts";

export const HTTP_ROUTE = httpKind<HTTPRouteMatch>({
  name: "HTTPRoute",
  protocol: "http1",
  everyRequest: { path: { type: "PathPrefix", value: "/" } },
  errorStatus: 500,
  translateMatch,
  asWritten: matchAsWritten,
  widen: widenMatch,
});
