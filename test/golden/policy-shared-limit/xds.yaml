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
                      - name: default/policy+limits/postern.rate_limit_headers
                        typed_config:
                          default_source_code: <lua>
                          clear_route_cache: false
                          shared_vm_id: postern
                          "@type": envoy.extensions.filters.http.lua.v3.Lua
                      - { <same>: [ default/policy+limits/postern.started, default/policy+limits/postern.limits ] }
                postern.access_2:
                  filter_chain:
                    filters:
                      - { <same>: [ default/policy+limits/postern.limits_done, default/policy+limits/postern.handed_over ] }
                      - <changed>: default/policy+limits/postern.check
                        typed_config:
                          http_service:
                            authorization_response:
                              allowed_client_headers: { patterns: [ { <same>: [ "@0", "@1", "@2", "@3", "@4" ] }, { exact: x-postern-rate-limit, ignore_case: true } ] }
                              allowed_client_headers_on_success: { patterns: [ { <same>: [ "@0" ] }, { exact: x-postern-rate-limit, ignore_case: true } ] }
  clusters: [ { <same>: [ default/app/80 ] }, { name: limit-service }, { <same>: [ policy:default:policy+limits ] } ]
  extensions:
    - <same>: [ policy:default:policy+limits, policy:default:policy+limits/address-0, policy:default:policy+limits/address-1, policy:default:policy+limits/address-2, policy:default:policy+limits/address-3 ]
    - <changed>: policy:default:policy+limits/header-0
      typed_config:
        default_filter_chain:
          filters:
            - <changed>: postern.rate_key
              typed_config: { filter_context: { header: x-postern-user, fallback: x-postern-earlier-user, isWhole: true } }
            - <like>: postern.rate_limit
              name: postern.flood_guard
              typed_config:
                token_bucket: { max_tokens: 2000, tokens_per_fill: 18000 }
                response_headers_to_add: [ { header: { key: x-postern-rate-limit, value: 1000 0 4 } }, { <same>: [ "@0" ] } ]
                descriptors:
                  - { <changed>: "@0", token_bucket: { max_tokens: 2000, tokens_per_fill: 18000 } }
                  - { <changed>: "@1", token_bucket: { max_tokens: 2000, tokens_per_fill: 18000 } }
                  - { <changed>: "@2", token_bucket: { max_tokens: 2000, tokens_per_fill: 18000 } }
            - <like>: postern.rate_limit
              name: postern.shared_limit
              typed_config:
                domain: '{"gateway":"default/main","namespace":"default","name":"policy/3600//user//0","requests":1000,"seconds":3600,"burst":1000}'
                rate_limit_service:
                  grpc_service:
                    envoy_grpc: { cluster_name: limit-service }
                    initial_metadata: [ { key: authorization, value: "Bearer " } ]
                  transport_api_version: V3
                response_headers_to_add: [ { <changed>: "@0", header: { value: request_rate_limited } } ]
                "@type": envoy.extensions.filters.http.ratelimit.v3.RateLimit
                stat_prefix: <removed>
                token_bucket: <removed>
                filter_enabled: <removed>
                filter_enforced: <removed>
                descriptors: <removed>
                always_consume_default_token_bucket: <removed>
                max_dynamic_descriptors: <removed>
                enable_retry_after_header: <removed>
            - <changed>: postern.rate_limit
              typed_config: { response_headers_to_add: [ { header: { key: x-postern-rate-limit, value: 1000 0 4 } }, { <same>: [ "@0" ] } ] }
    - <same>: [ policy:default:policy+limits/header-1, policy:default:policy+limits/header-2, policy:default:policy+limits/header-3, postern.after_access, postern.before_access, postern.gateway_limit_1s, postern.gateway_limit_3600s, postern.gateway_limit_60s, postern.gateway_limit_86400s, postern.route_limit_1s, postern.route_limit_3600s, postern.route_limit_60s, postern.route_limit_86400s ]
