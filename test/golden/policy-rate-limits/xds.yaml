- <changed>: default/main
  listeners:
    - name: policy:default:policy+limits
      filter_chains:
        - filters:
            - name: envoy.filters.network.http_connection_manager
              typed_config:
                stat_prefix: policy
                route_config:
                  virtual_hosts:
                    - name: policy
                      domains: [ "*" ]
                      routes:
                        - match: { prefix: /, headers: [ { name: x-postern-stage, string_match: { exact: address } } ] }
                          route: { cluster: limit-service }
                          typed_per_filter_config:
                            policy:default:policy+limits: { disabled: true, "@type": envoy.config.route.v3.FilterConfig }
                            policy:default:policy+limits/header-0: { disabled: true, "@type": envoy.config.route.v3.FilterConfig }
                            policy:default:policy+limits/header-1: { disabled: true, "@type": envoy.config.route.v3.FilterConfig }
                            policy:default:policy+limits/header-2: { disabled: true, "@type": envoy.config.route.v3.FilterConfig }
                            policy:default:policy+limits/header-3: { disabled: true, "@type": envoy.config.route.v3.FilterConfig }
                        - match: { prefix: /, headers: [ { name: x-postern-stage, string_match: { exact: header } } ] }
                          route: { cluster: limit-service }
                          typed_per_filter_config:
                            policy:default:policy+limits: { disabled: true, "@type": envoy.config.route.v3.FilterConfig }
                            policy:default:policy+limits/address-0: { disabled: true, "@type": envoy.config.route.v3.FilterConfig }
                            policy:default:policy+limits/address-1: { disabled: true, "@type": envoy.config.route.v3.FilterConfig }
                            policy:default:policy+limits/address-2: { disabled: true, "@type": envoy.config.route.v3.FilterConfig }
                            policy:default:policy+limits/address-3: { disabled: true, "@type": envoy.config.route.v3.FilterConfig }
                        - { match: { prefix: / }, route: { cluster: limit-service } }
                  validate_clusters: false
                http_filters:
                  - name: policy:default:policy+limits
                    config_discovery:
                      config_source: { ads: {}, initial_fetch_timeout: 0s, resource_api_version: V3 }
                      type_urls: [ envoy.extensions.filters.http.filter_chain.v3.FilterChainConfig ]
                  - name: policy:default:policy+limits/address-0
                    config_discovery:
                      config_source: { ads: {}, initial_fetch_timeout: 0s, resource_api_version: V3 }
                      type_urls: [ envoy.extensions.filters.http.filter_chain.v3.FilterChainConfig ]
                  - name: policy:default:policy+limits/address-1
                    config_discovery:
                      config_source: { ads: {}, initial_fetch_timeout: 0s, resource_api_version: V3 }
                      type_urls: [ envoy.extensions.filters.http.filter_chain.v3.FilterChainConfig ]
                  - name: policy:default:policy+limits/address-2
                    config_discovery:
                      config_source: { ads: {}, initial_fetch_timeout: 0s, resource_api_version: V3 }
                      type_urls: [ envoy.extensions.filters.http.filter_chain.v3.FilterChainConfig ]
                  - name: policy:default:policy+limits/address-3
                    config_discovery:
                      config_source: { ads: {}, initial_fetch_timeout: 0s, resource_api_version: V3 }
                      type_urls: [ envoy.extensions.filters.http.filter_chain.v3.FilterChainConfig ]
                  - name: policy:default:policy+limits/header-0
                    config_discovery:
                      config_source: { ads: {}, initial_fetch_timeout: 0s, resource_api_version: V3 }
                      type_urls: [ envoy.extensions.filters.http.filter_chain.v3.FilterChainConfig ]
                  - name: policy:default:policy+limits/header-1
                    config_discovery:
                      config_source: { ads: {}, initial_fetch_timeout: 0s, resource_api_version: V3 }
                      type_urls: [ envoy.extensions.filters.http.filter_chain.v3.FilterChainConfig ]
                  - name: policy:default:policy+limits/header-2
                    config_discovery:
                      config_source: { ads: {}, initial_fetch_timeout: 0s, resource_api_version: V3 }
                      type_urls: [ envoy.extensions.filters.http.filter_chain.v3.FilterChainConfig ]
                  - name: policy:default:policy+limits/header-3
                    config_discovery:
                      config_source: { ads: {}, initial_fetch_timeout: 0s, resource_api_version: V3 }
                      type_urls: [ envoy.extensions.filters.http.filter_chain.v3.FilterChainConfig ]
                  - name: postern.admit
                    typed_config:
                      abort: { http_status: 200, percentage: { numerator: 100 } }
                      "@type": envoy.extensions.filters.http.fault.v3.HTTPFault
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
                      - name: default/policy+limits/postern.started
                        typed_config:
                          stat_prefix: policy_requests.default.policy.started
                          filter_enabled: { default_value: { numerator: 1000000, denominator: MILLION } }
                          "@type": envoy.extensions.filters.http.local_ratelimit.v3.LocalRateLimit
                      - name: default/policy+limits/postern.limits
                        typed_config:
                          mutations:
                            request_mutations:
                              - append:
                                  header: { key: x-postern-client, value: "%DOWNSTREAM_REMOTE_ADDRESS_WITHOUT_PORT%" }
                                  append_action: OVERWRITE_IF_EXISTS_OR_ADD
                              - append:
                                  header: { key: x-postern-mapped, value: ::ffff:%DOWNSTREAM_REMOTE_ADDRESS_WITHOUT_PORT% }
                                  append_action: OVERWRITE_IF_EXISTS_OR_ADD
                              - append:
                                  header: { key: x-postern-limit-1s, value: default/policy+10 }
                                  append_action: OVERWRITE_IF_EXISTS_OR_ADD
                              - append:
                                  header: { key: x-postern-limit-1s-tokens, value: "100000000" }
                                  append_action: OVERWRITE_IF_EXISTS_OR_ADD
                              - append: { header: { key: x-postern-limit-1s-retry-after, value: "1" }, append_action: OVERWRITE_IF_EXISTS_OR_ADD }
                          "@type": envoy.extensions.filters.http.header_mutation.v3.HeaderMutation
                      - <removed>: [ default/policy+ip/postern.started, default/policy+ip/postern.ip, default/policy+ip/postern.passed ]
                postern.access_2:
                  filter_chain:
                    filters:
                      - name: default/policy+limits/postern.limits_done
                        typed_config:
                          mutations:
                            request_mutations:
                              - { remove: x-postern-client }
                              - { remove: x-postern-mapped }
                              - { remove: x-postern-limit-1s }
                              - { remove: x-postern-limit-1s-tokens }
                              - { remove: x-postern-limit-1s-retry-after }
                          "@type": envoy.extensions.filters.http.header_mutation.v3.HeaderMutation
                      - name: default/policy+limits/postern.handed_over
                        typed_config:
                          stat_prefix: policy_requests.default.policy.handed_over
                          filter_enabled: { default_value: { numerator: 1000000, denominator: MILLION } }
                          "@type": envoy.extensions.filters.http.local_ratelimit.v3.LocalRateLimit
                      - name: default/policy+limits/postern.check
                        typed_config:
                          http_service:
                            server_uri: { uri: http://checkpoint, cluster: policy:default:policy+limits, timeout: 30s }
                            authorization_request:
                              headers_to_add:
                                - { key: content-type, value: application/octet-stream }
                                - { key: x-postern-client, value: "%DOWNSTREAM_REMOTE_ADDRESS_WITHOUT_PORT%" }
                                - { key: x-postern-earlier-user, value: "%DYNAMIC_METADATA(envoy.filters.http.ext_authz:x-postern-user)%" }
                            authorization_response:
                              allowed_client_headers:
                                patterns:
                                  - { exact: content-type, ignore_case: true }
                                  - { exact: content-encoding, ignore_case: true }
                                  - { exact: retry-after, ignore_case: true }
                                  - { exact: set-cookie, ignore_case: true }
                                  - { exact: cache-control, ignore_case: true }
                              allowed_client_headers_on_success: { patterns: [ { exact: set-cookie, ignore_case: true } ] }
                              dynamic_metadata_from_headers: { patterns: [ { exact: x-postern-user, ignore_case: true }, { exact: x-postern-details, ignore_case: true } ] }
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
                  "@type": envoy.extensions.filters.http.filter_chain.v3.FilterChainConfigPerRoute
                postern.route_limit_1s: { config: {}, "@type": envoy.config.route.v3.FilterConfig }
  clusters:
    - { <same>: [ default/app/80 ] }
    - <like>: default/app/80
      name: policy:default:policy+limits
      load_assignment:
        cluster_name: policy:default:policy+limits
        endpoints:
          - lb_endpoints: [ { endpoint: { address: { envoy_internal_address: { server_listener_name: policy:default:policy+limits } } } } ]
      typed_extension_protocol_options:
        envoy.extensions.upstreams.http.v3.HttpProtocolOptions: { common_http_protocol_options: { max_headers_count: 20000, max_response_headers_kb: 8192 } }
      type: <removed>
      eds_cluster_config: <removed>
  extensions:
    - name: policy:default:policy+limits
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
        "@type": envoy.extensions.filters.http.filter_chain.v3.FilterChainConfig
    - name: policy:default:policy+limits/address-0
      typed_config: { "@type": envoy.extensions.filters.http.filter_chain.v3.FilterChainConfig }
    - name: policy:default:policy+limits/address-1
      typed_config: { "@type": envoy.extensions.filters.http.filter_chain.v3.FilterChainConfig }
    - name: policy:default:policy+limits/address-2
      typed_config: { "@type": envoy.extensions.filters.http.filter_chain.v3.FilterChainConfig }
    - name: policy:default:policy+limits/address-3
      typed_config: { "@type": envoy.extensions.filters.http.filter_chain.v3.FilterChainConfig }
    - name: policy:default:policy+limits/header-0
      typed_config:
        default_filter_chain:
          filters:
            - name: postern.rate_key
              typed_config:
                default_source_code: <lua>
                clear_route_cache: false
                filter_context: { header: x-client, isWhole: false }
                shared_vm_id: postern
                "@type": envoy.extensions.filters.http.lua.v3.Lua
            - name: postern.rate_limit
              typed_config:
                stat_prefix: policy
                token_bucket: { max_tokens: 1000, tokens_per_fill: 1000, fill_interval: 3600s }
                filter_enabled: { default_value: { numerator: 1000000, denominator: MILLION } }
                filter_enforced: { default_value: { numerator: 1000000, denominator: MILLION } }
                response_headers_to_add: [ { header: { key: x-postern-details, value: local_rate_limited } } ]
                descriptors:
                  - { entries: [ { key: key } ], token_bucket: { max_tokens: 1000, tokens_per_fill: 1000, fill_interval: 3600s } }
                  - entries: [ { key: x-postern-key-1_matches }, { key: x-postern-client_matches }, { key: masked_remote_address } ]
                    token_bucket: { max_tokens: 1000, tokens_per_fill: 1000, fill_interval: 3600s }
                  - entries: [ { key: x-postern-key-1_matches }, { key: x-postern-client_matches }, { key: x-postern-client } ]
                    token_bucket: { max_tokens: 1000, tokens_per_fill: 1000, fill_interval: 3600s }
                always_consume_default_token_bucket: false
                rate_limits:
                  - { actions: [ { request_headers: { header_name: x-postern-key-1, descriptor_key: key } } ] }
                  - { actions: [ { request_headers: { header_name: x-postern-key-2, descriptor_key: key } } ] }
                  - { actions: [ { request_headers: { header_name: x-postern-key-3, descriptor_key: key } } ] }
                  - { actions: [ { request_headers: { header_name: x-postern-key-4, descriptor_key: key } } ] }
                  - actions:
                      - header_value_match:
                          descriptor_value: "false"
                          expect_match: false
                          headers: [ { name: x-postern-key-1, string_match: { safe_regex: { regex: .+ } } } ]
                          descriptor_key: x-postern-key-1_matches
                      - header_value_match:
                          descriptor_value: "false"
                          expect_match: false
                          headers: [ { name: x-postern-client, string_match: { safe_regex: { regex: "[0-9.]+" } } } ]
                          descriptor_key: x-postern-client_matches
                      - { masked_remote_address: { v4_prefix_mask_len: 32, v6_prefix_mask_len: 64 } }
                  - <like above>: "@4"
                    actions:
                      - { <same>: [ "@0" ] }
                      - { <changed>: "@1", header_value_match: { descriptor_value: "true", expect_match: true } }
                      - <changed>: "@2"
                        request_headers: { header_name: x-postern-client, descriptor_key: x-postern-client }
                        masked_remote_address: <removed>
                max_dynamic_descriptors: 100000
                enable_retry_after_header: true
                "@type": envoy.extensions.filters.http.local_ratelimit.v3.LocalRateLimit
        "@type": envoy.extensions.filters.http.filter_chain.v3.FilterChainConfig
    - name: policy:default:policy+limits/header-1
      typed_config: { "@type": envoy.extensions.filters.http.filter_chain.v3.FilterChainConfig }
    - name: policy:default:policy+limits/header-2
      typed_config: { "@type": envoy.extensions.filters.http.filter_chain.v3.FilterChainConfig }
    - name: policy:default:policy+limits/header-3
      typed_config: { "@type": envoy.extensions.filters.http.filter_chain.v3.FilterChainConfig }
    - <same>: [ postern.after_access, postern.before_access, postern.gateway_limit_1s, postern.gateway_limit_3600s, postern.gateway_limit_60s, postern.gateway_limit_86400s, postern.route_limit_1s, postern.route_limit_3600s, postern.route_limit_60s, postern.route_limit_86400s ]
