- <changed>: default/main
  routes:
    - <changed>: http-80/routes
      virtual_hosts:
        - { <same>: [ "*" ] }
        - <changed>: app_test
          routes:
            - <changed>: HTTPRoute/default/web/0
              match: { path_separated_prefix: /old, prefix: <removed> }
              route: { host_rewrite_literal: inner.test, regex_rewrite: { pattern: { regex: ^.*$ }, substitution: /new } }
              typed_per_filter_config: { postern.before_rewrite: { config: {}, "@type": envoy.config.route.v3.FilterConfig } }
            - match:
                headers: [ { name: :authority, invert_match: true, string_match: { contains: "@" } } ]
                path_separated_prefix: /v1
              route: { cluster: default/app/80, prefix_rewrite: /v2, timeout: 0s }
              typed_per_filter_config: { postern.before_rewrite: { config: {}, "@type": envoy.config.route.v3.FilterConfig } }
              name: HTTPRoute/default/web/1
