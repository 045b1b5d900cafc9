- <changed>: default/main
  routes:
    - <changed>: http-80/routes
      virtual_hosts:
        - { <same>: [ "*" ] }
        - <changed>: app_test
          routes:
            - <changed>: HTTPRoute/default/web/0
              route: { host_rewrite: "%CEL('x-tenant' in request.headers ? request.headers['x-tenant'] : '')%.inner.test" }
              typed_per_filter_config: { postern.before_rewrite: { config: {}, "@type": envoy.config.route.v3.FilterConfig } }
