- <changed>: default/main
  routes:
    - <changed>: http-80/routes
      virtual_hosts:
        - { <same>: [ "*" ] }
        - <changed>: app_test
          routes:
            - <changed>: HTTPRoute/default/web/0
              typed_per_filter_config: { postern.access_0: { disabled: true, "@type": envoy.config.route.v3.FilterConfig } }
