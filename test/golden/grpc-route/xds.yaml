- <changed>: default/main
  routes:
    - <changed>: http-80/routes
      virtual_hosts:
        - { <same>: [ "*", app_test ] }
        - name: rpc_test
          domains: [ rpc.test, rpc.test. ]
          routes:
            - match:
                prefix: /
                headers: [ { name: :authority, invert_match: true, string_match: { contains: "@" } } ]
                grpc: {}
              route: { cluster: default/app/80/h2c, timeout: 0s }
              name: GRPCRoute/default/rpc/0
            - match:
                prefix: /
                headers:
                  - { name: content-type, string_match: { safe_regex: { regex: application/grpc-web(-text)?(\+proto)? } } }
                  - { name: :authority, invert_match: true, string_match: { contains: "@" } }
              route: { cluster: default/app/80/h2c, timeout: 0s }
              typed_per_filter_config:
                postern.before_access: { config: {}, "@type": envoy.config.route.v3.FilterConfig }
                postern.response_repairs: { name: repair, filter_context: { cors: true }, "@type": envoy.extensions.filters.http.lua.v3.LuaPerRoute }
                envoy.filters.http.cors:
                  allow_origin_string_match: [ { safe_regex: { regex: .+ } } ]
                  allow_methods: POST
                  allow_headers: "*"
                  expose_headers: grpc-status, grpc-message, grpc-status-details-bin, *
                  max_age: "600"
                  allow_credentials: false
                  forward_not_matching_preflights: false
                  "@type": envoy.extensions.filters.http.cors.v3.CorsPolicy
                postern.after_access:
                  filter_chain:
                    filters:
                      - name: postern.hide_path
                        typed_config:
                          default_source_code: <lua>
                          clear_route_cache: false
                          shared_vm_id: postern
                          "@type": envoy.extensions.filters.http.lua.v3.Lua
                      - name: envoy.filters.http.grpc_web
                        typed_config: { "@type": envoy.extensions.filters.http.grpc_web.v3.GrpcWeb }
                      - name: postern.restore_path
                        typed_config:
                          default_source_code: <lua>
                          clear_route_cache: false
                          shared_vm_id: postern
                          "@type": envoy.extensions.filters.http.lua.v3.Lua
                  "@type": envoy.extensions.filters.http.filter_chain.v3.FilterChainConfigPerRoute
              name: GRPCRoute/default/rpc/0
            - <like above>: GRPCRoute/default/rpc/0@1
              match:
                headers:
                  - { name: :method, string_match: { exact: OPTIONS } }
                  - { name: origin, string_match: { safe_regex: { regex: .+ } } }
                  - { name: access-control-request-method, string_match: { safe_regex: { regex: POST } } }
                  - { <same>: [ :authority ] }
                  - { <removed>: [ content-type ] }
              route: { cluster: invalid-backend, cluster_not_found_response_code: INTERNAL_SERVER_ERROR }
              typed_per_filter_config: { postern.after_access: <removed> }
          request_body_buffer_limit: "1048576"
  clusters:
    - { <same>: [ default/app/80 ] }
    - <like>: default/app/80
      name: default/app/80/h2c
      typed_extension_protocol_options:
        envoy.extensions.upstreams.http.v3.HttpProtocolOptions:
          explicit_http_config:
            http2_protocol_options: { max_concurrent_streams: 100, initial_stream_window_size: 131072, initial_connection_window_size: 26214400 }
            http_protocol_options: <removed>
  endpoints:
    - { <same>: [ default/app/80 ] }
    - cluster_name: default/app/80/h2c
      endpoints: [ { lb_endpoints: [ { endpoint: { address: { socket_address: { address: 192.0.2.1, port_value: 8080 } } } } ] } ]
