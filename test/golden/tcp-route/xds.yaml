- <changed>: default/main
  listeners:
    - name: tcp-5432
      address: { socket_address: { address: 127.0.0.1, port_value: 5432 } }
      filter_chains:
        - filters:
            - name: choice:tcp-5432/*
              config_discovery:
                config_source: { ads: {}, initial_fetch_timeout: 0s, resource_api_version: V3 }
                type_urls: [ envoy.extensions.filters.network.set_filter_state.v3.Config ]
            - name: tcp-5432/*
              config_discovery:
                config_source: { ads: {}, initial_fetch_timeout: 0s, resource_api_version: V3 }
                type_urls: [ envoy.extensions.filters.network.tcp_proxy.v3.TcpProxy ]
          name: tcp-5432/*
      per_connection_buffer_limit_bytes: 32768
      enable_reuse_port: false
      max_connections_to_accept_per_socket_event: 1
    - { <same>: [ tcp-80 ] }
  clusters:
    - { <same>: [ default/app/80 ] }
    - <like>: default/app/80
      name: default/app/80/tcp
      outlier_detection:
        consecutive_5xx: 1
        interval: 1s
        base_ejection_time: 5s
        max_ejection_percent: 50
        max_ejection_time: 30s
      typed_extension_protocol_options: <removed>
    - { <like above>: default/app/80/tcp, name: default/canary/80/tcp }
  endpoints:
    - { <same>: [ default/app/80 ] }
    - cluster_name: default/app/80/tcp
      endpoints: [ { lb_endpoints: [ { endpoint: { address: { socket_address: { address: 192.0.2.1, port_value: 8080 } } } } ] } ]
    - { cluster_name: default/canary/80/tcp, endpoints: [ {} ] }
  extensions:
    - name: choice:tcp-5432/*
      typed_config:
        on_new_connection:
          - object_key: postern.draw
            format_string: { text_format_source: { inline_string: "%UNIQUE_ID%" } }
            factory_key: envoy.string
          - object_key: envoy.tcp_proxy.cluster
            format_string:
              text_format_source:
                inline_string: "%CEL(filter_state['postern.draw'] < b'c0000000' ? 'default/app/80/tcp' : 'default/canary/80/tcp')%"
        "@type": envoy.extensions.filters.network.set_filter_state.v3.Config
    - <same>: [ postern.after_access, postern.before_access, postern.gateway_limit_1s, postern.gateway_limit_3600s, postern.gateway_limit_60s, postern.gateway_limit_86400s, postern.route_limit_1s, postern.route_limit_3600s, postern.route_limit_60s, postern.route_limit_86400s ]
    - name: tcp-5432/*
      typed_config:
        stat_prefix: tcp-5432
        cluster: invalid-backend
        max_connect_attempts: 10
        backoff_options: { base_interval: 0.050s, max_interval: 1s }
        "@type": envoy.extensions.filters.network.tcp_proxy.v3.TcpProxy
