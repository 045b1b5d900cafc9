- <changed>: default/main
  clusters:
    - { <same>: [ default/app/80 ] }
    - <like>: default/app/80
      name: default/issuer/80/keys
      typed_extension_protocol_options:
        envoy.extensions.upstreams.http.v3.HttpProtocolOptions:
          http_filters:
            - name: postern.jwks_store
              typed_config:
                default_source_code: <lua>
                clear_route_cache: false
                filter_context: {}
                shared_vm_id: postern
                "@type": envoy.extensions.filters.http.lua.v3.Lua
            - name: envoy.filters.http.upstream_codec
              typed_config: { "@type": envoy.extensions.filters.http.upstream_codec.v3.UpstreamCodec }
    - name: jwks-cache
      circuit_breakers:
        thresholds: [ { max_connections: 1000000, max_pending_requests: 1000000, max_requests: 1000000, max_retries: 1000000 } ]
      load_assignment:
        cluster_name: jwks-cache
        endpoints:
          - { lb_endpoints: [ { endpoint: { address: { envoy_internal_address: { server_listener_name: jwks-cache } } } } ] }
      typed_extension_protocol_options:
        envoy.extensions.upstreams.http.v3.HttpProtocolOptions:
          explicit_http_config: { http_protocol_options: {} }
          http_filters:
            - name: postern.jwks_cache
              typed_config:
                default_source_code: <lua>
                clear_route_cache: false
                filter_context: { answers: true }
                shared_vm_id: postern
                "@type": envoy.extensions.filters.http.lua.v3.Lua
            - name: envoy.filters.http.upstream_codec
              typed_config: { "@type": envoy.extensions.filters.http.upstream_codec.v3.UpstreamCodec }
          retry_policy:
            retry_on: connect-failure,reset
            num_retries: 1000
            retry_back_off: { base_interval: 0.020s, max_interval: 0.250s }
          "@type": envoy.extensions.upstreams.http.v3.HttpProtocolOptions
    - { <same>: [ policy:default:policy+jwt ] }
  endpoints: [ { <same>: [ default/app/80 ] }, { cluster_name: default/issuer/80/keys, endpoints: [ {} ] } ]
  extensions:
    - <changed>: policy:default:policy+jwt
      typed_config:
        default_filter_chain:
          filters:
            - { <same>: [ postern.entrance ] }
            - { <changed>: postern.jwt_find, typed_config: { filter_context: { isRemote: true } } }
            - <changed>: postern.jwt
              typed_config:
                providers:
                  jwt:
                    remote_jwks:
                      http_uri:
                        uri: http://issuer.test/e4c1c8c41f659eee9afaefc5c732d1747f78749a9840903527e059a62089797a/default%2Fissuer%2F80%2Fkeys/keys
                        cluster: jwks-cache
                        timeout: 10s
                      cache_duration: 8s
                      async_fetch: { fast_listener: true, failed_refetch_duration: 3s }
                    local_jwks: <removed>
                    jwt_cache_config: <removed>
            - { <same>: [ postern.jwt_claims, postern.exit ] }
    - { <same>: [ postern.filters ] }
