// The Envoy configurations that the data path is measured against: the least that serves one route, and the access rules as
// someone would write them for that one route.
import type { Target } from "../support/manifests.ts";

const TYPE = "type.googleapis.com/envoy.extensions.filters";

const filter = (type: string, settings: object = {}) => ({
  name: type,
  typed_config: { "@type": `${TYPE}.http.${type}`, ...settings },
});

export function minimal(port: number, backend: Target, access_log: unknown, filters: readonly object[]) {
  const at = (port_value: number) => ({ socket_address: { address: "127.0.0.1", port_value } });
  const typed_config = {
    "@type": `${TYPE}.network.http_connection_manager.v3.HttpConnectionManager`,
    stat_prefix: "http",
    access_log,
    route_config: {
      virtual_hosts: [
        { name: "app", domains: ["app.test"], routes: [{ match: { prefix: "/" }, route: { cluster: "app" } }] },
      ],
    },
    http_filters: [...filters, filter("router.v3.Router")],
  };
  const endpoints = [{ lb_endpoints: [{ endpoint: { address: at(backend.port) } }] }];
  return {
    static_resources: {
      listeners: [{ address: at(port), filter_chains: [{ filters: [{ name: "http", typed_config }] }] }],
      clusters: [{ name: "app", load_assignment: { cluster_name: "app", endpoints } }],
    },
  };
}

export function ipList(address: string) {
  const principals = [{ remote_ip: { address_prefix: address, prefix_len: 32 } }];
  return filter("rbac.v3.RBAC", { rules: { policies: { office: { permissions: [{ any: true }], principals } } } });
}

export function limitByAddress(requests: number) {
  const always = { default_value: { numerator: 100 } };
  const token_bucket = { max_tokens: requests, tokens_per_fill: requests, fill_interval: "1s" };
  return filter("local_ratelimit.v3.LocalRateLimit", {
    stat_prefix: "limit",
    filter_enabled: always,
    filter_enforced: always,
    rate_limits: [{ actions: [{ remote_address: {} }] }],
    descriptors: [{ entries: [{ key: "remote_address" }], token_bucket }],
  });
}

export const basicAuth = (users: string) =>
  filter("basic_auth.v3.BasicAuth", { users: { inline_string: users }, forward_username_header: "x-user" });

export const apiKey = (client: string, key: string) =>
  filter("api_key_auth.v3.ApiKeyAuth", {
    credentials: [{ client, key }],
    key_sources: [{ header: "x-api-key" }],
    forwarding: { header: "x-client", hide_credentials: true },
  });

/** With `isCached`, Envoy verifies each token's signature only once. */
export const jwt = (issuer: string, audience: string, jwks: string, isCached: boolean) =>
  filter("jwt_authn.v3.JwtAuthentication", {
    providers: {
      issuer: {
        issuer,
        audiences: [audience],
        local_jwks: { inline_string: jwks },
        forward: true,
        jwt_cache_config: isCached ? {} : undefined,
      },
    },
    rules: [{ match: { prefix: "/" }, requires: { provider_name: "issuer" } }],
  });
