- <changed>: default/main
  listeners:
    - <changed>: tcp-80
      filter_chains:
        - <changed>: http-80
          filters:
            - <changed>: envoy.filters.network.http_connection_manager
              typed_config:
                http2_protocol_options: { max_concurrent_streams: 20, initial_connection_window_size: 5242880 }
                max_request_headers_kb: 32
                common_http_protocol_options: { max_headers_count: 50 }
