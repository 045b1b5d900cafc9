- <changed>: default/main
  routes:
    - <changed>: http-80/routes
      virtual_hosts:
        - { <same>: [ "*" ] }
        - <changed>: app_test
          routes:
            - <changed>: HTTPRoute/default/web/0
              match: { runtime_fraction: { default_value: { numerator: 900000, denominator: MILLION } } }
            - match: { prefix: /, headers: [ { name: :authority, invert_match: true, string_match: { contains: "@" } } ] }
              route: { cluster: default/canary/80, host_rewrite_literal: canary.test, timeout: 0s }
              request_headers_to_add:
                - { header: { key: X-Set, value: a }, append_action: OVERWRITE_IF_EXISTS_OR_ADD }
                - { header: { key: X-Add, value: b } }
              request_headers_to_remove: [ X-Remove ]
              typed_per_filter_config: { postern.before_rewrite: { config: {}, "@type": envoy.config.route.v3.FilterConfig } }
              name: HTTPRoute/default/web/0
          typed_per_filter_config:
            postern.trailers:
              mutations: { request_trailers_mutations: [ { remove: x-set }, { remove: x-remove } ] }
              "@type": envoy.extensions.filters.http.header_mutation.v3.HeaderMutationPerRoute
  clusters: [ { <same>: [ default/app/80 ] }, { <like>: default/app/80, name: default/canary/80 } ]
  endpoints: [ { <same>: [ default/app/80 ] }, { cluster_name: default/canary/80, endpoints: [ {} ] } ]
