- <changed>: default/main
  listeners:
    - <like>: policy:default:policy+ip
      name: policy:default:policy+basicAuth
      filter_chains:
        - <changed>: "@0"
          filters:
            - <changed>: envoy.filters.network.http_connection_manager
              typed_config:
                http_filters:
                  - name: policy:default:policy+basicAuth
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
              request_headers_to_remove: [ authorization ]
              typed_per_filter_config:
                postern.check_0: { check_settings: { http_service: { server_uri: { cluster: policy:default:policy+basicAuth } } } }
          typed_per_filter_config:
            postern.trailers:
              mutations: { request_trailers_mutations: [ { remove: authorization } ] }
              "@type": envoy.extensions.filters.http.header_mutation.v3.HeaderMutationPerRoute
  clusters:
    - { <same>: [ default/app/80 ] }
    - <like>: policy:default:policy+ip
      name: policy:default:policy+basicAuth
      load_assignment:
        cluster_name: policy:default:policy+basicAuth
        endpoints:
          - <changed>: "@0"
            lb_endpoints:
              - <changed>: "@0"
                endpoint: { address: { envoy_internal_address: { server_listener_name: policy:default:policy+basicAuth } } }
    - { <removed>: [ policy:default:policy+ip ] }
  extensions:
    - <like>: policy:default:policy+ip
      name: policy:default:policy+basicAuth
      typed_config:
        default_filter_chain: { filters: [ { <same>: [ postern.entrance ] }, { <removed>: [ postern.ip, postern.exit ] } ] }
    - { <same>: [ postern.filters ] }
    - { <removed>: [ policy:default:policy+ip ] }
