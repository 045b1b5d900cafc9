- <changed>: default/main
  routes:
    - <changed>: http-80/routes
      virtual_hosts:
        - { <same>: [ "*" ] }
        - <changed>: app_test
          routes:
            - <changed>: HTTPRoute/default/web/0
              match: { headers: [ { <same>: [ :authority ] }, { name: upgrade, present_match: true } ] }
              route:
                retry_policy:
                  retry_on: connect-failure,refused-stream,reset-before-request,retriable-status-codes,reset
                  num_retries: 4
                  retry_host_predicate:
                    - name: envoy.retry_host_predicates.previous_hosts
                      typed_config: { "@type": envoy.extensions.retry.host.previous_hosts.v3.PreviousHostsPredicate }
                  host_selection_retry_max_attempts: "100"
                  retriable_status_codes: [ 405, 501 ]
                  refresh_cluster_on_retry: true
                inline_cluster_specifier_plugin:
                  extension:
                    name: envoy.router.cluster_specifier_plugin.priority_group
                    typed_config:
                      priority_groups:
                        - { name: "0", clusters: [ { cluster_name: default/app/80/h2c/tls-3914b6e69e02/upgrade-h2c, weight: 1 } ] }
                        - { name: "1", clusters: [ { cluster_name: default/app/80/h2c/tls-3914b6e69e02/upgrade-http1, weight: 1 } ] }
                        - { name: "2", clusters: [ { cluster_name: default/app/80/h2c/tls-3914b6e69e02/upgrade-h2c, weight: 1 } ] }
                        - { name: "3", clusters: [ { cluster_name: default/app/80/h2c/tls-3914b6e69e02/upgrade-http1, weight: 1 } ] }
                        - { name: "4", clusters: [ { cluster_name: default/app/80/h2c/tls-3914b6e69e02/upgrade-h2c, weight: 1 } ] }
                      "@type": envoy.extensions.router.cluster_specifiers.priority_group.v3.PriorityGroupClusterSpecifier
                cluster: <removed>
            - match: { prefix: /, headers: [ { name: :authority, invert_match: true, string_match: { contains: "@" } } ] }
              route: { cluster: default/app/80/h2c/tls-3914b6e69e02, timeout: 0s }
              name: HTTPRoute/default/web/0
  clusters:
    - name: default/app/80/h2c/tls-3914b6e69e02
      type: EDS
      eds_cluster_config: { eds_config: { ads: {}, initial_fetch_timeout: 15s, resource_api_version: V3 } }
      connect_timeout: 5s
      per_connection_buffer_limit_bytes: 32768
      lb_policy: LEAST_REQUEST
      circuit_breakers:
        thresholds: [ { max_connections: 1000000, max_pending_requests: 1000000, max_requests: 1000000, max_retries: 1000000 } ]
      transport_socket:
        name: envoy.transport_sockets.tls
        typed_config:
          common_tls_context:
            tls_params:
              tls_maximum_protocol_version: TLSv1_3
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
            alpn_protocols: [ h2 ]
            tls_certificate_sds_secret_configs:
              - name: default/certificate
                sds_config: { ads: {}, initial_fetch_timeout: 0s, resource_api_version: V3 }
            combined_validation_context:
              default_validation_context: { match_typed_subject_alt_names: [ { san_type: DNS, matcher: { exact: app.test } } ] }
              validation_context_sds_secret_config:
                name: ca:ConfigMap/default/ca
                sds_config: { ads: {}, initial_fetch_timeout: 0s, resource_api_version: V3 }
          sni: app.test
          "@type": envoy.extensions.transport_sockets.tls.v3.UpstreamTlsContext
      typed_extension_protocol_options:
        envoy.extensions.upstreams.http.v3.HttpProtocolOptions:
          common_http_protocol_options: { idle_timeout: 4s, max_headers_count: 1000, max_response_headers_kb: 256 }
          explicit_http_config:
            http2_protocol_options: { max_concurrent_streams: 100, initial_stream_window_size: 131072, initial_connection_window_size: 26214400 }
          retry_policy:
            retry_on: connect-failure,refused-stream,reset-before-request
            num_retries: 2
            retry_host_predicate:
              - name: envoy.retry_host_predicates.previous_hosts
                typed_config: { "@type": envoy.extensions.retry.host.previous_hosts.v3.PreviousHostsPredicate }
            host_selection_retry_max_attempts: "100"
            retry_back_off: { base_interval: 0.001s, max_interval: 0.250s }
          "@type": envoy.extensions.upstreams.http.v3.HttpProtocolOptions
    - <like above>: default/app/80/h2c/tls-3914b6e69e02
      name: default/app/80/h2c/tls-3914b6e69e02/upgrade-h2c
      typed_extension_protocol_options: { envoy.extensions.upstreams.http.v3.HttpProtocolOptions: { retry_policy: <removed> } }
    - <like above>: default/app/80/h2c/tls-3914b6e69e02/upgrade-h2c
      name: default/app/80/h2c/tls-3914b6e69e02/upgrade-http1
      transport_socket: { typed_config: { common_tls_context: { alpn_protocols: [ http/1.1 ] } } }
      typed_extension_protocol_options:
        envoy.extensions.upstreams.http.v3.HttpProtocolOptions:
          explicit_http_config:
            http_protocol_options: { enable_trailers: true, allow_custom_methods: true }
            http2_protocol_options: <removed>
    - { <removed>: [ default/app/80 ] }
  endpoints:
    - cluster_name: default/app/80/h2c/tls-3914b6e69e02
      endpoints: [ { lb_endpoints: [ { endpoint: { address: { socket_address: { address: 192.0.2.1, port_value: 8080 } } } } ] } ]
    - cluster_name: default/app/80/h2c/tls-3914b6e69e02/upgrade-h2c
      endpoints: [ { lb_endpoints: [ { endpoint: { address: { socket_address: { address: 192.0.2.1, port_value: 8080 } } } } ] } ]
    - cluster_name: default/app/80/h2c/tls-3914b6e69e02/upgrade-http1
      endpoints: [ { lb_endpoints: [ { endpoint: { address: { socket_address: { address: 192.0.2.1, port_value: 8080 } } } } ] } ]
    - { <removed>: [ default/app/80 ] }
  secrets:
    - { name: ca:ConfigMap/default/ca, content: "[redacted]" }
    - { name: default/certificate, content: "[redacted]" }
