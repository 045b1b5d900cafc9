- <changed>: default/main
  routes:
    - <changed>: http-80/routes
      virtual_hosts:
        - { <same>: [ "*" ] }
        - <changed>: app_test
          routes:
            - <changed>: HTTPRoute/default/web/0
              route:
                cluster: default/app/80/retried
                retry_policy:
                  retry_on: connect-failure,refused-stream,reset-before-request,retriable-status-codes
                  num_retries: 3
                  retry_host_predicate:
                    - name: envoy.retry_host_predicates.previous_hosts
                      typed_config: { "@type": envoy.extensions.retry.host.previous_hosts.v3.PreviousHostsPredicate }
                  host_selection_retry_max_attempts: "100"
                  retriable_status_codes: [ 502, 503 ]
                  retry_back_off: { base_interval: 0.100s }
              request_body_buffer_limit: "16777216"
  clusters:
    - <like>: default/app/80
      name: default/app/80/retried
      typed_extension_protocol_options: { envoy.extensions.upstreams.http.v3.HttpProtocolOptions: { retry_policy: <removed> } }
    - { <removed>: [ default/app/80 ] }
  endpoints:
    - cluster_name: default/app/80/retried
      endpoints: [ { lb_endpoints: [ { endpoint: { address: { socket_address: { address: 192.0.2.1, port_value: 8080 } } } } ] } ]
    - { <removed>: [ default/app/80 ] }
