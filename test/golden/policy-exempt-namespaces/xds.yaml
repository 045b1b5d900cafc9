- <changed>: default/main
  routes:
    - <changed>: http-80
      virtual_hosts:
        - { <same>: [ "*" ] }
        - <changed>: app_test
          routes:
            - <changed>: HTTPRoute/default/web/0
              typed_per_filter_config:
                postern.filters: { config: {}, "@type": envoy.config.route.v3.FilterConfig }
                postern.check_0: { disabled: true, "@type": envoy.extensions.filters.http.ext_authz.v3.ExtAuthzPerRoute }
