- <changed>: default/main
  listeners:
    - <like>: policy:default:policy+ip
      name: policy:default:policy+jwt
      filter_chains:
        - <changed>: "@0"
          filters:
            - <changed>: envoy.filters.network.http_connection_manager
              typed_config:
                http_filters:
                  - name: policy:default:policy+jwt
                    config_discovery:
                      config_source: { ads: {}, initial_fetch_timeout: 0s, resource_api_version: V3 }
                      type_urls: [ envoy.extensions.filters.http.filter_chain.v3.FilterChainConfig ]
                  - { <same>: [ envoy.filters.http.router ] }
                  - { <removed>: [ policy:default:policy+ip ] }
    - { <same>: [ tcp-80 ] }
    - { <removed>: [ policy:default:policy+ip ] }
  routes:
    - <changed>: http-80
      virtual_hosts:
        - { <same>: [ "*" ] }
        - <changed>: app_test
          routes:
            - <changed>: HTTPRoute/default/web/0
              typed_per_filter_config:
                postern.check_0: { check_settings: { http_service: { server_uri: { cluster: policy:default:policy+jwt } } } }
  clusters:
    - { <same>: [ default/app/80 ] }
    - <like>: policy:default:policy+ip
      name: policy:default:policy+jwt
      load_assignment:
        cluster_name: policy:default:policy+jwt
        endpoints:
          - <changed>: "@0"
            lb_endpoints:
              - <changed>: "@0"
                endpoint: { address: { envoy_internal_address: { server_listener_name: policy:default:policy+jwt } } }
    - { <removed>: [ policy:default:policy+ip ] }
  extensions:
    - name: policy:default:policy+jwt
      typed_config:
        default_filter_chain:
          filters:
            - name: postern.entrance
              typed_config:
                default_source_code: <lua>
                clear_route_cache: false
                filter_context: { identity: [], exempt: [], loginPaths: [] }
                shared_vm_id: postern
                "@type": envoy.extensions.filters.http.lua.v3.Lua
            - name: postern.jwt_find
              typed_config:
                default_source_code: <lua>
                clear_route_cache: false
                filter_context: { isRemote: false }
                shared_vm_id: postern
                "@type": envoy.extensions.filters.http.lua.v3.Lua
            - name: postern.jwt
              typed_config:
                providers:
                  jwt:
                    issuer: https://issuer.test
                    audiences: [ shop ]
                    local_jwks: "[redacted]"
                    forward: true
                    from_headers: [ { name: authorization, value_prefix: "Bearer " } ]
                    payload_in_metadata: jwt
                    jwt_cache_config: {}
                    failed_status_in_metadata: failure
                    normalize_payload_in_metadata: { space_delimited_claims: [ scope ] }
                    require_expiration: true
                rules: [ { match: { prefix: / }, requires: { provider_name: jwt } } ]
                "@type": envoy.extensions.filters.http.jwt_authn.v3.JwtAuthentication
            - name: postern.jwt_claims
              typed_config:
                rules:
                  policies:
                    policy:
                      permissions: [ { any: true } ]
                      principals:
                        - and_ids:
                            ids:
                              - and_ids:
                                  ids:
                                    - or_ids:
                                        ids:
                                          - sourced_metadata:
                                              metadata_matcher:
                                                filter: envoy.filters.http.jwt_authn
                                                path: [ { key: jwt }, { key: aud } ]
                                                value: { string_match: { exact: shop } }
                                          - sourced_metadata:
                                              metadata_matcher:
                                                filter: envoy.filters.http.jwt_authn
                                                path: [ { key: jwt }, { key: aud } ]
                                                value: { list_match: { one_of: { string_match: { exact: shop } } } }
                "@type": envoy.extensions.filters.http.rbac.v3.RBAC
            - name: postern.exit
              typed_config:
                default_source_code: <lua>
                clear_route_cache: false
                filter_context: { identity: [], asks: false }
                shared_vm_id: postern
                "@type": envoy.extensions.filters.http.lua.v3.Lua
        "@type": envoy.extensions.filters.http.filter_chain.v3.FilterChainConfig
    - { <same>: [ postern.filters ] }
    - { <removed>: [ policy:default:policy+ip ] }
