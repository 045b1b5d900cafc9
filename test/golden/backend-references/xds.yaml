- <changed>: default/main
  routes:
    - <changed>: http-80/routes
      virtual_hosts:
        - { <same>: [ "*" ] }
        - <changed>: app_test
          routes:
            - <changed>: HTTPRoute/default/web/0
              match: { headers: [ { <same>: [ :authority ] }, { name: upgrade, present_match: true } ] }
              route:
                retry_policy:
                  retry_on: connect-failure,refused-stream,reset-before-request,retriable-status-codes,reset
                  num_retries: 4
                  retry_host_predicate:
                    - name: envoy.retry_host_predicates.previous_hosts
                      typed_config: { "@type": envoy.extensions.retry.host.previous_hosts.v3.PreviousHostsPredicate }
                  host_selection_retry_max_attempts: "100"
                  retriable_status_codes: [ 405, 501 ]
                  refresh_cluster_on_retry: true
                cluster_not_found_response_code: INTERNAL_SERVER_ERROR
                inline_cluster_specifier_plugin:
                  extension:
                    name: envoy.router.cluster_specifier_plugin.priority_group
                    typed_config:
                      priority_groups:
                        - name: "0"
                          clusters:
                            - { cluster_name: default/app/80, weight: 5 }
                            - { cluster_name: invalid-backend, weight: 1 }
                            - { cluster_name: invalid-backend, weight: 1 }
                            - { cluster_name: other/granted/80/h2c/upgrade-h2c, weight: 1 }
                            - { cluster_name: invalid-backend, weight: 1 }
                            - { cluster_name: invalid-backend, weight: 1 }
                        - name: "1"
                          clusters:
                            - { cluster_name: default/app/80, weight: 5 }
                            - { cluster_name: invalid-backend, weight: 1 }
                            - { cluster_name: invalid-backend, weight: 1 }
                            - { cluster_name: other/granted/80/h2c/upgrade-http1, weight: 1 }
                            - { cluster_name: invalid-backend, weight: 1 }
                            - { cluster_name: invalid-backend, weight: 1 }
                        - name: "2"
                          clusters:
                            - { cluster_name: default/app/80, weight: 5 }
                            - { cluster_name: invalid-backend, weight: 1 }
                            - { cluster_name: invalid-backend, weight: 1 }
                            - { cluster_name: other/granted/80/h2c/upgrade-h2c, weight: 1 }
                            - { cluster_name: invalid-backend, weight: 1 }
                            - { cluster_name: invalid-backend, weight: 1 }
                        - name: "3"
                          clusters:
                            - { cluster_name: default/app/80, weight: 5 }
                            - { cluster_name: invalid-backend, weight: 1 }
                            - { cluster_name: invalid-backend, weight: 1 }
                            - { cluster_name: other/granted/80/h2c/upgrade-http1, weight: 1 }
                            - { cluster_name: invalid-backend, weight: 1 }
                            - { cluster_name: invalid-backend, weight: 1 }
                        - name: "4"
                          clusters:
                            - { cluster_name: default/app/80, weight: 5 }
                            - { cluster_name: invalid-backend, weight: 1 }
                            - { cluster_name: invalid-backend, weight: 1 }
                            - { cluster_name: other/granted/80/h2c/upgrade-h2c, weight: 1 }
                            - { cluster_name: invalid-backend, weight: 1 }
                            - { cluster_name: invalid-backend, weight: 1 }
                      "@type": envoy.extensions.router.cluster_specifiers.priority_group.v3.PriorityGroupClusterSpecifier
                cluster: <removed>
            - match: { prefix: /, headers: [ { name: :authority, invert_match: true, string_match: { contains: "@" } } ] }
              route:
                weighted_clusters:
                  clusters:
                    - { name: default/app/80, weight: 5 }
                    - { name: invalid-backend, weight: 1 }
                    - { name: invalid-backend, weight: 1 }
                    - { name: other/granted/80/h2c, weight: 1 }
                    - { name: invalid-backend, weight: 1 }
                    - { name: invalid-backend, weight: 1 }
                timeout: 0s
                cluster_not_found_response_code: INTERNAL_SERVER_ERROR
              name: HTTPRoute/default/web/0
  clusters:
    - { <same>: [ default/app/80 ] }
    - <like>: default/app/80
      name: other/granted/80/h2c
      typed_extension_protocol_options:
        envoy.extensions.upstreams.http.v3.HttpProtocolOptions:
          explicit_http_config:
            http2_protocol_options: { max_concurrent_streams: 100, initial_stream_window_size: 131072, initial_connection_window_size: 26214400 }
            http_protocol_options: <removed>
    - <like above>: other/granted/80/h2c
      name: other/granted/80/h2c/upgrade-h2c
      typed_extension_protocol_options: { envoy.extensions.upstreams.http.v3.HttpProtocolOptions: { retry_policy: <removed> } }
    - <like>: default/app/80
      name: other/granted/80/h2c/upgrade-http1
      typed_extension_protocol_options: { envoy.extensions.upstreams.http.v3.HttpProtocolOptions: { retry_policy: <removed> } }
  endpoints:
    - { <same>: [ default/app/80 ] }
    - { cluster_name: other/granted/80/h2c, endpoints: [ {} ] }
    - { cluster_name: other/granted/80/h2c/upgrade-h2c, endpoints: [ {} ] }
    - { cluster_name: other/granted/80/h2c/upgrade-http1, endpoints: [ {} ] }
