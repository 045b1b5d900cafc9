- <changed>: default/main
  listeners:
    - name: external-relay
      filter_chains:
        - filters:
            - name: envoy.filters.network.set_filter_state
              typed_config:
                on_new_connection:
                  - object_key: envoy.upstream.dynamic_host
                    format_string: { text_format_source: { inline_string: "%DYNAMIC_METADATA(postern.external:host)%" } }
                  - object_key: envoy.upstream.dynamic_port
                    format_string: { text_format_source: { inline_string: "%DYNAMIC_METADATA(postern.external:port)%" } }
                "@type": envoy.extensions.filters.network.set_filter_state.v3.Config
            - name: envoy.filters.network.sni_dynamic_forward_proxy
              typed_config:
                dns_cache_config:
                  name: external-relay
                  dns_lookup_family: ALL
                  dns_refresh_rate: 5s
                  max_hosts: 1000000
                  dns_cache_circuit_breaker: { max_pending_requests: 1000000 }
                  resolved_address_filter:
                    ranges:
                      - { address_prefix: 0.0.0.0, prefix_len: 8 }
                      - { address_prefix: 127.0.0.0, prefix_len: 8 }
                      - { address_prefix: 169.254.0.0, prefix_len: 16 }
                      - { address_prefix: "::", prefix_len: 127 }
                      - { address_prefix: "fe80::", prefix_len: 10 }
                      - { address_prefix: "fd00:ec2::", prefix_len: 32 }
                      - { address_prefix: ::ffff:0.0.0.0, prefix_len: 104 }
                      - { address_prefix: ::ffff:127.0.0.0, prefix_len: 104 }
                      - { address_prefix: ::ffff:169.254.0.0, prefix_len: 112 }
                port_value: 1
                "@type": envoy.extensions.filters.network.sni_dynamic_forward_proxy.v3.FilterConfig
            - name: envoy.filters.network.tcp_proxy
              typed_config:
                stat_prefix: external-relay
                cluster: external-relay
                idle_timeout: 0s
                "@type": envoy.extensions.filters.network.tcp_proxy.v3.TcpProxy
      per_connection_buffer_limit_bytes: 32768
      internal_listener: {}
    - { <same>: [ tcp-80 ] }
  routes:
    - <changed>: http-80/routes
      virtual_hosts:
        - { <same>: [ "*" ] }
        - <changed>: app_test
          routes: [ { <changed>: HTTPRoute/default/web/0, route: { cluster: default/app/80/checked-dns } } ]
  clusters:
    - <like>: default/app/80/dns
      name: default/app/80/checked-dns
      transport_socket:
        name: envoy.transport_sockets.internal_upstream
        typed_config:
          passthrough_metadata: [ { kind: { cluster: {} }, name: postern.external } ]
          transport_socket:
            name: envoy.transport_sockets.raw_buffer
            typed_config: { "@type": envoy.extensions.transport_sockets.raw_buffer.v3.RawBuffer }
          "@type": envoy.extensions.transport_sockets.internal_upstream.v3.InternalUpstreamTransport
      metadata: { filter_metadata: { postern.external: { host: origin.test, port: "80" } } }
      load_assignment:
        cluster_name: default/app/80/checked-dns
        endpoints:
          - <changed>: "@0"
            lb_endpoints:
              - <changed>: "@0"
                endpoint:
                  address:
                    envoy_internal_address: { server_listener_name: external-relay, endpoint_id: origin.test:80 }
                    socket_address: <removed>
      cluster_type: <removed>
      wait_for_warm_on_init: <removed>
    - name: external-relay
      connect_timeout: 5s
      per_connection_buffer_limit_bytes: 32768
      lb_policy: CLUSTER_PROVIDED
      circuit_breakers:
        thresholds: [ { max_connections: 1000000, max_pending_requests: 1000000, max_requests: 1000000, max_retries: 1000000 } ]
      cluster_type:
        name: envoy.clusters.dynamic_forward_proxy
        typed_config:
          dns_cache_config:
            name: external-relay
            dns_lookup_family: ALL
            dns_refresh_rate: 5s
            max_hosts: 1000000
            dns_cache_circuit_breaker: { max_pending_requests: 1000000 }
            resolved_address_filter:
              ranges:
                - { address_prefix: 0.0.0.0, prefix_len: 8 }
                - { address_prefix: 127.0.0.0, prefix_len: 8 }
                - { address_prefix: 169.254.0.0, prefix_len: 16 }
                - { address_prefix: "::", prefix_len: 127 }
                - { address_prefix: "fe80::", prefix_len: 10 }
                - { address_prefix: "fd00:ec2::", prefix_len: 32 }
                - { address_prefix: ::ffff:0.0.0.0, prefix_len: 104 }
                - { address_prefix: ::ffff:127.0.0.0, prefix_len: 104 }
                - { address_prefix: ::ffff:169.254.0.0, prefix_len: 112 }
          allow_insecure_cluster_options: true
          "@type": envoy.extensions.clusters.dynamic_forward_proxy.v3.ClusterConfig
    - { <removed>: [ default/app/80/dns ] }
