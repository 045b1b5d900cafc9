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
                      - { <same>: [ default/policy+jwt/postern.started ] }
                      - name: default/policy+jwt/postern.identity
                        typed_config:
                          mutations: { request_mutations: [ { remove: x-user } ] }
                          "@type": envoy.extensions.filters.http.header_mutation.v3.HeaderMutation
                      - <changed>: default/policy+jwt/postern.jwt:default/policy_find
                        typed_config: { filter_context: { cookie: token } }
                      - <changed>: default/policy+jwt/postern.jwt:default/policy
                        typed_config:
                          providers:
                            jwt:default/policy_cookie:
                              issuer: https://issuer.test
                              audiences: [ shop ]
                              local_jwks: "[redacted]"
                              forward: true
                              payload_in_metadata: jwt:default/policy_cookie
                              jwt_cache_config: {}
                              from_cookies: [ token ]
                              claim_to_headers: [ { header_name: x-postern-cookie-user, claim_name: sub } ]
                              failed_status_in_metadata: failure
                              normalize_payload_in_metadata: { space_delimited_claims: [ scope ] }
                              require_expiration: true
                          rules:
                            - { <changed>: "@0", match: { headers: [ { name: x-postern-token-in, string_match: { exact: header } } ] } }
                            - match: { prefix: /, headers: [ { name: x-postern-token-in, string_match: { exact: cookie } } ] }
                              requires: { provider_name: jwt:default/policy_cookie }
                            - match: { prefix: / }
                              requires:
                                requires_all: { requirements: [ { provider_name: jwt:default/policy }, { provider_name: jwt:default/policy_cookie } ] }
                      - <changed>: default/policy+jwt/postern.jwt:default/policy_user
                        typed_config:
                          request_rules:
                            - header: x-postern-cookie-user
                              on_header_present:
                                metadata_namespace: envoy.filters.http.ext_authz
                                key: x-postern-user
                                regex_value_rewrite: { pattern: { regex: "[[:cntrl:]]" }, substitution: "?" }
                              remove: true
                            - { <same>: [ "@0" ] }
                      - name: default/policy+jwt/postern.jwt:default/policy_found
                        typed_config:
                          mutations: { request_mutations: [ { remove: x-postern-token-in } ] }
                          "@type": envoy.extensions.filters.http.header_mutation.v3.HeaderMutation
                      - <changed>: default/policy+jwt/postern.jwt:default/policy_claims
                        typed_config:
                          rules:
                            policies:
                              policy:
                                principals:
                                  - <changed>: "@0"
                                    and_ids:
                                      ids:
                                        - or_ids:
                                            ids:
                                              - not_id:
                                                  sourced_metadata:
                                                    metadata_matcher:
                                                      filter: envoy.filters.http.jwt_authn
                                                      path: [ { key: jwt:default/policy }, { key: iss } ]
                                                      value: { present_match: true }
                                              - and_ids:
                                                  ids:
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
                                                    - or_ids:
                                                        ids:
                                                          - sourced_metadata:
                                                              metadata_matcher:
                                                                filter: envoy.filters.http.jwt_authn
                                                                path: [ { key: jwt:default/policy }, { key: realm }, { key: roles } ]
                                                                value: { string_match: { exact: admin } }
                                                          - sourced_metadata:
                                                              metadata_matcher:
                                                                filter: envoy.filters.http.jwt_authn
                                                                path: [ { key: jwt:default/policy }, { key: realm }, { key: roles } ]
                                                                value: { list_match: { one_of: { string_match: { exact: admin } } } }
                                        - or_ids:
                                            ids:
                                              - not_id:
                                                  sourced_metadata:
                                                    metadata_matcher:
                                                      filter: envoy.filters.http.jwt_authn
                                                      path: [ { key: jwt:default/policy_cookie }, { key: iss } ]
                                                      value: { present_match: true }
                                              - and_ids:
                                                  ids:
                                                    - or_ids:
                                                        ids:
                                                          - sourced_metadata:
                                                              metadata_matcher:
                                                                filter: envoy.filters.http.jwt_authn
                                                                path: [ { key: jwt:default/policy_cookie }, { key: aud } ]
                                                                value: { string_match: { exact: shop } }
                                                          - sourced_metadata:
                                                              metadata_matcher:
                                                                filter: envoy.filters.http.jwt_authn
                                                                path: [ { key: jwt:default/policy_cookie }, { key: aud } ]
                                                                value: { list_match: { one_of: { string_match: { exact: shop } } } }
                                                    - or_ids:
                                                        ids:
                                                          - sourced_metadata:
                                                              metadata_matcher:
                                                                filter: envoy.filters.http.jwt_authn
                                                                path: [ { key: jwt:default/policy_cookie }, { key: realm }, { key: roles } ]
                                                                value: { string_match: { exact: admin } }
                                                          - sourced_metadata:
                                                              metadata_matcher:
                                                                filter: envoy.filters.http.jwt_authn
                                                                path: [ { key: jwt:default/policy_cookie }, { key: realm }, { key: roles } ]
                                                                value: { list_match: { one_of: { string_match: { exact: admin } } } }
                                    or_ids: <removed>
                      - name: default/policy+jwt/postern.jwt:default/policy_headers
                        typed_config:
                          default_source_code: <lua>
                          clear_route_cache: false
                          filter_context: { payloads: [ jwt:default/policy, jwt:default/policy_cookie ], claims: [ { path: [ sub ], header: X-User } ] }
                          shared_vm_id: postern
                          "@type": envoy.extensions.filters.http.lua.v3.Lua
                      - { <same>: [ default/policy+jwt/postern.passed ] }
          typed_per_filter_config:
            postern.trailers:
              mutations: { request_trailers_mutations: [ { remove: x-user } ] }
              "@type": envoy.extensions.filters.http.header_mutation.v3.HeaderMutationPerRoute
