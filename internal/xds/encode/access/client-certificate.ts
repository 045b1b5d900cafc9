// Encodes the access rule `clientCertificate`. It runs in an access listener, which cannot see the client's connection,
// so the route describes that in headers. The connection's filter chain has asked for a certificate, and accepted any.
import { ConfigSchema as SetFilterStateSchema } from "../../../../api/envoy/envoy/extensions/filters/network/set_filter_state/v3/set_filter_state_pb.ts";
import { type Extension, extension } from "../common.ts";
import { filterState } from "../filter-state.ts";
import { verifiedByTag } from "../chain-names.ts";
import { headerMatcher } from "../http/matches.ts";
import { luaFilter, readLua } from "../lua.ts";
import { rbacFilter } from "./rbac.ts";
import { type AccessRuleEncoder, CONSENT_LUA } from "./rule-encoder.ts";
import { USER_LUA } from "./verified-user.ts";

const SCRIPT = readLua(CONSENT_LUA, USER_LUA, new URL("client-certificate.lua", import.meta.url));

const SUBJECT_HEADER = "x-postern-tls-subject";

const VALID_KEY = "postern.client_certificate_valid";

/**
 * The network filter that records whether the client's certificate is valid. Only CEL can tell, and CEL must not be in
 * `CONNECTION_HEADERS`: Envoy parses a route's ext_authz settings on a worker thread, where CEL crashes it.
 */
export const RECORD_VALIDITY = extension("envoy.filters.network.set_filter_state", SetFilterStateSchema, {
  onDownstreamTlsHandshake: [filterState(VALID_KEY, "%CEL(connection.peer_certificate_valid)%", "envoy.string")],
});

/** The headers that a route adds when it asks. client-certificate.lua spells their names out. */
export const CONNECTION_HEADERS = Object.entries({
  "x-postern-tls-version": "%DOWNSTREAM_TLS_VERSION%",
  "x-postern-tls-chain": "%FILTER_CHAIN_NAME%",
  "x-postern-tls-name": "%REQUESTED_SERVER_NAME%",
  "x-postern-tls-valid": `%FILTER_STATE(${VALID_KEY}:PLAIN)%`,
  [SUBJECT_HEADER]: "%DOWNSTREAM_PEER_SUBJECT%",
  "x-postern-tls-issuer": "%DOWNSTREAM_PEER_ISSUER%",
  "x-postern-tls-certificate": "%DOWNSTREAM_PEER_CERT%",
}).map(([key, value]) => ({ key, value }));

export const CLIENT_CERTIFICATE: AccessRuleEncoder<"clientCertificate"> = {
  filters: ({ bundle, optional, errorUrl, headers, subjectPattern }) => [
    luaFilter("postern.client_certificate", SCRIPT, {
      tag: verifiedByTag(bundle),
      optional,
      ...(errorUrl && { errorUrl }),
      ...headers,
    }),
    ...(subjectPattern ? [subjectFilter(subjectPattern)] : []),
  ],
  needsConsent: () => true,
};

function subjectFilter(value: string): Extension {
  const matcher = headerMatcher({ name: SUBJECT_HEADER, type: "regex", value });
  return rbacFilter("postern.client_subject", [{ identifier: { case: "header", value: matcher } }]);
}
