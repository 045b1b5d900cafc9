- <changed>: default/main
  routes:
    - <changed>: http-80/routes
      virtual_hosts:
        - { <same>: [ "*" ] }
        - <changed>: app_test
          routes:
            - <changed>: HTTPRoute/default/web/0
              typed_per_filter_config:
                postern.before_access: { config: {}, "@type": envoy.config.route.v3.FilterConfig }
                postern.cors:
                  name: cors
                  filter_context:
                    origins: [ https://*.app.test ]
                    headers: { access-control-allow-methods: "GET, PUT", access-control-allow-credentials: "true" }
                  "@type": envoy.extensions.filters.http.lua.v3.LuaPerRoute
