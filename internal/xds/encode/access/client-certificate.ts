// Encodes the access rule `clientCertificate`. It runs in an access listener, which cannot see the client's connection,
// so the route describes that in headers. The connection's filter chain has asked for a certificate, and accepted any.
import type { Extension } from "../common.ts";
import { verifiedByTag } from "../chain-names.ts";
import { headerMatcher } from "../http/matches.ts";
import { luaFilter, readLua } from "../lua.ts";
import { rbacFilter } from "./rbac.ts";
import { type AccessRuleEncoder, CONSENT_LUA } from "./rule-encoder.ts";

const SCRIPT = readLua(CONSENT_LUA, new URL("client-certificate.lua", import.meta.url));

const SUBJECT_HEADER = "x-postern-tls-subject";

/** The headers that a route adds when it asks. client-certificate.lua spells their names out. */
export const CONNECTION_HEADERS = Object.entries({
  "x-postern-tls-version": "%DOWNSTREAM_TLS_VERSION%",
  "x-postern-tls-chain": "%FILTER_CHAIN_NAME%",
  "x-postern-tls-name": "%REQUESTED_SERVER_NAME%",
  "x-postern-tls-valid": "%CEL(connection.peer_certificate_valid)%",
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
