// Sets up X-Forwarded-Client-Cert in an HTTP connection manager. That header tells a backend which client certificate
// the proxy verified. One that the client sent itself is always removed.
import {
  HttpConnectionManager_ForwardClientCertConfigSchema as ForwardConfigSchema,
  HttpConnectionManager_ForwardClientCertDetails as Details,
  type HttpConnectionManagerSchema,
} from "../../../../api/envoy/envoy/extensions/filters/network/http_connection_manager/v3/http_connection_manager_pb.ts";
import { CelMatcherSchema } from "../../../../api/envoy/xds/type/matcher/v3/cel_pb.ts";
import { HttpAttributesCelMatchInputSchema } from "../../../../api/envoy/xds/type/matcher/v3/http_inputs_pb.ts";
import type { ClientValidation } from "../../../ir/gateway.ts";
import { type Init, pack } from "../common.ts";

type Forwarding = Pick<
  Init<typeof HttpConnectionManagerSchema>,
  "forwardClientCertDetails" | "setCurrentClientCertDetails" | "forwardClientCertMatcher"
>;

/**
 * The settings that put the certificate's hash, subject and SANs in the header. The whole certificate would exceed some
 * backends' limits on header size.
 */
const SET_HEADER = {
  forwardClientCertDetails: Details.SANITIZE_SET,
  setCurrentClientCertDetails: { subject: true, uri: true, dns: true },
};

/** The CEL expression `connection.peer_certificate_valid`. A matcher takes CEL only as a syntax tree. */
const IS_VERIFIED = {
  id: 2n,
  exprKind: {
    case: "selectExpr",
    value: {
      operand: { id: 1n, exprKind: { case: "identExpr", value: { name: "connection" } } },
      field: "peer_certificate_valid",
    },
  },
} as const;

/**
 * Returns the connection manager's fields for the header.
 * `validation` is undefined if the listener asks for no client certificate.
 */
export function clientCertificateForwarding(validation: ClientValidation | undefined): Forwarding {
  // The CAs of an access rule are one team's choice, and other teams' routes are on the same chain.
  if (!validation || validation.isForAccessRule) return {};
  if (validation.required) return SET_HEADER;
  // This listener admits any certificate, even one that the client made, and Envoy would describe that too. So a
  // matcher sets the header only for one that was verified.
  const input = { name: "request", typedConfig: pack(HttpAttributesCelMatchInputSchema, {}) };
  const isVerified = pack(CelMatcherSchema, { exprMatch: { celExprParsed: { expr: IS_VERIFIED } } });
  const matcher = { case: "customMatch", value: { name: "verified", typedConfig: isVerified } } as const;
  const predicate = { matchType: { case: "singlePredicate", value: { input, matcher } } } as const;
  const action = { name: "describe", typedConfig: pack(ForwardConfigSchema, SET_HEADER) };
  const onMatch = { onMatch: { case: "action", value: action } } as const;
  return {
    forwardClientCertMatcher: { matcherType: { case: "matcherList", value: { matchers: [{ predicate, onMatch }] } } },
  };
}
