- <changed>: default/main
  routes:
    - <changed>: http-80/routes
      virtual_hosts:
        - <changed>: "*"
          routes:
            - { <same>: [ "@0" ] }
            - <changed>: Gateway/default/main/http
              request_headers_to_add: [ { header: { key: X-Level, value: listener }, append_action: OVERWRITE_IF_EXISTS_OR_ADD } ]
          typed_per_filter_config:
            postern.trailers:
              mutations: { request_trailers_mutations: [ { remove: x-level } ] }
              "@type": envoy.extensions.filters.http.header_mutation.v3.HeaderMutationPerRoute
        - <changed>: app_test
          routes:
            - match: { prefix: /, headers: [ { name: :authority, invert_match: true, string_match: { contains: "@" } } ] }
              route: { cluster: default/app/80/1ae0dceb5afc, timeout: 0s, idle_timeout: 180s }
              request_headers_to_add:
                - { header: { key: X-Level, value: listener }, append_action: OVERWRITE_IF_EXISTS_OR_ADD }
                - { header: { key: X-Level, value: rule } }
              typed_per_filter_config:
                postern.access_1:
                  filter_chain:
                    filters:
                      - name: default/route+ip/postern.started
                        typed_config:
                          stat_prefix: policy_requests.default.route.started
                          filter_enabled: { default_value: { numerator: 1000000, denominator: MILLION } }
                          "@type": envoy.extensions.filters.http.local_ratelimit.v3.LocalRateLimit
                      - name: default/route+ip/postern.ip
                        typed_config:
                          rules:
                            policies:
                              policy:
                                permissions: [ { any: true } ]
                                principals:
                                  - not_id:
                                      or_ids:
                                        ids:
                                          - { remote_ip: { address_prefix: 192.0.2.8, prefix_len: 32 } }
                                          - { remote_ip: { address_prefix: ::ffff:192.0.2.8, prefix_len: 128 } }
                          "@type": envoy.extensions.filters.http.rbac.v3.RBAC
                      - name: default/route+ip/postern.passed
                        typed_config:
                          stat_prefix: policy_requests.default.route.passed
                          filter_enabled: { default_value: { numerator: 1000000, denominator: MILLION } }
                          "@type": envoy.extensions.filters.http.local_ratelimit.v3.LocalRateLimit
                  "@type": envoy.extensions.filters.http.filter_chain.v3.FilterChainConfigPerRoute
              name: HTTPRoute/default/web/main
            - { <removed>: [ HTTPRoute/default/web/0 ] }
          typed_per_filter_config:
            postern.trailers:
              mutations: { request_trailers_mutations: [ { remove: x-level } ] }
              "@type": envoy.extensions.filters.http.header_mutation.v3.HeaderMutationPerRoute
  clusters:
    - { <like>: default/app/80, name: default/app/80/1ae0dceb5afc, connect_timeout: 1s }
    - { <removed>: [ default/app/80 ] }
  endpoints:
    - cluster_name: default/app/80/1ae0dceb5afc
      endpoints: [ { lb_endpoints: [ { endpoint: { address: { socket_address: { address: 192.0.2.1, port_value: 8080 } } } } ] } ]
    - { <removed>: [ default/app/80 ] }
