- <changed>: default/main
  routes:
    - <changed>: http-80/routes
      virtual_hosts:
        - <changed>: "*"
          routes:
            - { <same>: [ "@0" ] }
            - match: { prefix: /, headers: [ { name: :authority, invert_match: true, string_match: { contains: "@" } } ] }
              direct_response: { status: 404 }
              name: Gateway/default/main/http
          typed_per_filter_config:
            postern.before_access: { config: {}, "@type": envoy.config.route.v3.FilterConfig }
            postern.size_limit: { config: {}, "@type": envoy.config.route.v3.FilterConfig }
            postern.after_access: { config: {}, "@type": envoy.config.route.v3.FilterConfig }
            postern.listener_auth_0:
              xds_matcher:
                on_no_match:
                  action:
                    name: run
                    typed_config:
                      typed_config:
                        name: envoy.filters.http.ext_authz
                        typed_config:
                          http_service:
                            server_uri: { uri: http://authorization, cluster: default/auth/80/auth, timeout: 10s }
                            path_prefix: /check
                            authorization_request: { headers_to_add: [ { key: x-postern-listed, value: ",X-User" } ] }
                            authorization_response: { allowed_upstream_headers: { patterns: [ { exact: X-User, ignore_case: true } ] } }
                          clear_route_cache: true
                          allowed_headers: { patterns: [ { exact: X-Token, ignore_case: true } ] }
                          validate_mutations: true
                          decoder_header_mutation_rules: {}
                          "@type": envoy.extensions.filters.http.ext_authz.v3.ExtAuthz
                      "@type": envoy.extensions.filters.http.composite.v3.ExecuteFilterAction
              "@type": envoy.extensions.common.matching.v3.ExtensionWithMatcherPerRoute
            postern.trailers:
              mutations: { request_trailers_mutations: [ { remove: x-user } ] }
              "@type": envoy.extensions.filters.http.header_mutation.v3.HeaderMutationPerRoute
        - <changed>: app_test
          routes:
            - { <same>: [ HTTPRoute/default/web/0 ] }
            - match: { prefix: /, headers: [ { name: :authority, invert_match: true, string_match: { contains: "@" } } ] }
              direct_response: { status: 404 }
              name: Gateway/default/main/http
          typed_per_filter_config:
            postern.before_access: { config: {}, "@type": envoy.config.route.v3.FilterConfig }
            postern.size_limit: { config: {}, "@type": envoy.config.route.v3.FilterConfig }
            postern.after_access: { config: {}, "@type": envoy.config.route.v3.FilterConfig }
            postern.listener_auth_0:
              xds_matcher:
                on_no_match:
                  action:
                    name: run
                    typed_config:
                      typed_config:
                        name: envoy.filters.http.ext_authz
                        typed_config:
                          http_service:
                            server_uri: { uri: http://authorization, cluster: default/auth/80/auth, timeout: 10s }
                            path_prefix: /check
                            authorization_request: { headers_to_add: [ { key: x-postern-listed, value: ",X-User" } ] }
                            authorization_response: { allowed_upstream_headers: { patterns: [ { exact: X-User, ignore_case: true } ] } }
                          clear_route_cache: true
                          allowed_headers: { patterns: [ { exact: X-Token, ignore_case: true } ] }
                          validate_mutations: true
                          decoder_header_mutation_rules: {}
                          "@type": envoy.extensions.filters.http.ext_authz.v3.ExtAuthz
                      "@type": envoy.extensions.filters.http.composite.v3.ExecuteFilterAction
              "@type": envoy.extensions.common.matching.v3.ExtensionWithMatcherPerRoute
            postern.trailers:
              mutations: { request_trailers_mutations: [ { remove: x-user } ] }
              "@type": envoy.extensions.filters.http.header_mutation.v3.HeaderMutationPerRoute
  clusters:
    - { <same>: [ default/app/80 ] }
    - <like>: default/app/80
      name: default/auth/80/auth
      typed_extension_protocol_options:
        envoy.extensions.upstreams.http.v3.HttpProtocolOptions:
          http_filters:
            - name: envoy.filters.http.lua
              typed_config:
                default_source_code: <lua>
                filter_context: { scheme: http }
                "@type": envoy.extensions.filters.http.lua.v3.Lua
            - name: envoy.filters.http.upstream_codec
              typed_config: { "@type": envoy.extensions.filters.http.upstream_codec.v3.UpstreamCodec }
  endpoints: [ { <same>: [ default/app/80 ] }, { cluster_name: default/auth/80/auth, endpoints: [ {} ] } ]
