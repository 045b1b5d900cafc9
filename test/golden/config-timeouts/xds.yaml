- <changed>: default/main
  listeners:
    - { <changed>: tcp-5432, listener_filters_timeout: 1s }
    - <changed>: tcp-80
      filter_chains:
        - <changed>: http-80
          filters:
            - <changed>: envoy.filters.network.http_connection_manager
              typed_config:
                stream_idle_timeout: 3s
                delayed_close_timeout: 6s
                common_http_protocol_options: { idle_timeout: 4s, max_connection_duration: 5s }
                request_headers_timeout: 2s
                http1_safe_max_connection_duration: true
      listener_filters_timeout: 1s
  extensions:
    - <same>: [ choice:tcp-5432/*, postern.after_access, postern.before_access, postern.gateway_limit_1s, postern.gateway_limit_3600s, postern.gateway_limit_60s, postern.gateway_limit_86400s, postern.route_limit_1s, postern.route_limit_3600s, postern.route_limit_60s, postern.route_limit_86400s ]
    - { <changed>: tcp-5432/*, typed_config: { idle_timeout: 7s } }
