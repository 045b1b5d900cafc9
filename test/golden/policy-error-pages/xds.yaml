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
                postern.after_access: { config: {}, "@type": envoy.config.route.v3.FilterConfig }
                postern.error_pages:
                  name: pages
                  filter_context:
                    pages:
                      - { codes: [ 404 ], contentType: text/html; charset=utf-8, body: Not here, onlyIfPassed: false }
                      - codes: [ 502, 503 ]
                        contentType: text/html; charset=utf-8
                        body: { backend: default/app/80, host: app.default.svc, path: /errors }
                        onlyIfPassed: false
                  "@type": envoy.extensions.filters.http.lua.v3.LuaPerRoute
                postern.error_bodies:
                  name: pages
                  filter_context: { drops: true, pages: [ { codes: [ 404 ], onlyIfPassed: false }, { codes: [ 502, 503 ], onlyIfPassed: false } ] }
                  "@type": envoy.extensions.filters.http.lua.v3.LuaPerRoute
