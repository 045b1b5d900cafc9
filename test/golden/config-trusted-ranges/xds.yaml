- <changed>: default/main
  listeners:
    - <changed>: tcp-80
      filter_chains:
        - { <same>: [ http-80 ] }
        - <like>: http-80
          filter_chain_match:
            source_prefix_ranges: [ { address_prefix: 198.51.100.0, prefix_len: 24 }, { address_prefix: ::ffff:198.51.100.0, prefix_len: 120 } ]
          filters:
            - <changed>: envoy.filters.network.http_connection_manager
              typed_config:
                use_remote_address: false
                original_ip_detection_extensions:
                  - name: envoy.http.original_ip_detection.xff
                    typed_config:
                      xff_trusted_cidrs:
                        cidrs: [ { address_prefix: 198.51.100.0, prefix_len: 24 }, { address_prefix: ::ffff:198.51.100.0, prefix_len: 120 } ]
                      skip_xff_append: false
                      "@type": envoy.extensions.http.original_ip_detection.xff.v3.XffConfig
                  - name: envoy.http.original_ip_detection.custom_header
                    typed_config:
                      header_name: x-envoy-ip-tags
                      "@type": envoy.extensions.http.original_ip_detection.custom_header.v3.CustomHeaderConfig
                early_header_mutation_extensions:
                  - <changed>: envoy.http.early_header_mutation.header_mutation
                    typed_config:
                      mutations:
                        - { <changed>: "@0", remove: x-envoy-decorator-operation, remove_on_match: <removed> }
                        - { remove: x-envoy-downstream-service-cluster }
                        - { remove: x-envoy-downstream-service-node }
                        - { remove: x-envoy-external-address }
                        - { remove: x-envoy-original-host }
                        - { remove: x-envoy-original-path }
                        - { remove: x-envoy-ip-tags }
                        - append:
                            header:
                              key: x-forwarded-for
                              value: "%CEL(request.headers['x-forwarded-for'].matches(r'^\\C*(?:,\\C*){20}') ? re.extract(request.headers['x-forwarded-for'], r'^\\C*,(\\C*(?:,\\C*){7})$', r'\\1') : '')%"
                            append_action: OVERWRITE_IF_EXISTS_OR_ADD
                        - append:
                            header:
                              key: x-forwarded-for
                              value: "%CEL(request.headers['x-forwarded-for'].matches(r'^(\\C*,)?\\s*(?:([\\d.:fF]+\\.\\d+):\\d+|\\[([\\w.:]+)\\](?::\\d+)?)\\s*(,\\C*)?$') ? re.extract(request.headers['x-forwarded-for'], r'^(\\C*,)?\\s*(?:([\\d.:fF]+\\.\\d+):\\d+|\\[([\\w.:]+)\\](?::\\d+)?)\\s*(,\\C*)?$', r'\\1\\2\\3\\4') : '')%"
                            append_action: OVERWRITE_IF_EXISTS_OR_ADD
                        - { <like above>: "@8" }
                        - { <like above>: "@8" }
                        - { <like above>: "@8" }
                        - { <like above>: "@8" }
                        - { <like above>: "@8" }
                        - append:
                            header:
                              key: x-envoy-ip-tags
                              value: "%CEL(request.headers['x-forwarded-for'].matches(r'^\\C*(?:,\\C*){0}') ? '::' : '')%"
                            append_action: OVERWRITE_IF_EXISTS_OR_ADD
          name: http-80/trusted
  routes:
    - <changed>: http-80/routes
      request_headers_to_add:
        - header: { key: x-envoy-external-address, value: "%DOWNSTREAM_REMOTE_ADDRESS_WITHOUT_PORT%" }
          append_action: ADD_IF_ABSENT
