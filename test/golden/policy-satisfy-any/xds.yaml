- <changed>: default/main
  listeners:
    - name: alternative:policy:default:policy+ip-basicAuth+any:basicAuth
      filter_chains:
        - filters:
            - name: envoy.filters.network.http_connection_manager
              typed_config:
                stat_prefix: policy
                route_config:
                  virtual_hosts: [ { name: policy, domains: [ "*" ], routes: [ { match: { prefix: / }, direct_response: { status: 500 } } ] } ]
                  validate_clusters: false
                http_filters:
                  - name: alternative:policy:default:policy+ip-basicAuth+any:basicAuth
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
    - <like above>: alternative:policy:default:policy+ip-basicAuth+any:basicAuth
      name: alternative:policy:default:policy+ip-basicAuth+any:ip
      filter_chains:
        - <changed>: "@0"
          filters:
            - <changed>: envoy.filters.network.http_connection_manager
              typed_config:
                http_filters:
                  - name: alternative:policy:default:policy+ip-basicAuth+any:ip
                    config_discovery:
                      config_source: { ads: {}, initial_fetch_timeout: 0s, resource_api_version: V3 }
                      type_urls: [ envoy.extensions.filters.http.filter_chain.v3.FilterChainConfig ]
                  - { <same>: [ envoy.filters.http.router ] }
                  - { <removed>: [ alternative:policy:default:policy+ip-basicAuth+any:basicAuth ] }
    - <like above>: alternative:policy:default:policy+ip-basicAuth+any:ip
      name: policy:default:policy+ip-basicAuth+any
      filter_chains:
        - <changed>: "@0"
          filters:
            - <changed>: envoy.filters.network.http_connection_manager
              typed_config:
                http_filters:
                  - name: policy:default:policy+ip-basicAuth+any
                    config_discovery:
                      config_source: { ads: {}, initial_fetch_timeout: 0s, resource_api_version: V3 }
                      type_urls: [ envoy.extensions.filters.http.filter_chain.v3.FilterChainConfig ]
                  - { <same>: [ envoy.filters.http.router ] }
                  - { <removed>: [ alternative:policy:default:policy+ip-basicAuth+any:ip ] }
    - { <same>: [ tcp-80 ] }
  routes:
    - <changed>: http-80/routes
      virtual_hosts:
        - { <same>: [ "*" ] }
        - <changed>: app_test
          routes:
            - <changed>: HTTPRoute/default/web/0
              request_headers_to_remove: [ authorization ]
              typed_per_filter_config:
                postern.access_1:
                  filter_chain:
                    filters:
                      - name: default/policy+ip-basicAuth+any/postern.check
                        typed_config:
                          http_service:
                            server_uri: { uri: http://checkpoint, cluster: policy:default:policy+ip-basicAuth+any, timeout: 30s }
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
                      - <removed>: [ default/policy+ip/postern.started, default/policy+ip/postern.ip, default/policy+ip/postern.passed ]
          typed_per_filter_config:
            postern.trailers:
              mutations: { request_trailers_mutations: [ { remove: authorization } ] }
              "@type": envoy.extensions.filters.http.header_mutation.v3.HeaderMutationPerRoute
  clusters:
    - <like>: default/app/80
      name: alternative:policy:default:policy+ip-basicAuth+any:basicAuth
      load_assignment:
        cluster_name: alternative:policy:default:policy+ip-basicAuth+any:basicAuth
        endpoints:
          - lb_endpoints:
              - endpoint:
                  address:
                    envoy_internal_address: { server_listener_name: alternative:policy:default:policy+ip-basicAuth+any:basicAuth }
      typed_extension_protocol_options:
        envoy.extensions.upstreams.http.v3.HttpProtocolOptions: { common_http_protocol_options: { max_headers_count: 20000, max_response_headers_kb: 8192 } }
      type: <removed>
      eds_cluster_config: <removed>
    - <like above>: alternative:policy:default:policy+ip-basicAuth+any:basicAuth
      name: alternative:policy:default:policy+ip-basicAuth+any:ip
      load_assignment:
        cluster_name: alternative:policy:default:policy+ip-basicAuth+any:ip
        endpoints:
          - <changed>: "@0"
            lb_endpoints:
              - <changed>: "@0"
                endpoint:
                  address: { envoy_internal_address: { server_listener_name: alternative:policy:default:policy+ip-basicAuth+any:ip } }
    - { <same>: [ default/app/80 ] }
    - <like above>: alternative:policy:default:policy+ip-basicAuth+any:ip
      name: policy:default:policy+ip-basicAuth+any
      load_assignment:
        cluster_name: policy:default:policy+ip-basicAuth+any
        endpoints:
          - <changed>: "@0"
            lb_endpoints:
              - <changed>: "@0"
                endpoint: { address: { envoy_internal_address: { server_listener_name: policy:default:policy+ip-basicAuth+any } } }
  extensions:
    - name: alternative:policy:default:policy+ip-basicAuth+any:basicAuth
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
            - name: postern.basic_auth
              typed_config:
                users: "[redacted]"
                forward_username_header: x-postern-user
                realm: Restricted
                "@type": envoy.extensions.filters.http.basic_auth.v3.BasicAuth
            - name: postern.basic_auth_user
              typed_config:
                request_rules:
                  - header: x-postern-user
                    on_header_present: { metadata_namespace: envoy.filters.http.ext_authz, key: x-postern-user }
                    remove: true
                "@type": envoy.extensions.filters.http.header_to_metadata.v3.Config
            - name: postern.exit
              typed_config:
                default_source_code: <lua>
                clear_route_cache: false
                filter_context: { identity: [], asks: [] }
                shared_vm_id: postern
                "@type": envoy.extensions.filters.http.lua.v3.Lua
        "@type": envoy.extensions.filters.http.filter_chain.v3.FilterChainConfig
    - <like above>: alternative:policy:default:policy+ip-basicAuth+any:basicAuth
      name: alternative:policy:default:policy+ip-basicAuth+any:ip
      typed_config:
        default_filter_chain:
          filters:
            - { <same>: [ postern.entrance, postern.return_user ] }
            - name: postern.ip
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
                                    - { remote_ip: { address_prefix: 192.0.2.0, prefix_len: 24 } }
                                    - { remote_ip: { address_prefix: ::ffff:192.0.2.0, prefix_len: 120 } }
                              - { not_id: { or_ids: { ids: [ { remote_ip: { address_prefix: "::", prefix_len: 128 } } ] } } }
                "@type": envoy.extensions.filters.http.rbac.v3.RBAC
            - { <same>: [ postern.exit ] }
            - { <removed>: [ postern.basic_auth, postern.basic_auth_user ] }
    - <like above>: alternative:policy:default:policy+ip-basicAuth+any:ip
      name: policy:default:policy+ip-basicAuth+any
      typed_config:
        default_filter_chain:
          filters:
            - { <same>: [ postern.entrance, postern.return_user ] }
            - name: postern.alternatives
              typed_config:
                default_source_code: <lua>
                clear_route_cache: false
                filter_context:
                  listeners:
                    - alternative:policy:default:policy+ip-basicAuth+any:ip
                    - alternative:policy:default:policy+ip-basicAuth+any:basicAuth
                  identity: []
                shared_vm_id: postern
                "@type": envoy.extensions.filters.http.lua.v3.Lua
            - { <changed>: postern.exit, typed_config: { filter_context: { asks: [ alternatives ] } } }
            - { <removed>: [ postern.ip ] }
    - <same>: [ postern.after_access, postern.before_access, postern.gateway_limit_1s, postern.gateway_limit_3600s, postern.gateway_limit_60s, postern.gateway_limit_86400s, postern.route_limit_1s, postern.route_limit_3600s, postern.route_limit_60s, postern.route_limit_86400s ]
