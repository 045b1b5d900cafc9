- <changed>: default/main
  routes:
    - <changed>: http-80/routes
      virtual_hosts:
        - <changed>: "*"
          typed_per_filter_config:
            postern.before_access: { config: {}, "@type": envoy.config.route.v3.FilterConfig }
            postern.login_cookies: { name: hide, "@type": envoy.extensions.filters.http.lua.v3.LuaPerRoute }
        - <changed>: app_test
          routes:
            - <changed>: HTTPRoute/default/web/0@0
              match: { path: /callback }
              typed_per_filter_config:
                postern.access_1:
                  filter_chain:
                    filters:
                      - <changed>: default/policy+oidc/postern.check
                        typed_config:
                          http_service:
                            authorization_response:
                              allowed_upstream_headers: { patterns: [ { exact: authorization, ignore_case: true }, { exact: x-email, ignore_case: true } ] }
            - <changed>: HTTPRoute/default/web/0@1
              match: { path: /logout }
              typed_per_filter_config:
                postern.access_1:
                  filter_chain:
                    filters:
                      - <changed>: default/policy+oidc/postern.check
                        typed_config:
                          http_service:
                            authorization_response:
                              allowed_upstream_headers: { patterns: [ { exact: authorization, ignore_case: true }, { exact: x-email, ignore_case: true } ] }
            - <changed>: HTTPRoute/default/web/0@2
              typed_per_filter_config:
                postern.access_1:
                  filter_chain:
                    filters:
                      - <changed>: default/policy+oidc/postern.check
                        typed_config:
                          http_service:
                            authorization_response:
                              allowed_upstream_headers: { patterns: [ { exact: authorization, ignore_case: true }, { exact: x-email, ignore_case: true } ] }
          typed_per_filter_config:
            postern.trailers:
              mutations: { request_trailers_mutations: [ { remove: authorization }, { remove: x-email } ] }
              "@type": envoy.extensions.filters.http.header_mutation.v3.HeaderMutationPerRoute
  clusters:
    - { <same>: [ default/app/80, default/issuer/80 ] }
    - <like>: default/app/80
      name: default/issuer/80/keys
      typed_extension_protocol_options:
        envoy.extensions.upstreams.http.v3.HttpProtocolOptions:
          http_filters:
            - name: postern.jwks_store
              typed_config:
                default_source_code: <lua>
                clear_route_cache: false
                filter_context: {}
                shared_vm_id: postern
                "@type": envoy.extensions.filters.http.lua.v3.Lua
            - name: envoy.filters.http.upstream_codec
              typed_config: { "@type": envoy.extensions.filters.http.upstream_codec.v3.UpstreamCodec }
    - name: jwks-cache
      circuit_breakers:
        thresholds: [ { max_connections: 1000000, max_pending_requests: 1000000, max_requests: 1000000, max_retries: 1000000 } ]
      load_assignment:
        cluster_name: jwks-cache
        endpoints:
          - { lb_endpoints: [ { endpoint: { address: { envoy_internal_address: { server_listener_name: jwks-cache } } } } ] }
      typed_extension_protocol_options:
        envoy.extensions.upstreams.http.v3.HttpProtocolOptions:
          explicit_http_config: { http_protocol_options: {} }
          http_filters:
            - name: postern.jwks_cache
              typed_config:
                default_source_code: <lua>
                clear_route_cache: false
                filter_context: { answers: true }
                shared_vm_id: postern
                "@type": envoy.extensions.filters.http.lua.v3.Lua
            - name: envoy.filters.http.upstream_codec
              typed_config: { "@type": envoy.extensions.filters.http.upstream_codec.v3.UpstreamCodec }
          retry_policy:
            retry_on: connect-failure,reset
            num_retries: 1000
            retry_back_off: { base_interval: 0.020s, max_interval: 0.250s }
          "@type": envoy.extensions.upstreams.http.v3.HttpProtocolOptions
    - { <same>: [ policy:default:policy+oidc, policy:default:policy+oidc:secrets ] }
  endpoints:
    - { <same>: [ default/app/80, default/issuer/80 ] }
    - { cluster_name: default/issuer/80/keys, endpoints: [ {} ] }
  extensions:
    - <changed>: policy:default:policy+oidc
      typed_config:
        default_filter_chain:
          filters:
            - <changed>: postern.entrance
              typed_config: { filter_context: { identity: [ authorization, x-email ], loginPaths: [ /callback, /logout ] } }
            - { <same>: [ postern.return_user ] }
            - <changed>: postern.session
              typed_config: { filter_context: { domain: ;domain=app.test, logoutPath: /logout, needsIdToken: true } }
            - <changed>: postern.oidc
              typed_config:
                config:
                  redirect_uri: "%REQ(x-forwarded-proto)%://%REQ(:authority)%/callback"
                  redirect_path_matcher: { path: { exact: /callback } }
                  signout_path: { path: { exact: /logout } }
                  forward_bearer_token: true
                  auth_scopes: [ openid ]
                  end_session_endpoint: https://issuer.test/logout
                  preserve_authorization_header: <removed>
            - name: postern.id_token_find
              typed_config:
                default_source_code: <lua>
                clear_route_cache: false
                filter_context: { isRemote: true, header: x-postern-id-token }
                shared_vm_id: postern
                "@type": envoy.extensions.filters.http.lua.v3.Lua
            - name: postern.id_token
              typed_config:
                providers:
                  id_token:
                    issuer: https://issuer.test
                    audiences: [ shop ]
                    remote_jwks:
                      http_uri:
                        uri: http://issuer.test/e4c1c8c41f659eee9afaefc5c732d1747f78749a9840903527e059a62089797a/default%2Fissuer%2F80%2Fkeys/keys
                        cluster: jwks-cache
                        timeout: 10s
                      cache_duration: 8s
                      async_fetch: { fast_listener: true, failed_refetch_duration: 3s }
                    forward: true
                    from_headers: [ { name: x-postern-id-token } ]
                    payload_in_metadata: id_token
                    claim_to_headers: [ { header_name: x-postern-user, claim_name: sub } ]
                    failed_status_in_metadata: failure
                    normalize_payload_in_metadata: { space_delimited_claims: [ scope ] }
                    require_expiration: true
                rules: [ { match: { prefix: / }, requires: { provider_name: id_token } } ]
                "@type": envoy.extensions.filters.http.jwt_authn.v3.JwtAuthentication
            - name: postern.id_token_user
              typed_config:
                request_rules:
                  - header: x-postern-user
                    on_header_present:
                      metadata_namespace: envoy.filters.http.ext_authz
                      key: x-postern-user
                      regex_value_rewrite: { pattern: { regex: "[[:cntrl:]]" }, substitution: "?" }
                    remove: true
                "@type": envoy.extensions.filters.http.header_to_metadata.v3.Config
            - name: postern.id_token_claims
              typed_config:
                rules:
                  policies:
                    policy:
                      permissions: [ { any: true } ]
                      principals:
                        - and_ids:
                            ids:
                              - or_ids:
                                  ids:
                                    - sourced_metadata:
                                        metadata_matcher:
                                          filter: envoy.filters.http.jwt_authn
                                          path: [ { key: id_token }, { key: aud } ]
                                          value: { string_match: { exact: shop } }
                                    - sourced_metadata:
                                        metadata_matcher:
                                          filter: envoy.filters.http.jwt_authn
                                          path: [ { key: id_token }, { key: aud } ]
                                          value: { list_match: { one_of: { string_match: { exact: shop } } } }
                              - or_ids:
                                  ids:
                                    - sourced_metadata:
                                        metadata_matcher:
                                          filter: envoy.filters.http.jwt_authn
                                          path: [ { key: id_token }, { key: groups } ]
                                          value: { string_match: { exact: staff } }
                                    - sourced_metadata:
                                        metadata_matcher:
                                          filter: envoy.filters.http.jwt_authn
                                          path: [ { key: id_token }, { key: groups } ]
                                          value: { list_match: { one_of: { string_match: { exact: staff } } } }
                "@type": envoy.extensions.filters.http.rbac.v3.RBAC
            - name: postern.id_token_headers
              typed_config:
                default_source_code: <lua>
                clear_route_cache: false
                filter_context: { payloads: [ id_token ], claims: [ { path: [ email ], header: X-Email } ] }
                shared_vm_id: postern
                "@type": envoy.extensions.filters.http.lua.v3.Lua
            - { <same>: [ postern.session_end ] }
            - { <changed>: postern.exit, typed_config: { filter_context: { identity: [ authorization, x-email ] } } }
            - { <removed>: [ postern.subject ] }
    - <same>: [ postern.after_access, postern.before_access, postern.gateway_limit_1s, postern.gateway_limit_3600s, postern.gateway_limit_60s, postern.gateway_limit_86400s, postern.route_limit_1s, postern.route_limit_3600s, postern.route_limit_60s, postern.route_limit_86400s ]
