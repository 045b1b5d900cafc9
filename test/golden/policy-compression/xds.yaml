- <changed>: default/main
  routes:
    - <changed>: http-80/routes
      virtual_hosts:
        - { <same>: [ "*" ] }
        - <changed>: app_test
          routes:
            - <changed>: HTTPRoute/default/web/0
              typed_per_filter_config:
                postern.before_access: { config: {}, "@type": envoy.config.route.v3.FilterConfig }
                postern.compression:
                  xds_matcher:
                    on_no_match:
                      action:
                        name: run
                        typed_config:
                          filter_chain:
                            typed_config:
                              - name: zstd
                                typed_config:
                                  compressor_library: { name: zstd, typed_config: { "@type": envoy.extensions.compression.zstd.compressor.v3.Zstd } }
                                  response_direction_config:
                                    common_config: { min_content_length: 256, content_type: [ text/html ] }
                                    uncompressible_response_codes: [ 206 ]
                                    weaken_etag_on_compress: true
                                  choose_first: true
                                  "@type": envoy.extensions.filters.http.compressor.v3.Compressor
                              - <like above>: zstd
                                name: gzip
                                typed_config:
                                  compressor_library: { name: gzip, typed_config: { "@type": envoy.extensions.compression.gzip.compressor.v3.Gzip } }
                                  choose_first: <removed>
                          "@type": envoy.extensions.filters.http.composite.v3.ExecuteFilterAction
                  "@type": envoy.extensions.common.matching.v3.ExtensionWithMatcherPerRoute
