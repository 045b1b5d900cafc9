// The policies whose cost to a request is measured, each with the same access rules written by hand.
import { jwksOf, keyFor, signToken } from "../support/issuers.ts";
import * as m from "../support/manifests.ts";
import { basic, htpasswd } from "../support/policies.ts";
import * as byHand from "./hand-written.ts";

const KEY = keyFor("RS256");
const TOKEN = signToken(KEY, { iss: "id", aud: "api", exp: Math.floor(Date.now() / 1000) + 86_400 }, "RS256");
export const USERS = htpasswd("ann", "secret");

export interface Case {
  readonly policies: readonly m.Manifest[];
  /** The same access rules, written by hand. */
  readonly filters?: readonly object[];
  readonly credentials?: object;
  readonly listeners?: number;
}

const onGateway = (spec: object) => m.trafficPolicy("wide", "Gateway/main", spec);
const onRoute = (spec: object) => m.trafficPolicy("narrow", "HTTPRoute/app", spec);

const IP_AND_LIMIT = { ip: { allow: ["127.0.0.1"] }, rateLimits: [{ requests: 1_000_000 }] };
const IP_AND_LIMIT_FILTERS = [byHand.ipList("127.0.0.1"), byHand.limitByAddress(1_000_000)];
const BEARER = { authorization: `Bearer ${TOKEN}` };

export const CASES: Record<string, Case> = {
  none: { policies: [] },
  "size cap and header": {
    policies: [
      onGateway({
        maxRequestSize: "1Mi",
        responseHeaders: { set: [{ name: "strict-transport-security", value: "max-age=1" }] },
      }),
    ],
  },
  "IP list and limit on the Gateway": { policies: [onGateway(IP_AND_LIMIT)], filters: IP_AND_LIMIT_FILTERS },
  "IP list and limit on a route": { policies: [onRoute(IP_AND_LIMIT)], filters: IP_AND_LIMIT_FILTERS },
  "IP list and limit at two levels": {
    policies: [onGateway(IP_AND_LIMIT), onRoute(IP_AND_LIMIT)],
    filters: [...IP_AND_LIMIT_FILTERS, ...IP_AND_LIMIT_FILTERS],
  },
  "IP list and limit with an exempt path": {
    policies: [onGateway({ ...IP_AND_LIMIT, exemptPaths: ["/healthz"] })],
    filters: IP_AND_LIMIT_FILTERS,
  },
  "IP list and limit on two ports": {
    policies: [onGateway(IP_AND_LIMIT)],
    filters: IP_AND_LIMIT_FILTERS,
    listeners: 2,
  },
  "basic auth": {
    policies: [onRoute({ basicAuth: { secretRef: { name: "credentials" }, identityHeader: "X-User" } })],
    filters: [byHand.basicAuth(USERS)],
    credentials: basic("ann", "secret"),
  },
  "API keys": {
    policies: [onRoute({ apiKeys: { secretRef: { name: "credentials" }, identityHeader: "X-Client" } })],
    filters: [byHand.apiKey("acme", "key")],
    credentials: { "x-api-key": "key" },
  },
  "JWT with its keys in the policy": {
    policies: [onRoute({ jwt: { issuer: "id", audiences: ["api"], jwks: jwksOf(KEY) } })],
    filters: [byHand.jwt("id", "api", jwksOf(KEY), true)],
    credentials: BEARER,
  },
};
