- <changed>: default/main
  listeners:
    - { <same>: [ policy:default:policy+ip ] }
    - <like>: policy:default:policy+ip
      name: policy:default:route+ip
      filter_chains:
        - <changed>: "@0"
          filters:
            - <changed>: envoy.filters.network.http_connection_manager
              typed_config:
                http_filters:
                  - name: policy:default:route+ip
                    config_discovery:
                      config_source: { ads: {}, initial_fetch_timeout: 0s, resource_api_version: V3 }
                      type_urls: [ envoy.extensions.filters.http.filter_chain.v3.FilterChainConfig ]
                  - { <same>: [ envoy.filters.http.router ] }
                  - { <removed>: [ policy:default:policy+ip ] }
    - { <same>: [ tcp-80 ] }
  routes:
    - <changed>: http-80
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
                postern.filters: { config: {}, "@type": envoy.config.route.v3.FilterConfig }
                postern.check_1:
                  check_settings:
                    http_service:
                      server_uri: { uri: http://checkpoint, cluster: policy:default:route+ip, timeout: 30s }
                      authorization_request:
                        headers_to_add:
                          - { key: content-type, value: application/octet-stream }
                          - { key: x-postern-client, value: "%DOWNSTREAM_REMOTE_ADDRESS_WITHOUT_PORT%" }
                      authorization_response:
                        allowed_client_headers:
                          patterns:
                            - { exact: content-type, ignore_case: true }
                            - { exact: content-encoding, ignore_case: true }
                            - { exact: retry-after, ignore_case: true }
                            - { exact: set-cookie, ignore_case: true }
                            - { exact: cache-control, ignore_case: true }
                        allowed_client_headers_on_success: { patterns: [ { exact: set-cookie, ignore_case: true } ] }
                  "@type": envoy.extensions.filters.http.ext_authz.v3.ExtAuthzPerRoute
              name: HTTPRoute/default/web/main
            - { <removed>: [ HTTPRoute/default/web/0 ] }
          typed_per_filter_config:
            postern.trailers:
              mutations: { request_trailers_mutations: [ { remove: x-level } ] }
              "@type": envoy.extensions.filters.http.header_mutation.v3.HeaderMutationPerRoute
  clusters:
    - { <like>: default/app/80, name: default/app/80/1ae0dceb5afc, connect_timeout: 1s }
    - { <same>: [ policy:default:policy+ip ] }
    - <like>: policy:default:policy+ip
      name: policy:default:route+ip
      load_assignment:
        cluster_name: policy:default:route+ip
        endpoints:
          - <changed>: "@0"
            lb_endpoints:
              - <changed>: "@0"
                endpoint: { address: { envoy_internal_address: { server_listener_name: policy:default:route+ip } } }
    - { <removed>: [ default/app/80 ] }
  endpoints:
    - cluster_name: default/app/80/1ae0dceb5afc
      endpoints: [ { lb_endpoints: [ { endpoint: { address: { socket_address: { address: 192.0.2.1, port_value: 8080 } } } } ] } ]
    - { <removed>: [ default/app/80 ] }
  extensions:
    - { <same>: [ policy:default:policy+ip ] }
    - <like>: policy:default:policy+ip
      name: policy:default:route+ip
      typed_config:
        default_filter_chain:
          filters:
            - { <same>: [ postern.entrance ] }
            - <changed>: postern.ip
              typed_config:
                rules:
                  policies:
                    policy:
                      principals:
                        - <changed>: "@0"
                          and_ids:
                            ids:
                              - <changed>: "@0"
                                not_id:
                                  or_ids:
                                    ids:
                                      - { remote_ip: { address_prefix: 192.0.2.8, prefix_len: 32 } }
                                      - { remote_ip: { address_prefix: ::ffff:192.0.2.8, prefix_len: 128 } }
                                or_ids: <removed>
                              - { <removed>: [ "@1" ] }
            - { <same>: [ postern.exit ] }
    - { <same>: [ postern.filters ] }
