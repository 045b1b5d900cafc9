// Encodes the action of a rule that redirects as an Envoy RedirectAction. The translator has already chosen the port.
import {
  RedirectAction_RedirectResponseCode as Code,
  type RedirectActionSchema,
} from "../../../../api/envoy/envoy/config/route/v3/route_components_pb.ts";
import type { HttpMatch, Redirect } from "../../../ir/http.ts";
import type { Init } from "../common.ts";
import { pathRewrite } from "./rewrite.ts";

const CODES = {
  301: Code.MOVED_PERMANENTLY,
  302: Code.FOUND,
  303: Code.SEE_OTHER,
  307: Code.TEMPORARY_REDIRECT,
  308: Code.PERMANENT_REDIRECT,
};

/** Returns the RedirectAction. `match` is the rule's match, whose path prefix the redirect may replace. */
export function redirectAction(
  { status, scheme, hostname, port, path }: Redirect,
  match: HttpMatch,
): Init<typeof RedirectActionSchema> {
  return {
    responseCode: CODES[status],
    schemeRewriteSpecifier: scheme && { case: "schemeRedirect", value: scheme },
    hostRedirect: hostname,
    portRedirect: port,
    pathRewriteSpecifier: path && pathRewrite(path, match),
  };
}
