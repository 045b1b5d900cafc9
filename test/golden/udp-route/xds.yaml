- <changed>: default/main
  listeners:
    - { <same>: [ tcp-80 ] }
    - name: udp-53
      address: { socket_address: { protocol: UDP, address: 127.0.0.1, port_value: 53 } }
      listener_filters:
        - name: envoy.filters.udp_listener.udp_proxy
          typed_config:
            stat_prefix: udp-53
            upstream_socket_config: { max_rx_datagram_size: "65535" }
            matcher:
              on_no_match:
                action:
                  name: route
                  typed_config: { cluster: udp-53:default:main, "@type": envoy.extensions.filters.udp.udp_proxy.v3.Route }
            "@type": envoy.extensions.filters.udp.udp_proxy.v3.UdpProxyConfig
      udp_listener_config: { downstream_socket_config: { max_rx_datagram_size: "65535" } }
  clusters:
    - { <same>: [ default/app/80 ] }
    - <like>: default/app/80
      name: udp-53:default:main
      lb_policy: <removed>
      typed_extension_protocol_options: <removed>
  endpoints:
    - { <same>: [ default/app/80 ] }
    - cluster_name: udp-53:default:main
      endpoints:
        - lb_endpoints:
            - endpoint: { address: { socket_address: { address: 127.0.0.1, port_value: 9 } } }
              load_balancing_weight: 1000000
