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
                postern.response_repairs:
                  name: repair
                  filter_context: { cookie: sticky }
                  "@type": envoy.extensions.filters.http.lua.v3.LuaPerRoute
                envoy.filters.http.stateful_session:
                  stateful_session:
                    session_state:
                      name: envoy.http.stateful_session.cookie
                      typed_config:
                        cookie: { name: sticky, ttl: 3600s, path: / }
                        "@type": envoy.extensions.http.stateful_session.cookie.v3.CookieBasedSessionState
                  "@type": envoy.extensions.filters.http.stateful_session.v3.StatefulSessionPerRoute
