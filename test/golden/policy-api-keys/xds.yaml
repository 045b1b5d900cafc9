- <changed>: default/main
  routes:
    - <changed>: http-80/routes
      virtual_hosts:
        - { <same>: [ "*" ] }
        - <changed>: app_test
          routes:
            - <changed>: HTTPRoute/default/web/0
              request_headers_to_remove: [ x-key ]
              typed_per_filter_config:
                postern.access_1:
                  filter_chain:
                    filters:
                      - name: default/policy+apiKeys/postern.started
                        typed_config:
                          stat_prefix: policy_requests.default.policy.started
                          filter_enabled: { default_value: { numerator: 1000000, denominator: MILLION } }
                          "@type": envoy.extensions.filters.http.local_ratelimit.v3.LocalRateLimit
                      - name: default/policy+apiKeys/postern.identity
                        typed_config:
                          mutations: { request_mutations: [ { remove: x-client } ] }
                          "@type": envoy.extensions.filters.http.header_mutation.v3.HeaderMutation
                      - name: default/policy+apiKeys/postern.api_keys
                        typed_config:
                          credentials: "[redacted]"
                          key_sources: [ { header: X-Key } ]
                          forwarding: { header: X-Client }
                          "@type": envoy.extensions.filters.http.api_key_auth.v3.ApiKeyAuth
                      - name: default/policy+apiKeys/postern.api_keys_user
                        typed_config:
                          request_rules:
                            - header: X-Client
                              on_header_present: { metadata_namespace: envoy.filters.http.ext_authz, key: x-postern-user }
                          "@type": envoy.extensions.filters.http.header_to_metadata.v3.Config
                      - name: default/policy+apiKeys/postern.passed
                        typed_config:
                          stat_prefix: policy_requests.default.policy.passed
                          filter_enabled: { default_value: { numerator: 1000000, denominator: MILLION } }
                          "@type": envoy.extensions.filters.http.local_ratelimit.v3.LocalRateLimit
                      - <removed>: [ default/policy+ip/postern.started, default/policy+ip/postern.ip, default/policy+ip/postern.passed ]
          typed_per_filter_config:
            postern.trailers:
              mutations: { request_trailers_mutations: [ { remove: x-key }, { remove: x-client } ] }
              "@type": envoy.extensions.filters.http.header_mutation.v3.HeaderMutationPerRoute
