- <changed>: default/main
  routes:
    - <changed>: http-80/routes
      virtual_hosts:
        - { <same>: [ "*" ] }
        - <changed>: app_test
          routes:
            - <changed>: HTTPRoute/default/web/0
              typed_per_filter_config:
                postern.after_access: { config: {}, "@type": envoy.config.route.v3.FilterConfig }
                postern.route_auth_0:
                  xds_matcher:
                    on_no_match:
                      action:
                        name: run
                        typed_config:
                          typed_config:
                            name: envoy.filters.http.ext_authz
                            typed_config:
                              grpc_service: { envoy_grpc: { cluster_name: default/auth/80/h2c, authority: authorization }, timeout: 10s }
                              allowed_headers: { patterns: [ { exact: X-Token, ignore_case: true } ] }
                              validate_mutations: true
                              decoder_header_mutation_rules: {}
                              enable_dynamic_metadata_ingestion: false
                              "@type": envoy.extensions.filters.http.ext_authz.v3.ExtAuthz
                          "@type": envoy.extensions.filters.http.composite.v3.ExecuteFilterAction
                  "@type": envoy.extensions.common.matching.v3.ExtensionWithMatcherPerRoute
  clusters:
    - { <same>: [ default/app/80 ] }
    - <like>: default/app/80
      name: default/auth/80/h2c
      typed_extension_protocol_options:
        envoy.extensions.upstreams.http.v3.HttpProtocolOptions:
          explicit_http_config:
            http2_protocol_options: { max_concurrent_streams: 100, initial_stream_window_size: 131072, initial_connection_window_size: 26214400 }
            http_protocol_options: <removed>
  endpoints: [ { <same>: [ default/app/80 ] }, { cluster_name: default/auth/80/h2c, endpoints: [ {} ] } ]
