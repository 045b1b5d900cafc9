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
                inline_cluster_specifier_plugin:
                  extension:
                    name: envoy.router.cluster_specifier_plugin.priority_group
                    typed_config:
                      priority_groups:
                        - { name: "0", clusters: [ { cluster_name: default/app/80/h2c/upgrade-h2c, weight: 1 } ] }
                        - { name: "1", clusters: [ { cluster_name: default/app/80/h2c/upgrade-http1, weight: 1 } ] }
                        - { name: "2", clusters: [ { cluster_name: default/app/80/h2c/upgrade-h2c, weight: 1 } ] }
                        - { name: "3", clusters: [ { cluster_name: default/app/80/h2c/upgrade-http1, weight: 1 } ] }
                        - { name: "4", clusters: [ { cluster_name: default/app/80/h2c/upgrade-h2c, weight: 1 } ] }
                      "@type": envoy.extensions.router.cluster_specifiers.priority_group.v3.PriorityGroupClusterSpecifier
                cluster: <removed>
            - match: { prefix: /, headers: [ { name: :authority, invert_match: true, string_match: { contains: "@" } } ] }
              route: { cluster: default/app/80/h2c, timeout: 0s }
              name: HTTPRoute/default/web/0
  clusters:
    - <like>: default/app/80
      name: default/app/80/h2c
      typed_extension_protocol_options:
        envoy.extensions.upstreams.http.v3.HttpProtocolOptions:
          explicit_http_config:
            http2_protocol_options: { max_concurrent_streams: 100, initial_stream_window_size: 131072, initial_connection_window_size: 26214400 }
            http_protocol_options: <removed>
    - <like above>: default/app/80/h2c
      name: default/app/80/h2c/upgrade-h2c
      typed_extension_protocol_options: { envoy.extensions.upstreams.http.v3.HttpProtocolOptions: { retry_policy: <removed> } }
    - <like>: default/app/80
      name: default/app/80/h2c/upgrade-http1
      typed_extension_protocol_options: { envoy.extensions.upstreams.http.v3.HttpProtocolOptions: { retry_policy: <removed> } }
    - { <removed>: [ default/app/80 ] }
  endpoints:
    - cluster_name: default/app/80/h2c
      endpoints: [ { lb_endpoints: [ { endpoint: { address: { socket_address: { address: 192.0.2.1, port_value: 8080 } } } } ] } ]
    - cluster_name: default/app/80/h2c/upgrade-h2c
      endpoints: [ { lb_endpoints: [ { endpoint: { address: { socket_address: { address: 192.0.2.1, port_value: 8080 } } } } ] } ]
    - cluster_name: default/app/80/h2c/upgrade-http1
      endpoints: [ { lb_endpoints: [ { endpoint: { address: { socket_address: { address: 192.0.2.1, port_value: 8080 } } } } ] } ]
    - { <removed>: [ default/app/80 ] }
