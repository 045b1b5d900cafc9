- <changed>: default/main
  routes:
    - <changed>: http-80/routes
      virtual_hosts:
        - { <same>: [ "*" ] }
        - <changed>: app_test
          routes:
            - <changed>: HTTPRoute/default/web/0
              route: { regex_rewrite: { pattern: { regex: ^(?:/v1/(.*)).*$ }, substitution: /api/\1 } }
              typed_per_filter_config: { postern.before_rewrite: { config: {}, "@type": envoy.config.route.v3.FilterConfig } }
