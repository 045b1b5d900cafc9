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
                postern.response_rewrites:
                  name: rewrite
                  filter_context:
                    location: [ { from: http://inner.test/, template: [ https://, { value: Host }, / ] } ]
                    cookieDomain: []
                    cookiePath: [ { from: /app/, template: [ / ] } ]
                    successHeaders: [ { name: cache-control, template: [ max-age=60 ] } ]
                  "@type": envoy.extensions.filters.http.lua.v3.LuaPerRoute
