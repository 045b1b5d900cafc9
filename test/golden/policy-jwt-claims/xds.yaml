- <changed>: default/main
  routes:
    - <changed>: http-80
      virtual_hosts:
        - { <same>: [ "*" ] }
        - <changed>: app_test
          routes:
            - <changed>: HTTPRoute/default/web/0
              typed_per_filter_config:
                postern.check_0:
                  check_settings:
                    http_service: { authorization_response: { allowed_upstream_headers: { patterns: [ { exact: x-user, ignore_case: true } ] } } }
          typed_per_filter_config:
            postern.trailers:
              mutations: { request_trailers_mutations: [ { remove: x-user } ] }
              "@type": envoy.extensions.filters.http.header_mutation.v3.HeaderMutationPerRoute
  extensions:
    - <changed>: policy:default:policy+jwt
      typed_config:
        default_filter_chain:
          filters:
            - { <changed>: postern.entrance, typed_config: { filter_context: { identity: [ x-user ] } } }
            - { <changed>: postern.jwt_find, typed_config: { filter_context: { cookie: token } } }
            - <changed>: postern.jwt
              typed_config:
                providers:
                  jwt_cookie:
                    issuer: https://issuer.test
                    audiences: [ shop ]
                    local_jwks: "[redacted]"
                    forward: true
                    payload_in_metadata: jwt_cookie
                    jwt_cache_config: {}
                    from_cookies: [ token ]
                    failed_status_in_metadata: failure
                    normalize_payload_in_metadata: { space_delimited_claims: [ scope ] }
                    require_expiration: true
                rules:
                  - { <changed>: "@0", match: { headers: [ { name: x-postern-token-in, string_match: { exact: header } } ] } }
                  - match: { prefix: /, headers: [ { name: x-postern-token-in, string_match: { exact: cookie } } ] }
                    requires: { provider_name: jwt_cookie }
                  - match: { prefix: / }
                    requires: { requires_all: { requirements: [ { provider_name: jwt }, { provider_name: jwt_cookie } ] } }
            - <changed>: postern.jwt_claims
              typed_config:
                rules:
                  policies:
                    policy:
                      principals:
                        - <changed>: "@0"
                          and_ids:
                            ids:
                              - <changed>: "@0"
                                or_ids:
                                  ids:
                                    - not_id:
                                        sourced_metadata:
                                          metadata_matcher: { filter: envoy.filters.http.jwt_authn, path: [ { key: jwt }, { key: iss } ], value: { present_match: true } }
                                    - and_ids:
                                        ids:
                                          - or_ids:
                                              ids:
                                                - sourced_metadata:
                                                    metadata_matcher:
                                                      filter: envoy.filters.http.jwt_authn
                                                      path: [ { key: jwt }, { key: aud } ]
                                                      value: { string_match: { exact: shop } }
                                                - sourced_metadata:
                                                    metadata_matcher:
                                                      filter: envoy.filters.http.jwt_authn
                                                      path: [ { key: jwt }, { key: aud } ]
                                                      value: { list_match: { one_of: { string_match: { exact: shop } } } }
                                          - or_ids:
                                              ids:
                                                - sourced_metadata:
                                                    metadata_matcher:
                                                      filter: envoy.filters.http.jwt_authn
                                                      path: [ { key: jwt }, { key: realm }, { key: roles } ]
                                                      value: { string_match: { exact: admin } }
                                                - sourced_metadata:
                                                    metadata_matcher:
                                                      filter: envoy.filters.http.jwt_authn
                                                      path: [ { key: jwt }, { key: realm }, { key: roles } ]
                                                      value: { list_match: { one_of: { string_match: { exact: admin } } } }
                                and_ids: <removed>
                              - or_ids:
                                  ids:
                                    - not_id:
                                        sourced_metadata:
                                          metadata_matcher:
                                            filter: envoy.filters.http.jwt_authn
                                            path: [ { key: jwt_cookie }, { key: iss } ]
                                            value: { present_match: true }
                                    - and_ids:
                                        ids:
                                          - or_ids:
                                              ids:
                                                - sourced_metadata:
                                                    metadata_matcher:
                                                      filter: envoy.filters.http.jwt_authn
                                                      path: [ { key: jwt_cookie }, { key: aud } ]
                                                      value: { string_match: { exact: shop } }
                                                - sourced_metadata:
                                                    metadata_matcher:
                                                      filter: envoy.filters.http.jwt_authn
                                                      path: [ { key: jwt_cookie }, { key: aud } ]
                                                      value: { list_match: { one_of: { string_match: { exact: shop } } } }
                                          - or_ids:
                                              ids:
                                                - sourced_metadata:
                                                    metadata_matcher:
                                                      filter: envoy.filters.http.jwt_authn
                                                      path: [ { key: jwt_cookie }, { key: realm }, { key: roles } ]
                                                      value: { string_match: { exact: admin } }
                                                - sourced_metadata:
                                                    metadata_matcher:
                                                      filter: envoy.filters.http.jwt_authn
                                                      path: [ { key: jwt_cookie }, { key: realm }, { key: roles } ]
                                                      value: { list_match: { one_of: { string_match: { exact: admin } } } }
            - name: postern.jwt_headers
              typed_config:
                default_source_code: <lua>
                clear_route_cache: false
                filter_context: { payloads: [ jwt, jwt_cookie ], claims: [ { path: [ sub ], header: X-User } ] }
                shared_vm_id: postern
                "@type": envoy.extensions.filters.http.lua.v3.Lua
            - { <changed>: postern.exit, typed_config: { filter_context: { identity: [ x-user ] } } }
    - { <same>: [ postern.filters ] }
