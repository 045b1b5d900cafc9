- <changed>: default/main
  listeners:
    - name: directory-443
      filter_chains:
        - filters:
            - name: envoy.filters.network.http_connection_manager
              typed_config:
                stat_prefix: directory-443
                rds:
                  config_source: { ads: {}, initial_fetch_timeout: 0s, resource_api_version: V3 }
                  route_config_name: directory-443
                http_filters:
                  - name: envoy.filters.http.router
                    typed_config: { "@type": envoy.extensions.filters.http.router.v3.Router }
                http_protocol_options: { enable_trailers: true, allow_custom_methods: true }
                generate_request_id: false
                proxy_100_continue: true
                upgrade_configs: [ { upgrade_type: websocket } ]
                max_request_headers_kb: 8192
                preserve_external_request_id: true
                server_header_transformation: PASS_THROUGH
                common_http_protocol_options: { max_headers_count: 20000 }
                "@type": envoy.extensions.filters.network.http_connection_manager.v3.HttpConnectionManager
      internal_listener: {}
    - <changed>: tcp-443
      filter_chains:
        - { <same>: [ https-443/* ] }
        - filter_chain_match: { server_names: [ admin.test, admin.test. ] }
          filters:
            - name: connection-manager:https-443/admin.test:l8X8kLZHcKlR6ZTm
              config_discovery:
                config_source: { ads: {}, initial_fetch_timeout: 0s, resource_api_version: V3 }
                type_urls: [ envoy.extensions.filters.network.http_connection_manager.v3.HttpConnectionManager ]
          transport_socket:
            name: envoy.transport_sockets.tls
            typed_config:
              common_tls_context:
                tls_params:
                  ecdh_curves: [ X25519MLKEM768, X25519, P-256, P-384, P-521 ]
                  signature_algorithms:
                    - ecdsa_secp256r1_sha256
                    - rsa_pss_rsae_sha256
                    - rsa_pkcs1_sha256
                    - ecdsa_secp384r1_sha384
                    - rsa_pss_rsae_sha384
                    - rsa_pkcs1_sha384
                    - rsa_pss_rsae_sha512
                    - rsa_pkcs1_sha512
                    - ecdsa_secp521r1_sha512
                    - ed25519
                    - rsa_pkcs1_sha1
                alpn_protocols: [ h2, http/1.1 ]
                tls_certificate_sds_secret_configs:
                  - name: tcp-443/admin.test/0
                    sds_config: { ads: {}, initial_fetch_timeout: 0s, resource_api_version: V3 }
              "@type": envoy.extensions.transport_sockets.tls.v3.DownstreamTlsContext
          name: https-443/admin.test
          transport_socket_connect_timeout: 15s
        - <like>: https-443/*
          filter_chain_match: { transport_protocol: validation-only-0 }
          filters:
            - <changed>: envoy.filters.network.http_connection_manager
              typed_config: { rds: { route_config_name: https-443/admin.test/routes } }
          name: validation-only-0
          transport_socket: <removed>
          transport_socket_connect_timeout: <removed>
    - { <same>: [ tcp-80 ] }
  routes:
    - name: directory-443
      virtual_hosts:
        - name: directory-443
          domains: [ "*", admin.test, admin.test. ]
          routes: [ { match: { prefix: / }, direct_response: { status: 421 } } ]
      ignore_port_in_host_matching: true
    - { <same>: [ http-80/routes ] }
    - <changed>: https-443/*/routes
      virtual_hosts:
        - { <same>: [ "*" ] }
        - name: admin_test
          domains: [ admin.test, admin.test. ]
          routes:
            - match: { prefix: /, headers: [ { name: :authority, invert_match: true, string_match: { contains: "@" } } ] }
              direct_response: { status: 404 }
              name: Gateway/default/main/https
          typed_per_filter_config:
            postern.before_access: { config: {}, "@type": envoy.config.route.v3.FilterConfig }
            postern.ceded: { name: check, "@type": envoy.extensions.filters.http.lua.v3.LuaPerRoute }
          request_body_buffer_limit: "1048576"
        - { <same>: [ app_test ] }
    - <like above>: https-443/*/routes
      name: https-443/admin.test/routes
      virtual_hosts:
        - <changed>: "*"
          routes:
            - { <same>: [ "@0" ] }
            - match: { prefix: /, headers: [ { name: :authority, invert_match: true, string_match: { contains: "@" } } ] }
              route: { cluster: directory-443 }
              name: Gateway/default/main/https
        - { <changed>: admin_test, routes: <removed>, typed_per_filter_config: <removed> }
        - { <removed>: [ app_test ] }
  clusters:
    - { <same>: [ default/app/80 ] }
    - name: directory-443
      load_assignment:
        cluster_name: directory-443
        endpoints:
          - lb_endpoints: [ { endpoint: { address: { envoy_internal_address: { server_listener_name: directory-443 } } } } ]
  secrets: [ { <same>: [ tcp-443/*/0 ] }, { name: tcp-443/admin.test/0, content: "[redacted]" } ]
  extensions:
    - name: connection-manager:https-443/admin.test:l8X8kLZHcKlR6ZTm
      typed_config:
        stat_prefix: https-443
        rds:
          config_source: { ads: {}, initial_fetch_timeout: 0s, resource_api_version: V3 }
          route_config_name: https-443/admin.test/routes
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
                  443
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
    - <same>: [ postern.after_access, postern.before_access, postern.gateway_limit_1s, postern.gateway_limit_3600s, postern.gateway_limit_60s, postern.gateway_limit_86400s, postern.route_limit_1s, postern.route_limit_3600s, postern.route_limit_60s, postern.route_limit_86400s ]
