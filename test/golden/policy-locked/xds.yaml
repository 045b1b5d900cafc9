- <changed>: default/main
  routes:
    - <changed>: http-80/routes
      virtual_hosts:
        - <changed>: "*"
          routes:
            - { <same>: [ "@0" ] }
            - match: { prefix: /, headers: [ { name: :authority, invert_match: true, string_match: { contains: "@" } } ] }
              direct_response: { status: 404 }
              response_headers_to_add: [ { header: { key: X-Frame-Options, value: DENY }, append_action: OVERWRITE_IF_EXISTS_OR_ADD } ]
              name: Gateway/default/main/http
          typed_per_filter_config:
            postern.locked_headers:
              mutations:
                response_mutations: [ { append: { header: { key: X-Frame-Options, value: DENY }, append_action: OVERWRITE_IF_EXISTS_OR_ADD } } ]
              "@type": envoy.extensions.filters.http.header_mutation.v3.HeaderMutationPerRoute
        - <changed>: app_test
          routes:
            - <changed>: HTTPRoute/default/web/0
              route: { timeout: 30s }
              response_headers_to_add: [ { header: { key: X-Frame-Options, value: DENY }, append_action: OVERWRITE_IF_EXISTS_OR_ADD } ]
          typed_per_filter_config:
            postern.locked_headers:
              mutations:
                response_mutations: [ { append: { header: { key: X-Frame-Options, value: DENY }, append_action: OVERWRITE_IF_EXISTS_OR_ADD } } ]
              "@type": envoy.extensions.filters.http.header_mutation.v3.HeaderMutationPerRoute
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
