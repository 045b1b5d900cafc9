- <changed>: default/main
  listeners:
    - name: policy:default:policy+jwt
      filter_chains:
        - filters:
            - name: envoy.filters.network.http_connection_manager
              typed_config:
                stat_prefix: policy
                route_config:
                  virtual_hosts: [ { name: policy, domains: [ "*" ], routes: [ { match: { prefix: / }, direct_response: { status: 500 } } ] } ]
                  validate_clusters: false
                http_filters:
                  - name: policy:default:policy+jwt
                    config_discovery:
                      config_source: { ads: {}, initial_fetch_timeout: 0s, resource_api_version: V3 }
                      type_urls: [ envoy.extensions.filters.http.filter_chain.v3.FilterChainConfig ]
                  - name: envoy.filters.http.router
                    typed_config: { "@type": envoy.extensions.filters.http.router.v3.Router }
                http_protocol_options: { enable_trailers: true, allow_custom_methods: true }
                generate_request_id: false
                proxy_100_continue: true
                max_request_headers_kb: 8192
                preserve_external_request_id: true
                server_header_transformation: PASS_THROUGH
                common_http_protocol_options: { max_headers_count: 20000 }
                local_reply_config:
                  mappers:
                    - filter:
                        extension_filter:
                          name: envoy.access_loggers.extension_filters.cel
                          typed_config:
                            expression: response.code == 503 && response.code_details in ['local_rate_limited', 'request_rate_limited']
                            "@type": envoy.extensions.access_loggers.filters.cel.v3.ExpressionFilter
                      status_code: 499
                original_ip_detection_extensions:
                  - name: client
                    typed_config:
                      header_name: x-postern-client
                      reject_with_status: { code: InternalServerError }
                      "@type": envoy.extensions.http.original_ip_detection.custom_header.v3.CustomHeaderConfig
                "@type": envoy.extensions.filters.network.http_connection_manager.v3.HttpConnectionManager
      internal_listener: {}
      stat_prefix: policy
    - { <same>: [ tcp-80 ] }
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
                      - name: default/policy+jwt/postern.check
                        typed_config:
                          http_service:
                            server_uri: { uri: http://checkpoint, cluster: policy:default:policy+jwt, timeout: 30s }
                            authorization_request:
                              headers_to_add:
                                - { key: content-type, value: application/octet-stream }
                                - { key: x-postern-client, value: "%DOWNSTREAM_REMOTE_ADDRESS_WITHOUT_PORT%" }
                            authorization_response:
                              allowed_client_headers:
                                patterns:
                                  - { exact: content-type, ignore_case: true }
                                  - { exact: content-encoding, ignore_case: true }
                                  - { exact: retry-after, ignore_case: true }
                                  - { exact: set-cookie, ignore_case: true }
                                  - { exact: cache-control, ignore_case: true }
                              allowed_client_headers_on_success: { patterns: [ { exact: set-cookie, ignore_case: true } ] }
                              dynamic_metadata_from_headers: { patterns: [ { exact: x-postern-user, ignore_case: true } ] }
                          status_on_error: { code: InternalServerError }
                          allowed_headers: { patterns: [ { safe_regex: { regex: "[^:].*" } } ] }
                          charge_cluster_response_stats: false
                          disallowed_headers:
                            patterns:
                              - { exact: content-type, ignore_case: true }
                              - { exact: content-length, ignore_case: true }
                              - { exact: transfer-encoding, ignore_case: true }
                              - { exact: connection, ignore_case: true }
                              - { exact: upgrade, ignore_case: true }
                              - { exact: expect, ignore_case: true }
                              - { prefix: x-envoy- }
                              - { prefix: x-postern- }
                          emit_client_span: false
                          "@type": envoy.extensions.filters.http.ext_authz.v3.ExtAuthz
                      - <removed>:
                          - default/policy+jwt/postern.started
                          - default/policy+jwt/postern.jwt:default/policy_find
                          - default/policy+jwt/postern.jwt:default/policy
                          - default/policy+jwt/postern.jwt:default/policy_user
                          - default/policy+jwt/postern.jwt:default/policy_claims
                          - default/policy+jwt/postern.passed
  clusters:
    - { <same>: [ default/app/80 ] }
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
    - <like>: default/app/80
      name: policy:default:policy+jwt
      load_assignment:
        cluster_name: policy:default:policy+jwt
        endpoints:
          - lb_endpoints: [ { endpoint: { address: { envoy_internal_address: { server_listener_name: policy:default:policy+jwt } } } } ]
      typed_extension_protocol_options:
        envoy.extensions.upstreams.http.v3.HttpProtocolOptions: { common_http_protocol_options: { max_headers_count: 20000, max_response_headers_kb: 8192 } }
      type: <removed>
      eds_cluster_config: <removed>
  endpoints: [ { <same>: [ default/app/80 ] }, { cluster_name: default/issuer/80/keys, endpoints: [ {} ] } ]
  extensions:
    - name: policy:default:policy+jwt
      typed_config:
        default_filter_chain:
          filters:
            - name: postern.entrance
              typed_config:
                default_source_code: <lua>
                clear_route_cache: false
                filter_context: { identity: [], exempt: [], loginPaths: [] }
                shared_vm_id: postern
                "@type": envoy.extensions.filters.http.lua.v3.Lua
            - name: postern.return_user
              typed_config:
                mutations:
                  response_mutations:
                    - append: { header: { key: x-postern-user, value: "%DYNAMIC_METADATA(envoy.filters.http.ext_authz:x-postern-user)%" } }
                "@type": envoy.extensions.filters.http.header_mutation.v3.HeaderMutation
            - name: postern.jwt:default/policy_find
              typed_config:
                default_source_code: <lua>
                clear_route_cache: false
                filter_context: { isRemote: true }
                shared_vm_id: postern
                "@type": envoy.extensions.filters.http.lua.v3.Lua
            - name: postern.jwt:default/policy
              typed_config:
                providers:
                  jwt:default/policy:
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
                    from_headers: [ { name: authorization, value_prefix: "Bearer " } ]
                    payload_in_metadata: jwt:default/policy
                    claim_to_headers: [ { header_name: x-postern-user, claim_name: sub } ]
                    failed_status_in_metadata: failure
                    normalize_payload_in_metadata: { space_delimited_claims: [ scope ] }
                    require_expiration: true
                rules: [ { match: { prefix: / }, requires: { provider_name: jwt:default/policy } } ]
                "@type": envoy.extensions.filters.http.jwt_authn.v3.JwtAuthentication
            - name: postern.jwt:default/policy_user
              typed_config:
                request_rules:
                  - header: x-postern-user
                    on_header_present:
                      metadata_namespace: envoy.filters.http.ext_authz
                      key: x-postern-user
                      regex_value_rewrite: { pattern: { regex: "[[:cntrl:]]" }, substitution: "?" }
                    remove: true
                "@type": envoy.extensions.filters.http.header_to_metadata.v3.Config
            - name: postern.jwt:default/policy_claims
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
            - name: postern.exit
              typed_config:
                default_source_code: <lua>
                clear_route_cache: false
                filter_context: { identity: [], asks: [] }
                shared_vm_id: postern
                "@type": envoy.extensions.filters.http.lua.v3.Lua
        "@type": envoy.extensions.filters.http.filter_chain.v3.FilterChainConfig
    - <same>: [ postern.after_access, postern.before_access, postern.gateway_limit_1s, postern.gateway_limit_3600s, postern.gateway_limit_60s, postern.gateway_limit_86400s, postern.route_limit_1s, postern.route_limit_3600s, postern.route_limit_60s, postern.route_limit_86400s ]
