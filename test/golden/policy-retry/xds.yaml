- <changed>: default/main
  routes:
    - <changed>: http-80/routes
      virtual_hosts:
        - { <same>: [ "*" ] }
        - <changed>: app_test
          routes:
            - <changed>: HTTPRoute/default/web/0
              match:
                headers: [ { name: :method, string_match: { safe_regex: { regex: POST|PATCH|LOCK } } }, { <same>: [ :authority ] } ]
              route:
                cluster: default/app/80/retried
                retry_policy:
                  retry_on: connect-failure,refused-stream,reset-before-request
                  num_retries: 2
                  retry_host_predicate:
                    - name: envoy.retry_host_predicates.previous_hosts
                      typed_config: { "@type": envoy.extensions.retry.host.previous_hosts.v3.PreviousHostsPredicate }
                  host_selection_retry_max_attempts: "100"
                  retry_back_off: { base_interval: 0.001s, max_interval: 0.250s }
              request_body_buffer_limit: "16777216"
            - <like above>: HTTPRoute/default/web/0@0
              match: { headers: [ { <same>: [ :authority ] }, { <removed>: [ :method ] } ] }
              route:
                retry_policy:
                  retry_on: connect-failure,refused-stream,reset-before-request,retriable-status-codes
                  retriable_status_codes: [ 502 ]
                  retry_back_off: <removed>
  clusters:
    - <like>: default/app/80
      name: default/app/80/retried
      typed_extension_protocol_options: { envoy.extensions.upstreams.http.v3.HttpProtocolOptions: { retry_policy: <removed> } }
    - { <removed>: [ default/app/80 ] }
  endpoints:
    - cluster_name: default/app/80/retried
      endpoints: [ { lb_endpoints: [ { endpoint: { address: { socket_address: { address: 192.0.2.1, port_value: 8080 } } } } ] } ]
    - { <removed>: [ default/app/80 ] }
