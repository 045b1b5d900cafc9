- <changed>: default/main
  routes:
    - <changed>: http-80/routes
      virtual_hosts:
        - { <same>: [ "*" ] }
        - <changed>: app_test
          routes:
            - <changed>: HTTPRoute/default/web/0
              typed_per_filter_config:
                postern.access_1:
                  filter_chain:
                    filters:
                      - name: default/policy+jwt/postern.started
                        typed_config:
                          stat_prefix: policy_requests.default.policy.started
                          filter_enabled: { default_value: { numerator: 1000000, denominator: MILLION } }
                          "@type": envoy.extensions.filters.http.local_ratelimit.v3.LocalRateLimit
                      - name: default/policy+jwt/postern.jwt:default/policy_find
                        typed_config:
                          default_source_code: <lua>
                          clear_route_cache: false
                          filter_context: { isRemote: false }
                          shared_vm_id: postern
                          "@type": envoy.extensions.filters.http.lua.v3.Lua
                      - name: default/policy+jwt/postern.jwt:default/policy
                        typed_config:
                          providers:
                            jwt:default/policy:
                              issuer: https://issuer.test
                              audiences: [ shop ]
                              local_jwks: "[redacted]"
                              forward: true
                              from_headers: [ { name: authorization, value_prefix: "Bearer " } ]
                              payload_in_metadata: jwt:default/policy
                              jwt_cache_config: {}
                              claim_to_headers: [ { header_name: x-postern-user, claim_name: sub } ]
                              failed_status_in_metadata: failure
                              normalize_payload_in_metadata: { space_delimited_claims: [ scope ] }
                              require_expiration: true
                          rules: [ { match: { prefix: / }, requires: { provider_name: jwt:default/policy } } ]
                          "@type": envoy.extensions.filters.http.jwt_authn.v3.JwtAuthentication
                      - name: default/policy+jwt/postern.jwt:default/policy_user
                        typed_config:
                          request_rules:
                            - header: x-postern-user
                              on_header_present:
                                metadata_namespace: envoy.filters.http.ext_authz
                                key: x-postern-user
                                regex_value_rewrite: { pattern: { regex: "[[:cntrl:]]" }, substitution: "?" }
                              remove: true
                          "@type": envoy.extensions.filters.http.header_to_metadata.v3.Config
                      - name: default/policy+jwt/postern.jwt:default/policy_claims
                        typed_config:
                          rules:
                            policies:
                              policy:
                                permissions: [ { any: true } ]
                                principals:
                                  - or_ids:
                                      ids:
                                        - sourced_metadata:
                                            metadata_matcher:
                                              filter: envoy.filters.http.jwt_authn
                                              path: [ { key: jwt:default/policy }, { key: aud } ]
                                              value: { string_match: { exact: shop } }
                                        - sourced_metadata:
                                            metadata_matcher:
                                              filter: envoy.filters.http.jwt_authn
                                              path: [ { key: jwt:default/policy }, { key: aud } ]
                                              value: { list_match: { one_of: { string_match: { exact: shop } } } }
                          "@type": envoy.extensions.filters.http.rbac.v3.RBAC
                      - name: default/policy+jwt/postern.passed
                        typed_config:
                          stat_prefix: policy_requests.default.policy.passed
                          filter_enabled: { default_value: { numerator: 1000000, denominator: MILLION } }
                          "@type": envoy.extensions.filters.http.local_ratelimit.v3.LocalRateLimit
                      - <removed>: [ default/policy+ip/postern.started, default/policy+ip/postern.ip, default/policy+ip/postern.passed ]
