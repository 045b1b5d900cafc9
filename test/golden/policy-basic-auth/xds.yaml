- <changed>: default/main
  routes:
    - <changed>: http-80/routes
      virtual_hosts:
        - { <same>: [ "*" ] }
        - <changed>: app_test
          routes:
            - <changed>: HTTPRoute/default/web/0
              request_headers_to_remove: [ authorization ]
              typed_per_filter_config:
                postern.access_1:
                  filter_chain:
                    filters:
                      - name: default/policy+basicAuth/postern.started
                        typed_config:
                          stat_prefix: policy_requests.default.policy.started
                          filter_enabled: { default_value: { numerator: 1000000, denominator: MILLION } }
                          "@type": envoy.extensions.filters.http.local_ratelimit.v3.LocalRateLimit
                      - name: default/policy+basicAuth/postern.basic_auth
                        typed_config:
                          users: "[redacted]"
                          forward_username_header: x-postern-user
                          realm: Staff
                          "@type": envoy.extensions.filters.http.basic_auth.v3.BasicAuth
                      - name: default/policy+basicAuth/postern.basic_auth_user
                        typed_config:
                          request_rules:
                            - header: x-postern-user
                              on_header_present: { metadata_namespace: envoy.filters.http.ext_authz, key: x-postern-user }
                              remove: true
                          "@type": envoy.extensions.filters.http.header_to_metadata.v3.Config
                      - name: default/policy+basicAuth/postern.passed
                        typed_config:
                          stat_prefix: policy_requests.default.policy.passed
                          filter_enabled: { default_value: { numerator: 1000000, denominator: MILLION } }
                          "@type": envoy.extensions.filters.http.local_ratelimit.v3.LocalRateLimit
                      - <removed>: [ default/policy+ip/postern.started, default/policy+ip/postern.ip, default/policy+ip/postern.passed ]
          typed_per_filter_config:
            postern.trailers:
              mutations: { request_trailers_mutations: [ { remove: authorization } ] }
              "@type": envoy.extensions.filters.http.header_mutation.v3.HeaderMutationPerRoute
