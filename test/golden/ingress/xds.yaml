- <changed>: default/main
  listeners:
    - <changed>: tcp-80
      filter_chains:
        - <changed>: http-80
          filters:
            - <changed>: envoy.filters.network.http_connection_manager
              typed_config:
                http_protocol_options: { accept_http_10: true }
                early_header_mutation_extensions:
                  - <changed>: envoy.http.early_header_mutation.header_mutation
                    typed_config:
                      mutations:
                        - { remove: x-postern-received-for }
                        - append:
                            header: { key: x-postern-received-for, value: "%REQ(x-forwarded-for)%" }
                            append_action: OVERWRITE_IF_EXISTS_OR_ADD
                        - append:
                            header:
                              key: x-postern-full-for
                              value: "%REQ(x-forwarded-for)%%CEL('x-forwarded-for' in request.headers ? ', ' : '')%%DOWNSTREAM_REMOTE_ADDRESS_WITHOUT_PORT%"
                            append_action: OVERWRITE_IF_EXISTS_OR_ADD
                        - { <same>: [ "@0" ] }
                proxy_100_continue: <removed>
  routes:
    - <changed>: http-80/routes
      virtual_hosts:
        - <changed>: "*"
          routes:
            - { <same>: [ "@0" ] }
            - match: { path: /healthz, headers: [ { name: :authority, invert_match: true, string_match: { contains: "@" } } ] }
              direct_response: { status: 200 }
              request_headers_to_add:
                - header: { key: X-Real-IP, value: "%DOWNSTREAM_REMOTE_ADDRESS_WITHOUT_PORT%" }
                  append_action: OVERWRITE_IF_EXISTS_OR_ADD
                - header: { key: X-Forwarded-For, value: "%DOWNSTREAM_REMOTE_ADDRESS_WITHOUT_PORT%" }
                  append_action: OVERWRITE_IF_EXISTS_OR_ADD
                - header: { key: X-Forwarded-Host, value: "%REQ(:AUTHORITY)%" }
                  append_action: OVERWRITE_IF_EXISTS_OR_ADD
                - header: { key: X-Forwarded-Port, value: "%DOWNSTREAM_LOCAL_PORT%" }
                  append_action: OVERWRITE_IF_EXISTS_OR_ADD
                - header: { key: X-Forwarded-Scheme, value: "%REQ(X-FORWARDED-PROTO)%" }
                  append_action: OVERWRITE_IF_EXISTS_OR_ADD
                - { header: { key: X-Scheme, value: "%REQ(X-FORWARDED-PROTO)%" }, append_action: OVERWRITE_IF_EXISTS_OR_ADD }
                - header: { key: X-Original-Forwarded-For, value: "%REQ(x-postern-received-for)%" }
                  append_action: OVERWRITE_IF_EXISTS_OR_ADD
              response_headers_to_remove: [ Server ]
              request_headers_to_remove: [ Proxy, X-Original-Forwarded-For ]
              typed_per_filter_config:
                postern.size_limit:
                  xds_matcher:
                    matcher_list:
                      matchers:
                        - predicate:
                            single_predicate:
                              input:
                                name: header
                                typed_config: { header_name: upgrade, "@type": envoy.type.matcher.v3.HttpRequestHeaderMatchInput }
                              value_match: { exact: websocket, ignore_case: true }
                          on_match:
                            action: { name: skip, typed_config: { "@type": envoy.extensions.filters.common.matcher.action.v3.SkipFilter } }
                    on_no_match:
                      action:
                        name: run
                        typed_config:
                          typed_config:
                            name: limit
                            typed_config: { max_request_bytes: "1048576", "@type": envoy.extensions.filters.http.body_size_limit.v3.BodySizeLimit }
                          "@type": envoy.extensions.filters.http.composite.v3.ExecuteFilterAction
                  "@type": envoy.extensions.common.matching.v3.ExtensionWithMatcherPerRoute
              name: Ingress/default/nginx@any-host/0
            - <like above>: Ingress/default/nginx@any-host/0@1
              match: { safe_regex: { regex: "(?:(?:(?:/|%2[fF])+)healthz)" }, path: <removed> }
            - <like above>: Ingress/default/nginx@any-host/0@1
              match: { prefix: /, path: <removed> }
              direct_response: { status: 404 }
              name: Ingress/default/nginx@any-host@unmatched/0
          typed_per_filter_config:
            postern.trailers:
              mutations:
                request_trailers_mutations:
                  - { remove: x-real-ip }
                  - { remove: x-forwarded-for }
                  - { remove: x-forwarded-host }
                  - { remove: x-forwarded-port }
                  - { remove: x-forwarded-scheme }
                  - { remove: x-scheme }
                  - { remove: x-original-forwarded-for }
                  - { remove: proxy }
              "@type": envoy.extensions.filters.http.header_mutation.v3.HeaderMutationPerRoute
        - { <same>: [ app_test ] }
        - <like above>: "*"
          name: shop_test
          domains: [ shop.test, shop.test. ]
          routes:
            - <like>: Ingress/default/nginx@any-host@unmatched/0
              route: { cluster: default/app/80/7ac1c3dce450, timeout: 0s, idle_timeout: 60s }
              metadata: { filter_metadata: { postern.bad_gateway: {} } }
              name: Ingress/default/shop/0
              direct_response: <removed>
            - <removed>:
                - "@0"
                - Ingress/default/nginx@any-host/0@1
                - Ingress/default/nginx@any-host/0@2
                - Ingress/default/nginx@any-host@unmatched/0
      request_headers_to_remove: [ x-envoy-postern-shard, x-postern-received-for, x-postern-full-for ]
  clusters:
    - { <same>: [ default/app/80 ] }
    - { <like>: default/app/80, name: default/app/80/7ac1c3dce450, lb_policy: <removed> }
  endpoints:
    - { <same>: [ default/app/80 ] }
    - cluster_name: default/app/80/7ac1c3dce450
      endpoints: [ { lb_endpoints: [ { endpoint: { address: { socket_address: { address: 192.0.2.1, port_value: 8080 } } } } ] } ]
