- <changed>: default/main
  listeners:
    - <like>: policy:default:policy+ip
      name: policy:default:policy+apiKeys
      filter_chains:
        - <changed>: "@0"
          filters:
            - <changed>: envoy.filters.network.http_connection_manager
              typed_config:
                http_filters:
                  - name: policy:default:policy+apiKeys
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
              request_headers_to_remove: [ x-key ]
              typed_per_filter_config:
                postern.check_0:
                  check_settings:
                    http_service:
                      server_uri: { cluster: policy:default:policy+apiKeys }
                      authorization_response: { allowed_upstream_headers: { patterns: [ { exact: x-client, ignore_case: true } ] } }
          typed_per_filter_config:
            postern.trailers:
              mutations: { request_trailers_mutations: [ { remove: x-key }, { remove: x-client } ] }
              "@type": envoy.extensions.filters.http.header_mutation.v3.HeaderMutationPerRoute
  clusters:
    - { <same>: [ default/app/80 ] }
    - <like>: policy:default:policy+ip
      name: policy:default:policy+apiKeys
      load_assignment:
        cluster_name: policy:default:policy+apiKeys
        endpoints:
          - <changed>: "@0"
            lb_endpoints:
              - <changed>: "@0"
                endpoint: { address: { envoy_internal_address: { server_listener_name: policy:default:policy+apiKeys } } }
    - { <removed>: [ policy:default:policy+ip ] }
  extensions:
    - name: policy:default:policy+apiKeys
      typed_config:
        default_filter_chain:
          filters:
            - name: postern.entrance
              typed_config:
                default_source_code: <lua>
                clear_route_cache: false
                filter_context: { identity: [ x-client ], exempt: [], loginPaths: [] }
                shared_vm_id: postern
                "@type": envoy.extensions.filters.http.lua.v3.Lua
            - name: postern.api_keys
              typed_config:
                credentials: "[redacted]"
                key_sources: [ { header: X-Key } ]
                forwarding: { header: X-Client }
                "@type": envoy.extensions.filters.http.api_key_auth.v3.ApiKeyAuth
            - name: postern.exit
              typed_config:
                default_source_code: <lua>
                clear_route_cache: false
                filter_context: { identity: [ x-client ], asks: false }
                shared_vm_id: postern
                "@type": envoy.extensions.filters.http.lua.v3.Lua
        "@type": envoy.extensions.filters.http.filter_chain.v3.FilterChainConfig
    - { <same>: [ postern.filters ] }
    - { <removed>: [ policy:default:policy+ip ] }
