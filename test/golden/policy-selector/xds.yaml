- <changed>: default/main
  routes:
    - <changed>: http-80/routes
      virtual_hosts:
        - { <same>: [ "*" ] }
        - name: admin_test
          domains: [ admin.test, admin.test. ]
          routes:
            - match: { prefix: /, headers: [ { name: :authority, invert_match: true, string_match: { contains: "@" } } ] }
              route: { cluster: default/app/80, timeout: 0s }
              typed_per_filter_config:
                postern.access_1:
                  filter_chain:
                    filters:
                      - name: default/staff+ip/postern.started
                        typed_config:
                          stat_prefix: policy_requests.default.staff.started
                          filter_enabled: { default_value: { numerator: 1000000, denominator: MILLION } }
                          "@type": envoy.extensions.filters.http.local_ratelimit.v3.LocalRateLimit
                      - name: default/staff+ip/postern.ip
                        typed_config:
                          rules:
                            policies:
                              policy:
                                permissions: [ { any: true } ]
                                principals:
                                  - and_ids:
                                      ids:
                                        - or_ids:
                                            ids:
                                              - { remote_ip: { address_prefix: 192.0.2.10, prefix_len: 32 } }
                                              - { remote_ip: { address_prefix: ::ffff:192.0.2.10, prefix_len: 128 } }
                                        - { not_id: { or_ids: { ids: [ { remote_ip: { address_prefix: "::", prefix_len: 128 } } ] } } }
                          "@type": envoy.extensions.filters.http.rbac.v3.RBAC
                      - name: default/staff+ip/postern.passed
                        typed_config:
                          stat_prefix: policy_requests.default.staff.passed
                          filter_enabled: { default_value: { numerator: 1000000, denominator: MILLION } }
                          "@type": envoy.extensions.filters.http.local_ratelimit.v3.LocalRateLimit
                  "@type": envoy.extensions.filters.http.filter_chain.v3.FilterChainConfigPerRoute
              name: HTTPRoute/default/admin/0
          request_body_buffer_limit: "1048576"
        - { <same>: [ app_test ] }
