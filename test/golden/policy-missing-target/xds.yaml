- <changed>: default/main
  routes:
    - <changed>: http-80/routes
      virtual_hosts:
        - { <same>: [ "*" ] }
        - <changed>: app_test
          routes:
            - <changed>: HTTPRoute/default/web/0
              typed_per_filter_config:
                postern.access_1:
                  filter_chain:
                    filters:
                      - name: default/no-rule+ip/postern.started
                        typed_config:
                          stat_prefix: policy_requests.default.no-rule.started
                          filter_enabled: { default_value: { numerator: 1000000, denominator: MILLION } }
                          "@type": envoy.extensions.filters.http.local_ratelimit.v3.LocalRateLimit
                      - name: default/no-rule+ip/postern.ip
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
                                              - { remote_ip: { address_prefix: 192.0.2.0, prefix_len: 24 } }
                                              - { remote_ip: { address_prefix: ::ffff:192.0.2.0, prefix_len: 120 } }
                                        - not_id:
                                            or_ids:
                                              ids:
                                                - { remote_ip: { address_prefix: 192.0.2.7, prefix_len: 32 } }
                                                - { remote_ip: { address_prefix: "::", prefix_len: 128 } }
                                                - { remote_ip: { address_prefix: ::ffff:192.0.2.7, prefix_len: 128 } }
                          "@type": envoy.extensions.filters.http.rbac.v3.RBAC
                      - name: default/no-rule+ip/postern.passed
                        typed_config:
                          stat_prefix: policy_requests.default.no-rule.passed
                          filter_enabled: { default_value: { numerator: 1000000, denominator: MILLION } }
                          "@type": envoy.extensions.filters.http.local_ratelimit.v3.LocalRateLimit
                  "@type": envoy.extensions.filters.http.filter_chain.v3.FilterChainConfigPerRoute
