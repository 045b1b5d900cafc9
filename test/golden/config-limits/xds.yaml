- <changed>: default/main
  listeners:
    - <changed>: tcp-80
      filter_chains:
        - <changed>: http-80
          filters:
            - name: envoy.filters.network.connection_limit
              typed_config:
                stat_prefix: http-80
                max_connections: "1000"
                "@type": envoy.extensions.filters.network.connection_limit.v3.ConnectionLimit
            - <changed>: envoy.filters.network.http_connection_manager
              typed_config:
                http2_protocol_options: { max_concurrent_streams: 10, initial_stream_window_size: 262144, initial_connection_window_size: 5242880 }
                max_request_headers_kb: 32
                common_http_protocol_options: { max_headers_count: 50 }
  clusters:
    - <changed>: default/app/80
      typed_extension_protocol_options:
        envoy.extensions.upstreams.http.v3.HttpProtocolOptions: { common_http_protocol_options: { max_headers_count: 60, max_response_headers_kb: 64 } }
