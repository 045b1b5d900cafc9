- <changed>: default/main
  listeners:
    - name: mirror-relay
      filter_chains:
        - filters:
            - name: envoy.filters.network.http_connection_manager
              typed_config:
                stat_prefix: mirror-relay
                route_config:
                  virtual_hosts:
                    - name: mirror-relay
                      domains: [ "*" ]
                      routes:
                        - match: { prefix: / }
                          route: { cluster_header: x-postern-mirror, timeout: 0s }
                          request_headers_to_remove: [ x-postern-mirror ]
                          request_body_buffer_limit: "1048576"
                http_filters:
                  - name: envoy.filters.http.router
                    typed_config: { "@type": envoy.extensions.filters.http.router.v3.Router }
                http_protocol_options: { enable_trailers: true, allow_custom_methods: true }
                generate_request_id: false
                forward_client_cert_details: ALWAYS_FORWARD_ONLY
                proxy_100_continue: true
                upgrade_configs: [ { upgrade_type: websocket } ]
                stream_idle_timeout: 30s
                max_request_headers_kb: 8192
                preserve_external_request_id: true
                common_http_protocol_options: { max_headers_count: 20000 }
                scheme_header_transformation: { match_upstream: true }
                "@type": envoy.extensions.filters.network.http_connection_manager.v3.HttpConnectionManager
      per_connection_buffer_limit_bytes: 32768
      internal_listener: {}
    - { <same>: [ tcp-80 ] }
  routes:
    - <changed>: http-80/routes
      virtual_hosts:
        - { <same>: [ "*" ] }
        - <changed>: app_test
          routes:
            - <changed>: HTTPRoute/default/web/0
              route:
                request_mirror_policies:
                  - cluster: mirror-relay
                    runtime_fraction: { default_value: { numerator: 100000, denominator: MILLION } }
                    disable_shadow_host_suffix_append: true
                    request_headers_mutations:
                      - append:
                          header: { key: x-postern-mirror, value: default/shadow/80/mirror }
                          append_action: OVERWRITE_IF_EXISTS_OR_ADD
  clusters:
    - { <same>: [ default/app/80 ] }
    - <like>: default/app/80
      name: default/shadow/80/mirror
      circuit_breakers: { thresholds: [ { <changed>: "@0", max_pending_requests: 1024, max_requests: 1024 } ] }
    - name: mirror-relay
      per_connection_buffer_limit_bytes: 8388608
      circuit_breakers:
        thresholds: [ { max_connections: 1000000, max_pending_requests: 1000000, max_requests: 1000000, max_retries: 1000000 } ]
      load_assignment:
        cluster_name: mirror-relay
        endpoints:
          - lb_endpoints: [ { endpoint: { address: { envoy_internal_address: { server_listener_name: mirror-relay } } } } ]
      typed_extension_protocol_options:
        envoy.extensions.upstreams.http.v3.HttpProtocolOptions:
          common_http_protocol_options: { idle_timeout: 1s }
          explicit_http_config: { http_protocol_options: { enable_trailers: true, allow_custom_methods: true } }
          "@type": envoy.extensions.upstreams.http.v3.HttpProtocolOptions
      per_connection_buffer_high_watermark_timeout: 0.050s
  endpoints: [ { <same>: [ default/app/80 ] }, { cluster_name: default/shadow/80/mirror, endpoints: [ {} ] } ]
