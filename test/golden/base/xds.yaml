- name: default/main
  listeners:
    - name: tcp-80
      address: { socket_address: { address: 127.0.0.1, port_value: 80 } }
      filter_chains:
        - filters:
            - name: envoy.filters.network.http_connection_manager
              typed_config:
                stat_prefix: http-80
                rds:
                  config_source: { ads: {}, initial_fetch_timeout: 0s, resource_api_version: V3 }
                  route_config_name: http-80/routes
                http_filters:
                  - name: postern.locked_headers
                    typed_config: { "@type": envoy.extensions.filters.http.header_mutation.v3.HeaderMutation }
                    disabled: true
                  - name: postern.before_access
                    config_discovery:
                      config_source: { ads: {}, initial_fetch_timeout: 0s, resource_api_version: V3 }
                      type_urls: [ envoy.extensions.filters.http.filter_chain.v3.FilterChainConfig ]
                    disabled: true
                  - name: postern.size_limit
                    typed_config:
                      extension_config: { name: composite, typed_config: { "@type": envoy.extensions.filters.http.composite.v3.Composite } }
                      "@type": envoy.extensions.common.matching.v3.ExtensionWithMatcher
                    disabled: true
                  - name: postern.access_0
                    typed_config: { "@type": envoy.extensions.filters.http.filter_chain.v3.FilterChainConfig }
                    disabled: true
                  - name: postern.gateway_limit_1s
                    config_discovery:
                      config_source: { ads: {}, initial_fetch_timeout: 0s, resource_api_version: V3 }
                      type_urls: [ envoy.extensions.filters.http.local_ratelimit.v3.LocalRateLimit ]
                    disabled: true
                  - name: postern.gateway_limit_60s
                    config_discovery:
                      config_source: { ads: {}, initial_fetch_timeout: 0s, resource_api_version: V3 }
                      type_urls: [ envoy.extensions.filters.http.local_ratelimit.v3.LocalRateLimit ]
                    disabled: true
                  - name: postern.gateway_limit_3600s
                    config_discovery:
                      config_source: { ads: {}, initial_fetch_timeout: 0s, resource_api_version: V3 }
                      type_urls: [ envoy.extensions.filters.http.local_ratelimit.v3.LocalRateLimit ]
                    disabled: true
                  - name: postern.gateway_limit_86400s
                    config_discovery:
                      config_source: { ads: {}, initial_fetch_timeout: 0s, resource_api_version: V3 }
                      type_urls: [ envoy.extensions.filters.http.local_ratelimit.v3.LocalRateLimit ]
                    disabled: true
                  - name: postern.access_1
                    typed_config: { "@type": envoy.extensions.filters.http.filter_chain.v3.FilterChainConfig }
                    disabled: true
                  - name: postern.route_limit_1s
                    config_discovery:
                      config_source: { ads: {}, initial_fetch_timeout: 0s, resource_api_version: V3 }
                      type_urls: [ envoy.extensions.filters.http.local_ratelimit.v3.LocalRateLimit ]
                    disabled: true
                  - name: postern.route_limit_60s
                    config_discovery:
                      config_source: { ads: {}, initial_fetch_timeout: 0s, resource_api_version: V3 }
                      type_urls: [ envoy.extensions.filters.http.local_ratelimit.v3.LocalRateLimit ]
                    disabled: true
                  - name: postern.route_limit_3600s
                    config_discovery:
                      config_source: { ads: {}, initial_fetch_timeout: 0s, resource_api_version: V3 }
                      type_urls: [ envoy.extensions.filters.http.local_ratelimit.v3.LocalRateLimit ]
                    disabled: true
                  - name: postern.route_limit_86400s
                    config_discovery:
                      config_source: { ads: {}, initial_fetch_timeout: 0s, resource_api_version: V3 }
                      type_urls: [ envoy.extensions.filters.http.local_ratelimit.v3.LocalRateLimit ]
                    disabled: true
                  - name: postern.access_2
                    typed_config: { "@type": envoy.extensions.filters.http.filter_chain.v3.FilterChainConfig }
                    disabled: true
                  - name: postern.after_access
                    config_discovery:
                      config_source: { ads: {}, initial_fetch_timeout: 0s, resource_api_version: V3 }
                      type_urls: [ envoy.extensions.filters.http.filter_chain.v3.FilterChainConfig ]
                    disabled: true
                  - name: postern.before_rewrite
                    typed_config:
                      on_request_headers:
                        - object_key: postern.host
                          format_string: { text_format_source: { inline_string: "%REQ(:AUTHORITY)%" } }
                          factory_key: envoy.string
                        - object_key: postern.path
                          format_string: { text_format_source: { inline_string: "%PATH(NQ:PATH)%" } }
                          factory_key: envoy.string
                      "@type": envoy.extensions.filters.http.set_filter_state.v3.Config
                    disabled: true
                  - name: postern.trailers
                    typed_config:
                      mutations:
                        request_trailers_mutations:
                          - remove_on_match:
                              key_matcher:
                                safe_regex:
                                  regex: forwarded|forwarded[-_]for|x[-_]original[-_]forwarded[-_]for|x[-_]real[-_]ip|x[-_]client[-_]ip|x[-_]cluster[-_]client[-_]ip|client[-_]ip|true[-_]client[-_]ip|cf[-_]connecting[-_]ip|fastly[-_]client[-_]ip|x[-_]original[-_]host|x[-_]url[-_]scheme|front[-_]end[-_]https|x[-_]original[-_]uri|x[-_]original[-_]url|x[-_]rewrite[-_]url|x[-_](?:forwarded|envoy|postern).*|x[-_](?:http[-_])?method(?:[-_]override)?|(?:proxy[-_])?authorization|cookie|host|origin|content[-_]type|x[-_]request[-_]id
                      "@type": envoy.extensions.filters.http.header_mutation.v3.HeaderMutation
                  - name: envoy.filters.http.router
                    typed_config: { suppress_envoy_headers: true, "@type": envoy.extensions.filters.http.router.v3.Router }
                http_protocol_options: { enable_trailers: true, allow_custom_methods: true, ignore_http_11_upgrade: [ { prefix: TLS/ } ] }
                http2_protocol_options: { max_concurrent_streams: 100, initial_stream_window_size: 131072, initial_connection_window_size: 26214400 }
                access_log:
                  - name: envoy.access_loggers.stats
                    filter:
                      and_filter:
                        filters:
                          - { status_code_filter: { comparison: { op: GE, value: { default_value: 300 } } } }
                          - extension_filter:
                              name: envoy.access_loggers.extension_filters.cel
                              typed_config:
                                expression: "!response.code_details.startsWith('via_upstream') && !response.code_details.startsWith('upstream_') && !response.code_details.startsWith('no_healthy_upstream') && !response.code_details.startsWith('response_timeout') && 'postern.route' in xds.route_metadata.filter_metadata"
                                "@type": envoy.extensions.access_loggers.filters.cel.v3.ExpressionFilter
                    typed_config:
                      counters:
                        - stat:
                            name: local_replies
                            tags:
                              - { name: postern_gateway, value_format: default/main }
                              - { name: route_namespace, value_format: "%METADATA(ROUTE:postern.route:namespace)%" }
                              - { name: route_name, value_format: "%METADATA(ROUTE:postern.route:name)%" }
                              - { name: route_rule, value_format: "%METADATA(ROUTE:postern.route:rule)%" }
                              - { name: envoy_response_code, value_format: "%RESPONSE_CODE%" }
                          value_fixed: "1"
                      stats_scope: { prefix: route, sharing_name: route }
                      "@type": envoy.extensions.access_loggers.stats.v3.Config
                  - name: envoy.access_loggers.open_telemetry
                    filter:
                      and_filter:
                        filters:
                          - runtime_filter:
                              runtime_key: postern.traffic.watched
                              percent_sampled: { denominator: MILLION }
                              use_independent_randomness: true
                          - or_filter:
                              filters:
                                - and_filter:
                                    filters:
                                      - { status_code_filter: { comparison: { op: GE, value: { default_value: 1 } } } }
                                      - { status_code_filter: { comparison: { op: LE, value: { default_value: 399 } } } }
                                      - runtime_filter:
                                          runtime_key: postern.traffic.successes
                                          percent_sampled: { denominator: MILLION }
                                          use_independent_randomness: true
                                - and_filter:
                                    filters:
                                      - or_filter:
                                          filters:
                                            - { status_code_filter: { comparison: { op: LE, value: {} } } }
                                            - and_filter:
                                                filters:
                                                  - { status_code_filter: { comparison: { op: GE, value: { default_value: 400 } } } }
                                                  - { status_code_filter: { comparison: { op: LE, value: { default_value: 499 } } } }
                                      - runtime_filter:
                                          runtime_key: postern.traffic.clientErrors
                                          percent_sampled: { denominator: MILLION }
                                          use_independent_randomness: true
                                - and_filter:
                                    filters:
                                      - { status_code_filter: { comparison: { op: GE, value: { default_value: 500 } } } }
                                      - runtime_filter:
                                          runtime_key: postern.traffic.serverErrors
                                          percent_sampled: { denominator: MILLION }
                                          use_independent_randomness: true
                    typed_config:
                      body:
                        string_value: |-
                          %START_TIME(%s%3f)%
                          %DOWNSTREAM_REMOTE_ADDRESS_WITHOUT_PORT%
                          %REQ(:METHOD):32%
                          %REQ(X-FORWARDED-PROTO):8%
                          %COALESCE({"operators":[{"command":"FILTER_STATE","param":"postern.host:PLAIN"},{"command":"REQ","param":":AUTHORITY"}]}):300%
                          80
                          %COALESCE({"operators":[{"command":"FILTER_STATE","param":"postern.path:PLAIN"},{"command":"PATH","param":"NQ:PATH"}]}):1024%
                          %REQ(X-REQUEST-ID):64%
                          %RESPONSE_CODE%
                          %GRPC_STATUS_NUMBER%
                          %DURATION%
                          %RESPONSE_FLAGS%
                          %COALESCE({"operators":[{"command":"DYNAMIC_METADATA","param":"envoy.filters.http.ext_authz:x-postern-details"},"RESPONSE_CODE_DETAILS"]})%
                          %ROUTE_NAME%
                          %UPSTREAM_CLUSTER_RAW%
                          %UPSTREAM_HOST%
                          %CEL((string(filter_state['envoy.filters.network.http_connection_manager.local_reply_owner']).contains('+') ? string(filter_state['envoy.filters.network.http_connection_manager.local_reply_owner']) : string(filter_state['envoy.filters.network.http_connection_manager.local_reply_owner']).contains('_limit_') ? request.headers['x-postern-limit-' + string(filter_state['envoy.filters.network.http_connection_manager.local_reply_owner']).split('_')[2]] : xds.route_metadata.filter_metadata.postern[string(filter_state['envoy.filters.network.http_connection_manager.local_reply_owner'])]).split('+')[0])%
                          %UPSTREAM_TRANSPORT_FAILURE_REASON%
                      disable_builtin_labels: true
                      stat_prefix: postern_traffic.
                      formatters:
                        - name: envoy.formatter.cel
                          typed_config:
                            cel_config: { enable_string_conversion: true, enable_string_concat: true, enable_string_functions: true }
                            "@type": envoy.extensions.formatter.cel.v3.Cel
                      grpc_service: { envoy_grpc: { cluster_name: postern_traffic, authority: postern }, timeout: 5s }
                      buffer_flush_interval: 0.200s
                      buffer_size_bytes: 65536
                      "@type": envoy.extensions.access_loggers.open_telemetry.v3.OpenTelemetryAccessLogConfig
                use_remote_address: true
                proxy_100_continue: true
                upgrade_configs: [ { upgrade_type: websocket } ]
                stream_idle_timeout: 300s
                delayed_close_timeout: 10s
                max_request_headers_kb: 128
                normalize_path: true
                preserve_external_request_id: true
                server_header_transformation: PASS_THROUGH
                common_http_protocol_options: { max_headers_count: 500, headers_with_underscores_action: DROP_HEADER }
                request_id_extension:
                  typed_config:
                    pack_trace_reason: false
                    use_request_id_for_trace_sampling: false
                    "@type": envoy.extensions.request_id.uuid.v3.UuidRequestIdConfig
                local_reply_config:
                  mappers:
                    - filter:
                        extension_filter:
                          name: envoy.access_loggers.extension_filters.cel
                          typed_config:
                            expression: response.code_details == 'request_payload_exceeded_retry_buffer_limit'
                            "@type": envoy.extensions.access_loggers.filters.cel.v3.ExpressionFilter
                      status_code: 503
                    - filter:
                        and_filter:
                          filters:
                            - { response_flag_filter: { flags: [ UF, UC, UR ] } }
                            - extension_filter:
                                name: envoy.access_loggers.extension_filters.cel
                                typed_config:
                                  expression: response.code == 503 && 'postern.bad_gateway' in xds.route_metadata.filter_metadata
                                  "@type": envoy.extensions.access_loggers.filters.cel.v3.ExpressionFilter
                      status_code: 502
                    - filter:
                        and_filter:
                          filters:
                            - { response_flag_filter: { flags: [ UAEX ] } }
                            - { status_code_filter: { comparison: { value: { default_value: 499 } } } }
                      status_code: 503
                request_headers_timeout: 30s
                path_with_escaped_slashes_action: KEEP_UNCHANGED
                scheme_header_transformation: { match_upstream: true }
                early_header_mutation_extensions:
                  - name: envoy.http.early_header_mutation.header_mutation
                    typed_config:
                      mutations:
                        - remove_on_match:
                            key_matcher:
                              safe_regex:
                                regex: forwarded|forwarded-for|x-forwarded|x-original-forwarded-for|x-real-ip|x-client-ip|x-cluster-client-ip|client-ip|true-client-ip|cf-connecting-ip|fastly-client-ip|x-forwarded-host|x-forwarded-server|x-forwarded-port|x-original-host|x-forwarded-scheme|x-forwarded-protocol|x-forwarded-ssl|x-url-scheme|front-end-https|x-forwarded-method|x-forwarded-prefix|x-forwarded-path|x-forwarded-uri|x-original-uri|x-original-url|x-rewrite-url
                      "@type": envoy.extensions.http.early_header_mutation.header_mutation.v3.HeaderMutation
                "@type": envoy.extensions.filters.network.http_connection_manager.v3.HttpConnectionManager
          name: http-80
      per_connection_buffer_limit_bytes: 32768
      enable_reuse_port: false
      max_connections_to_accept_per_socket_event: 1
  routes:
    - name: http-80/routes
      virtual_hosts:
        - name: "*"
          domains: [ "*" ]
          routes:
            - match:
                prefix: /
                headers:
                  - name: :authority
                    invert_match: true
                    string_match: { safe_regex: { regex: "(?:[\\w-]+(?:\\.[\\w-]+)*\\.?|\\[[0-9A-Fa-f:.]+\\])?(?::[0-9]*)?" } }
              direct_response:
                status: 400
                body: { inline_string: "The Host header must be a hostname or an address, with or without a port.\n" }
              typed_per_filter_config:
                postern.access_0: { disabled: true, "@type": envoy.config.route.v3.FilterConfig }
                postern.gateway_limit_1s: { disabled: true, "@type": envoy.config.route.v3.FilterConfig }
                postern.gateway_limit_60s: { disabled: true, "@type": envoy.config.route.v3.FilterConfig }
                postern.gateway_limit_3600s: { disabled: true, "@type": envoy.config.route.v3.FilterConfig }
                postern.gateway_limit_86400s: { disabled: true, "@type": envoy.config.route.v3.FilterConfig }
                postern.access_1: { disabled: true, "@type": envoy.config.route.v3.FilterConfig }
                postern.route_limit_1s: { disabled: true, "@type": envoy.config.route.v3.FilterConfig }
                postern.route_limit_60s: { disabled: true, "@type": envoy.config.route.v3.FilterConfig }
                postern.route_limit_3600s: { disabled: true, "@type": envoy.config.route.v3.FilterConfig }
                postern.route_limit_86400s: { disabled: true, "@type": envoy.config.route.v3.FilterConfig }
                postern.access_2: { disabled: true, "@type": envoy.config.route.v3.FilterConfig }
          request_body_buffer_limit: "1048576"
        - name: app_test
          domains: [ app.test, app.test. ]
          routes:
            - match: { prefix: /, headers: [ { name: :authority, invert_match: true, string_match: { contains: "@" } } ] }
              route: { cluster: default/app/80, timeout: 0s }
              name: HTTPRoute/default/web/0
          request_body_buffer_limit: "1048576"
      request_headers_to_remove: [ x-envoy-postern-shard ]
      max_direct_response_body_size_bytes: 65536
      ignore_port_in_host_matching: true
  clusters:
    - name: default/app/80
      type: EDS
      eds_cluster_config: { eds_config: { ads: {}, initial_fetch_timeout: 15s, resource_api_version: V3 } }
      connect_timeout: 5s
      per_connection_buffer_limit_bytes: 32768
      lb_policy: LEAST_REQUEST
      circuit_breakers:
        thresholds: [ { max_connections: 1000000, max_pending_requests: 1000000, max_requests: 1000000, max_retries: 1000000 } ]
      typed_extension_protocol_options:
        envoy.extensions.upstreams.http.v3.HttpProtocolOptions:
          common_http_protocol_options: { idle_timeout: 4s, max_headers_count: 1000, max_response_headers_kb: 256 }
          explicit_http_config: { http_protocol_options: { enable_trailers: true, allow_custom_methods: true } }
          retry_policy:
            retry_on: connect-failure,refused-stream,reset-before-request
            num_retries: 2
            retry_host_predicate:
              - name: envoy.retry_host_predicates.previous_hosts
                typed_config: { "@type": envoy.extensions.retry.host.previous_hosts.v3.PreviousHostsPredicate }
            host_selection_retry_max_attempts: "100"
            retry_back_off: { base_interval: 0.001s, max_interval: 0.250s }
          "@type": envoy.extensions.upstreams.http.v3.HttpProtocolOptions
  endpoints:
    - cluster_name: default/app/80
      endpoints: [ { lb_endpoints: [ { endpoint: { address: { socket_address: { address: 192.0.2.1, port_value: 8080 } } } } ] } ]
  extensions:
    - name: postern.after_access
      typed_config:
        default_filter_chain:
          filters:
            - name: postern.error_bodies
              typed_config:
                source_codes: { pages: <lua> }
                clear_route_cache: false
                shared_vm_id: postern
                "@type": envoy.extensions.filters.http.lua.v3.Lua
            - name: postern.route_auth_0
              typed_config:
                extension_config: { name: composite, typed_config: { "@type": envoy.extensions.filters.http.composite.v3.Composite } }
                "@type": envoy.extensions.common.matching.v3.ExtensionWithMatcher
            - name: postern.route_auth_1
              typed_config:
                extension_config: { name: composite, typed_config: { "@type": envoy.extensions.filters.http.composite.v3.Composite } }
                "@type": envoy.extensions.common.matching.v3.ExtensionWithMatcher
            - name: envoy.filters.http.stateful_session
              typed_config: { "@type": envoy.extensions.filters.http.stateful_session.v3.StatefulSession }
            - name: postern.retry_budget
              typed_config:
                source_codes: { spent: <lua> }
                shared_vm_id: postern
                "@type": envoy.extensions.filters.http.lua.v3.Lua
        "@type": envoy.extensions.filters.http.filter_chain.v3.FilterChainConfig
    - name: postern.before_access
      typed_config:
        default_filter_chain:
          filters:
            - name: postern.ceded
              typed_config:
                source_codes: { check: <lua> }
                shared_vm_id: postern
                "@type": envoy.extensions.filters.http.lua.v3.Lua
            - name: postern.slashes
              typed_config:
                source_codes: { clean: <lua> }
                clear_route_cache: false
                shared_vm_id: postern
                "@type": envoy.extensions.filters.http.lua.v3.Lua
            - name: postern.login_cookies
              typed_config:
                source_codes: { hide: <lua> }
                clear_route_cache: false
                shared_vm_id: postern
                "@type": envoy.extensions.filters.http.lua.v3.Lua
            - name: postern.compression
              typed_config:
                extension_config: { name: composite, typed_config: { "@type": envoy.extensions.filters.http.composite.v3.Composite } }
                "@type": envoy.extensions.common.matching.v3.ExtensionWithMatcher
            - name: postern.error_pages
              typed_config:
                source_codes: { pages: <lua> }
                clear_route_cache: false
                shared_vm_id: postern
                "@type": envoy.extensions.filters.http.lua.v3.Lua
            - name: postern.listener_auth_0
              typed_config:
                extension_config: { name: composite, typed_config: { "@type": envoy.extensions.filters.http.composite.v3.Composite } }
                "@type": envoy.extensions.common.matching.v3.ExtensionWithMatcher
            - name: postern.listener_auth_1
              typed_config:
                extension_config: { name: composite, typed_config: { "@type": envoy.extensions.filters.http.composite.v3.Composite } }
                "@type": envoy.extensions.common.matching.v3.ExtensionWithMatcher
            - name: postern.response_repairs
              typed_config:
                source_codes: { repair: <lua> }
                clear_route_cache: false
                shared_vm_id: postern
                "@type": envoy.extensions.filters.http.lua.v3.Lua
            - { name: envoy.filters.http.cors, typed_config: { "@type": envoy.extensions.filters.http.cors.v3.Cors } }
            - name: postern.cors
              typed_config:
                source_codes: { cors: <lua> }
                clear_route_cache: false
                shared_vm_id: postern
                "@type": envoy.extensions.filters.http.lua.v3.Lua
            - name: postern.response_rewrites
              typed_config:
                source_codes: { rewrite: <lua> }
                clear_route_cache: false
                shared_vm_id: postern
                "@type": envoy.extensions.filters.http.lua.v3.Lua
        "@type": envoy.extensions.filters.http.filter_chain.v3.FilterChainConfig
    - name: postern.gateway_limit_1s
      typed_config:
        stat_prefix: policy
        filter_enabled: { default_value: { numerator: 1000000, denominator: MILLION } }
        filter_enforced: { default_value: { numerator: 1000000, denominator: MILLION } }
        response_headers_to_add: [ { header: { key: retry-after, value: "%REQ(x-postern-limit-1s-retry-after)%" } } ]
        descriptors:
          - entries: [ { key: fits }, { key: client }, { key: x-postern-limit-1s } ]
            token_bucket: { max_tokens: 1000000000, tokens_per_fill: 1000000000, fill_interval: 1s }
          - entries: [ { key: fits }, { key: masked_remote_address }, { key: x-postern-limit-1s } ]
            token_bucket: { max_tokens: 1000000000, tokens_per_fill: 1000000000, fill_interval: 1s }
        rate_limits:
          - actions:
              - header_value_match:
                  descriptor_value: "true"
                  headers: [ { name: x-postern-client, invert_match: true, string_match: { contains: ":" } } ]
                  descriptor_key: fits
              - { request_headers: { header_name: x-postern-mapped, descriptor_key: client } }
              - { request_headers: { header_name: x-postern-limit-1s, descriptor_key: x-postern-limit-1s } }
            hits_addend: { format: "%REQ(x-postern-limit-1s-tokens)%" }
          - actions:
              - header_value_match:
                  descriptor_value: "true"
                  headers: [ { name: x-postern-client, string_match: { prefix: "::ffff:" } } ]
                  descriptor_key: fits
              - { request_headers: { header_name: x-postern-client, descriptor_key: client } }
              - { request_headers: { header_name: x-postern-limit-1s, descriptor_key: x-postern-limit-1s } }
            hits_addend: { format: "%REQ(x-postern-limit-1s-tokens)%" }
          - actions:
              - header_value_match:
                  descriptor_value: "true"
                  headers:
                    - { name: x-postern-client, string_match: { contains: ":" } }
                    - { name: x-postern-client, invert_match: true, string_match: { prefix: "::ffff:" } }
                  descriptor_key: fits
              - { masked_remote_address: { v4_prefix_mask_len: 32, v6_prefix_mask_len: 64 } }
              - { request_headers: { header_name: x-postern-limit-1s, descriptor_key: x-postern-limit-1s } }
            hits_addend: { format: "%REQ(x-postern-limit-1s-tokens)%" }
        max_dynamic_descriptors: 100000
        "@type": envoy.extensions.filters.http.local_ratelimit.v3.LocalRateLimit
    - <like above>: postern.gateway_limit_1s
      name: postern.gateway_limit_3600s
      typed_config:
        response_headers_to_add: [ { <changed>: "@0", header: { value: "%REQ(x-postern-limit-3600s-retry-after)%" } } ]
        descriptors:
          - <changed>: "@0"
            entries: [ { <same>: [ "@0", "@1" ] }, { <changed>: "@2", key: x-postern-limit-3600s } ]
            token_bucket: { fill_interval: 3600s }
          - <changed>: "@1"
            entries: [ { <same>: [ "@0", "@1" ] }, { <changed>: "@2", key: x-postern-limit-3600s } ]
            token_bucket: { fill_interval: 3600s }
        rate_limits:
          - <changed>: "@0"
            actions:
              - { <same>: [ "@0", "@1" ] }
              - <changed>: "@2"
                request_headers: { header_name: x-postern-limit-3600s, descriptor_key: x-postern-limit-3600s }
            hits_addend: { format: "%REQ(x-postern-limit-3600s-tokens)%" }
          - <changed>: "@1"
            actions:
              - { <same>: [ "@0", "@1" ] }
              - <changed>: "@2"
                request_headers: { header_name: x-postern-limit-3600s, descriptor_key: x-postern-limit-3600s }
            hits_addend: { format: "%REQ(x-postern-limit-3600s-tokens)%" }
          - <changed>: "@2"
            actions:
              - { <same>: [ "@0", "@1" ] }
              - <changed>: "@2"
                request_headers: { header_name: x-postern-limit-3600s, descriptor_key: x-postern-limit-3600s }
            hits_addend: { format: "%REQ(x-postern-limit-3600s-tokens)%" }
    - <like above>: postern.gateway_limit_1s
      name: postern.gateway_limit_60s
      typed_config:
        response_headers_to_add: [ { <changed>: "@0", header: { value: "%REQ(x-postern-limit-60s-retry-after)%" } } ]
        descriptors:
          - <changed>: "@0"
            entries: [ { <same>: [ "@0", "@1" ] }, { <changed>: "@2", key: x-postern-limit-60s } ]
            token_bucket: { fill_interval: 60s }
          - <changed>: "@1"
            entries: [ { <same>: [ "@0", "@1" ] }, { <changed>: "@2", key: x-postern-limit-60s } ]
            token_bucket: { fill_interval: 60s }
        rate_limits:
          - <changed>: "@0"
            actions:
              - { <same>: [ "@0", "@1" ] }
              - <changed>: "@2"
                request_headers: { header_name: x-postern-limit-60s, descriptor_key: x-postern-limit-60s }
            hits_addend: { format: "%REQ(x-postern-limit-60s-tokens)%" }
          - <changed>: "@1"
            actions:
              - { <same>: [ "@0", "@1" ] }
              - <changed>: "@2"
                request_headers: { header_name: x-postern-limit-60s, descriptor_key: x-postern-limit-60s }
            hits_addend: { format: "%REQ(x-postern-limit-60s-tokens)%" }
          - <changed>: "@2"
            actions:
              - { <same>: [ "@0", "@1" ] }
              - <changed>: "@2"
                request_headers: { header_name: x-postern-limit-60s, descriptor_key: x-postern-limit-60s }
            hits_addend: { format: "%REQ(x-postern-limit-60s-tokens)%" }
    - <like above>: postern.gateway_limit_1s
      name: postern.gateway_limit_86400s
      typed_config:
        response_headers_to_add: [ { <changed>: "@0", header: { value: "%REQ(x-postern-limit-86400s-retry-after)%" } } ]
        descriptors:
          - <changed>: "@0"
            entries: [ { <same>: [ "@0", "@1" ] }, { <changed>: "@2", key: x-postern-limit-86400s } ]
            token_bucket: { fill_interval: 86400s }
          - <changed>: "@1"
            entries: [ { <same>: [ "@0", "@1" ] }, { <changed>: "@2", key: x-postern-limit-86400s } ]
            token_bucket: { fill_interval: 86400s }
        rate_limits:
          - <changed>: "@0"
            actions:
              - { <same>: [ "@0", "@1" ] }
              - <changed>: "@2"
                request_headers: { header_name: x-postern-limit-86400s, descriptor_key: x-postern-limit-86400s }
            hits_addend: { format: "%REQ(x-postern-limit-86400s-tokens)%" }
          - <changed>: "@1"
            actions:
              - { <same>: [ "@0", "@1" ] }
              - <changed>: "@2"
                request_headers: { header_name: x-postern-limit-86400s, descriptor_key: x-postern-limit-86400s }
            hits_addend: { format: "%REQ(x-postern-limit-86400s-tokens)%" }
          - <changed>: "@2"
            actions:
              - { <same>: [ "@0", "@1" ] }
              - <changed>: "@2"
                request_headers: { header_name: x-postern-limit-86400s, descriptor_key: x-postern-limit-86400s }
            hits_addend: { format: "%REQ(x-postern-limit-86400s-tokens)%" }
    - { <like above>: postern.gateway_limit_1s, name: postern.route_limit_1s }
    - { <like above>: postern.gateway_limit_3600s, name: postern.route_limit_3600s }
    - { <like above>: postern.gateway_limit_60s, name: postern.route_limit_60s }
    - { <like above>: postern.gateway_limit_86400s, name: postern.route_limit_86400s }
