- <changed>: default/main
  listeners:
    - name: policy:default:policy+forwardAuth
      filter_chains:
        - filters:
            - name: envoy.filters.network.http_connection_manager
              typed_config:
                stat_prefix: policy
                route_config:
                  virtual_hosts: [ { name: policy, domains: [ "*" ], routes: [ { match: { prefix: / }, direct_response: { status: 500 } } ] } ]
                  validate_clusters: false
                http_filters:
                  - name: policy:default:policy+forwardAuth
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
                      - name: default/policy+forwardAuth/postern.check
                        typed_config:
                          http_service:
                            server_uri: { uri: http://checkpoint, cluster: policy:default:policy+forwardAuth, timeout: 30s }
                            authorization_request:
                              headers_to_add:
                                - { key: content-type, value: application/octet-stream }
                                - { key: x-postern-client, value: "%DOWNSTREAM_REMOTE_ADDRESS_WITHOUT_PORT%" }
                            authorization_response:
                              allowed_upstream_headers: { patterns: [ { exact: x-user, ignore_case: true } ] }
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
                      - <removed>: [ default/policy+ip/postern.started, default/policy+ip/postern.ip, default/policy+ip/postern.passed ]
          typed_per_filter_config:
            postern.trailers:
              mutations: { request_trailers_mutations: [ { remove: x-user } ] }
              "@type": envoy.extensions.filters.http.header_mutation.v3.HeaderMutationPerRoute
  clusters:
    - { <same>: [ default/app/80 ] }
    - { <like>: default/app/80, name: default/auth/80 }
    - <like>: default/app/80
      name: policy:default:policy+forwardAuth
      load_assignment:
        cluster_name: policy:default:policy+forwardAuth
        endpoints:
          - lb_endpoints:
              - endpoint: { address: { envoy_internal_address: { server_listener_name: policy:default:policy+forwardAuth } } }
      typed_extension_protocol_options:
        envoy.extensions.upstreams.http.v3.HttpProtocolOptions: { common_http_protocol_options: { max_headers_count: 20000, max_response_headers_kb: 8192 } }
      type: <removed>
      eds_cluster_config: <removed>
  endpoints: [ { <same>: [ default/app/80 ] }, { cluster_name: default/auth/80, endpoints: [ {} ] } ]
  extensions:
    - name: policy:default:policy+forwardAuth
      typed_config:
        default_filter_chain:
          filters:
            - name: postern.entrance
              typed_config:
                default_source_code: <lua>
                clear_route_cache: false
                filter_context: { identity: [ x-user ], exempt: [], loginPaths: [] }
                shared_vm_id: postern
                "@type": envoy.extensions.filters.http.lua.v3.Lua
            - name: postern.return_user
              typed_config:
                mutations:
                  response_mutations:
                    - append: { header: { key: x-postern-user, value: "%DYNAMIC_METADATA(envoy.filters.http.ext_authz:x-postern-user)%" } }
                "@type": envoy.extensions.filters.http.header_mutation.v3.HeaderMutation
            - name: postern.forward_auth
              typed_config:
                default_source_code: <lua>
                clear_route_cache: false
                filter_context:
                  server: { backend: default/auth/80, host: auth.default.svc, path: /check }
                  identity: [ x-user ]
                  userHeaders: [ x-user ]
                  signIn: /sign-in
                shared_vm_id: postern
                "@type": envoy.extensions.filters.http.lua.v3.Lua
            - name: postern.exit
              typed_config:
                default_source_code: <lua>
                clear_route_cache: false
                filter_context: { identity: [ x-user ], asks: [ forwardAuth ] }
                shared_vm_id: postern
                "@type": envoy.extensions.filters.http.lua.v3.Lua
        "@type": envoy.extensions.filters.http.filter_chain.v3.FilterChainConfig
    - <same>: [ postern.after_access, postern.before_access, postern.gateway_limit_1s, postern.gateway_limit_3600s, postern.gateway_limit_60s, postern.gateway_limit_86400s, postern.route_limit_1s, postern.route_limit_3600s, postern.route_limit_60s, postern.route_limit_86400s ]
